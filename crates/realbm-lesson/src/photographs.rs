//! The grey photographs built into the binary. See `photographs/CREDITS.md`.

use std::io::Cursor;

use realbm::data::{Image, Patches, Pixels, Placement};
use realbm::{Error, Result};

pub const CREDITS: &str = "Photographs by NASA and SpaceX (public domain), and by Lav Varshney, Stefan van der Walt, \
                           Rachel Michetti and CC0Textures (CC0), from scikit-image.";

const FILES: [(&str, &[u8]); 6] = [
    ("astronaut", include_bytes!("../photographs/astronaut.png")),
    ("camera", include_bytes!("../photographs/camera.png")),
    ("chelsea", include_bytes!("../photographs/chelsea.png")),
    ("coffee", include_bytes!("../photographs/coffee.png")),
    ("gravel", include_bytes!("../photographs/gravel.png")),
    ("rocket", include_bytes!("../photographs/rocket.png")),
];

/// The library's own reader would bring its JPEG and TIFF decoders into the WebAssembly.
fn decode(name: &str, bytes: &[u8]) -> Result<Image> {
    let failed = |cause| Error::data(format!("{name}: {cause}"));
    let mut reader = png::Decoder::new(Cursor::new(bytes)).read_info().map_err(failed)?;
    let mut levels = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut levels).map_err(failed)?;
    Image::from_pixels(name, [frame.height as usize, frame.width as usize, 1], Pixels::Eight(levels))
}

/// The photographs' patches, for training.
pub fn patches(side: usize, seed: u64) -> Result<Patches> {
    let images = FILES.iter().map(|(name, bytes)| decode(name, bytes)).collect::<Result<_>>()?;
    Patches::new(images, side, false, Placement::Everywhere, seed)
}
