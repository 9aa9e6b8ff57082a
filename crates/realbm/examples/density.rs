//! Fit an array, then score, sample and fill in rows.

use realbm::ndarray::{Array2, array};
use realbm::{Context, Kind, Settings};

fn main() -> realbm::Result<()> {
    // Points near a circle of radius 5.
    let data = Array2::from_shape_fn((2000, 2), |(row, column)| {
        let (angle, radius) = (row as f64, 5.0 + 0.5 * (row as f64 * 7.3).sin());
        radius * if column == 0 { angle.cos() } else { angle.sin() }
    });
    let context = Context::new();
    let model = realbm::fit(&data, None, &Settings::new(Kind::Mcrbm), &context)?;

    let on_and_off = array![[3.0, 4.0], [0.0, 0.0]];
    println!("log densities: {:.2}", model.score(&on_and_off, &context)?);
    println!("p-values: {:.4}", model.p_values(&on_and_off, &context)?);
    println!("samples:\n{:.2}", model.sample(5, 0, &context)?.values);
    println!("y given x = 3:\n{:.2}", model.sample_given(&[3.0, f64::NAN], 5, 0, &context)?);
    Ok(())
}
