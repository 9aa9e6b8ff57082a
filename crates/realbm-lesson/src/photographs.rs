//! The grey photographs built into the binary. See `photographs/CREDITS.md`.

use realbm::Result;
use realbm::data::{Image, Patches, Placement};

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

/// The photographs' patches, for training.
pub fn patches(side: usize, seed: u64) -> Result<Patches> {
    let images = FILES.iter().map(|(name, bytes)| Image::from_bytes(name, bytes)).collect::<Result<_>>()?;
    Patches::new(images, side, false, Placement::Everywhere, seed)
}
