//! Files: the container that models are stored in, and readers and writers of data, each behind its feature.

#[cfg(feature = "archives")]
mod archive;
mod checkpoint_file;
pub mod container;
#[cfg(any(feature = "text", feature = "npy", feature = "images", feature = "parquet", feature = "archives"))]
mod formats;
#[cfg(any(feature = "images", feature = "parquet", feature = "workbooks"))]
mod guard;
#[cfg(feature = "images")]
pub mod image;
#[cfg(feature = "npy")]
mod npy;
pub mod output;
#[cfg(feature = "parquet")]
mod parquet;
pub mod sealed;
#[cfg(feature = "text")]
mod text;
#[cfg(feature = "workbooks")]
mod workbook;
