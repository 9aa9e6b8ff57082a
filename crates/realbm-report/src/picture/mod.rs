//! Charts and mosaics of patches, as SVG and as PNG.

mod axis;
mod chart;
mod drawing;
mod mosaic;
mod raster;

pub use axis::{Scale, short};
pub use chart::{Chart, Series, Style};
pub use drawing::{Colour, Drawing, PALETTE, escape};
pub use mosaic::{Contrast, Mosaic};
