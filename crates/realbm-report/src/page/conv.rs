//! The report on a convolutional model.

use realbm::conv::{ConvModel, Measurement};
use realbm::data::Image;
use realbm::{Border, Error, Kind, Result};

use super::Sampling;
use super::{details, footer, html};
use crate::facts;
use crate::picture::{Chart, Contrast, Mosaic, PALETTE, Series, Style};

/// Samples are of the training images' size up to this, and as many as fill a square of this side.
const SIDE: usize = 256;

pub fn of_images(name: &str, model: &ConvModel, data: &[Image], sampling: Sampling<'_>) -> Result<String> {
    let pictures = match model.channels() {
        1 | 3 => samples(model, data, sampling)? + &kernels(model)?,
        _ => html::section("No pictures", "Only images of one or three channels can be shown.", ""),
    };
    let curve = model.training().filter(|training| !training.history.is_empty());
    let curve = curve.map(|training| learning_curve(&training.history)).unwrap_or_default();
    let body = [pictures, curve, details(facts::of_conv(model)), footer("")];
    Ok(html::document(&format!("A {}: {name}", facts::title(Kind::ConvSsrbm)), &body.concat()))
}

fn samples(model: &ConvModel, data: &[Image], sampling: Sampling<'_>) -> Result<String> {
    let size = model.training().map_or([SIDE / 4; 2], |training| training.size.map(|side| side.min(SIDE)));
    let (across, channels) = ((SIDE / size[0].max(size[1])).min(8), model.channels());
    let drawn = match model.sample(across * across, size, model.sweeps(), sampling.seed, sampling.context) {
        Err(Error::InvalidModel(cause)) => return Ok(html::section("No samples", &cause, "")),
        drawn => Vec::from_iter(drawn?),
    };
    let mosaic = Mosaic { size, channels, contrast: Contrast::of_images(model) };
    let mut figures = html::figure(&mosaic.in_rows_of(across, &drawn)?, "Drawn from noise")?;

    let corner = |image: &Image| {
        let (values, line) = (image.values(), image.shape()[1] * channels);
        let lines = values.chunks(line).take(size[0]);
        lines
            .flat_map(|line| line[..size[1] * channels].iter().map(|&value| f64::from(value)))
            .collect::<Vec<_>>()
    };
    let large = data.iter().filter(|image| image.shape()[0] >= size[0] && image.shape()[1] >= size[1]);
    let real: Vec<f64> = large.take(across * across).flat_map(corner).collect();
    if !real.is_empty() {
        // Whole levels are read onto the 0 to 1 scale; floats are on the scale that the model learned.
        let contrast =
            if data.iter().all(|image| image.levels().is_some()) { Contrast::True } else { mosaic.contrast };
        figures += &html::figure(&Mosaic { contrast, ..mosaic }.in_rows_of(across, &real)?, "Real")?;
    }
    if model.border() == Border::Periodic {
        let lines = drawn.chunks(size[1] * channels).take(size[0]);
        let tiled = Vec::from_iter(lines.flat_map(|line| line.repeat(2))).repeat(2);
        let picture = Mosaic { size: size.map(|side| 2 * side), ..mosaic }.in_rows_of(1, &tiled)?;
        figures += &html::figure(&picture, "The first sample, tiled two by two")?;
    }
    let text = format!("Each sample is a chain of its own, after {} Gibbs sweeps.", model.sweeps());
    Ok(html::section("Samples", &text, &html::group("pair", &figures)))
}

fn kernels(model: &ConvModel) -> Result<String> {
    let mosaic =
        Mosaic { size: [model.kernel_size(); 2], channels: model.channels(), contrast: Contrast::Signed };
    let figure =
        html::figure(&mosaic.in_rows_of(8, &model.filters())?, &format!("{} kernels", model.n_kernels()))?;
    let text = "Weights on the whitened image, the strongest first. Mid grey is zero, and each kernel has its own scale.";
    Ok(html::section("Kernels", text, &html::group("pair", &figure)))
}

fn learning_curve(history: &[Measurement]) -> String {
    let series = |name, colour, data: fn(&Measurement) -> Option<f64>| {
        let point = |at: &Measurement| Some([at.update as f64, data(at)? - at.chain_free_energy]);
        Series { name, colour, style: Style::Marked, points: history.iter().filter_map(point).collect() }
    };
    let mut chart = Chart::new("Free energy of the data less the chains', nats per value", "updates");
    let both = [
        series("held out", PALETTE[0], |at| at.held_out_free_energy),
        series("training", PALETTE[1], |at| Some(at.train_free_energy)),
    ];
    chart.series.extend(both.into_iter().filter(|series| !series.points.is_empty()));
    let text = "Near zero, the model finds its own chains as likely as the data. It is no likelihood, which would need log Z.";
    html::section("Learning curve", text, &chart.to_svg([720.0, 360.0]))
}
