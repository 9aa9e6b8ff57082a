//! Fit with row weights, save the model, and go on from it.

use realbm::ndarray::Array2;
use realbm::{Context, FitOptions, Kind, Settings, TableModel};

fn main() -> realbm::Result<()> {
    // Two equal clusters, around 0 and 6.
    let wobble = |row: usize| (row as f64).sin() + (row as f64 * 2.3).sin();
    let data = Array2::from_shape_fn((1000, 1), |(row, _)| 6.0 * (row % 2) as f64 + 0.7 * wobble(row));
    let (settings, context) = (Settings::new(Kind::Grbm), Context::new());
    let upper_share = |model: &TableModel| {
        let samples = model.sample(2000, 0, &context)?;
        Ok::<_, realbm::Error>(samples.iter().filter(|&&value| value > 3.0).count() as f64 / 20.0)
    };

    let plain = TableModel::fit(&data, FitOptions::default(), &settings, &context)?;
    let saved = TableModel::from_bytes(&plain.to_bytes())?;
    println!("with equal weights, {:.0}% of samples are in the upper cluster", upper_share(&saved)?);

    let weights = Vec::from_iter((0..1000).map(|row| if row % 2 == 0 { 1.0 } else { 4.0 }));
    let options = FitOptions { weights: Some(&weights), warm_start: Some(&saved), ..FitOptions::default() };
    let weighted = TableModel::fit(&data, options, &settings, &context)?;
    println!("with four times the weight there, {:.0}%", upper_share(&weighted)?);
    for choice in weighted.parts()[0].training().iter().flat_map(|training| &training.choices) {
        println!("{}: {} ({})", choice.topic, choice.chosen, choice.reason);
    }
    Ok(())
}
