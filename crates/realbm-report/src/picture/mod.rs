//! Charts and mosaics of patches, as SVG and as PNG. plotters draws the charts, and resvg turns them into pixels.

mod axis;
mod chart;
mod figure;
mod mosaic;

pub use axis::{Scale, short};
pub use chart::{Chart, Colour, PALETTE, Series, Style};
pub use figure::{Figure, escape};
pub use mosaic::{Contrast, Mosaic};
