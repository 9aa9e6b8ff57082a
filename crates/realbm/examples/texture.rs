//! Learn a texture with the convolutional ssRBM, and draw a seamless tile of another size.

use realbm::ndarray::{Array4, s};
use realbm::{Context, Kind, Settings, conv};

fn main() -> realbm::Result<()> {
    // One grey image of slanting stripes, as (images, height, width, channels).
    let stripes = Array4::from_shape_fn((1, 64, 64, 1), |(_, y, x, _)| {
        (0.5 * x as f64 + 0.8 * y as f64).sin() + 0.2 * ((x * x * 7 + y * y * y) as f64).sin()
    });
    let (mut settings, context) = (Settings::new(Kind::ConvSsrbm), Context::new());
    (settings.n_updates, settings.estimate_log_z) = (Some(300), false);
    let model = conv::fit(&stripes, None, &settings, &context)?;

    let tile = model.sample(1, [24, 75], model.sweeps(), 0, &context)?;
    for line in tile.slice(s![0, .., .., 0]).rows() {
        println!("{}", String::from_iter(line.iter().map(|&value| if value > 0.0 { '#' } else { ' ' })));
    }
    Ok(())
}
