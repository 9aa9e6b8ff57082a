//! Whole images: restoring them, and fitting and pooling a model of their patches.

use numpy::{Element, PyReadonlyArray2, PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use realbm::data::{Image, Patches, Pixels, Placement};
use realbm::{Context, FitOptions, Noise, Pooling, Restored, Restorer, TableModel};

use crate::call::Call;
use crate::errors::guard;
use crate::model::Model;
use crate::settings;
use crate::values::{Object, array, check_room, numpy};

#[derive(FromPyObject)]
enum PixelArray<'py> {
    Eight(PyReadonlyArray3<'py, u8>),
    Sixteen(PyReadonlyArray3<'py, u16>),
    Float(PyReadonlyArray3<'py, f32>),
}

/// Python's `realbm._pictures.Picture`.
#[derive(FromPyObject)]
pub struct Picture<'py> {
    values: PixelArray<'py>,
    name: String,
}

impl Picture<'_> {
    fn image(&self) -> PyResult<Image> {
        fn copy<T: Element + Copy>(
            values: &PyReadonlyArray3<'_, T>,
            wrap: fn(Vec<T>) -> Pixels,
        ) -> ([usize; 3], Pixels) {
            (
                std::array::from_fn(|axis| values.shape()[axis]),
                wrap(values.as_array().iter().copied().collect()),
            )
        }
        let (shape, pixels) = match &self.values {
            PixelArray::Eight(values) => copy(values, Pixels::Eight),
            PixelArray::Sixteen(values) => copy(values, Pixels::Sixteen),
            PixelArray::Float(values) => copy(values, Pixels::Float),
        };
        guard(|| Image::from_pixels(&self.name, shape, pixels))
    }
}

fn images_of(pictures: &[Picture<'_>]) -> PyResult<Vec<Image>> {
    pictures.iter().map(Picture::image).collect()
}

/// Python's `realbm._restore.Options`.
#[derive(FromPyObject)]
pub struct Options {
    prior: Option<Py<Model>>,
    uncertainty: bool,
    seed: u64,
    strength: f64,
    texture: bool,
    call: Call,
}

/// The image, and the standard deviations if they were asked for.
type Arrays<'py> = (Object<'py>, Option<Object<'py>>);

impl Options {
    fn restorer(&self) -> Restorer<'_> {
        let mut restorer = Restorer::default();
        restorer.prior = self.prior.as_ref().map(|model| &model.get().0);
        (restorer.uncertainty, restorer.seed) = (self.uncertainty, self.seed);
        (restorer.strength, restorer.texture) = (self.strength, self.texture);
        restorer
    }

    fn run<'py>(
        &self,
        py: Python<'py>,
        work: impl FnOnce(&Restorer<'_>, &Context) -> realbm::Result<Restored> + Send,
    ) -> PyResult<Arrays<'py>> {
        let restorer = self.restorer();
        let Restored { image, deviations, .. } = self.call.run(py, |context| work(&restorer, context))?;
        let shape = image.shape();
        let pixels = match image.into_pixels() {
            Pixels::Eight(values) => array(py, values, &shape),
            Pixels::Sixteen(values) => array(py, values, &shape),
            Pixels::Float(values) => array(py, values, &shape),
            _ => Err(PyRuntimeError::new_err("the image has a depth that this binding does not know")),
        };
        Ok((pixels?, deviations.map(|values| array(py, values, &shape)).transpose()?))
    }
}

#[pyfunction]
pub fn denoise<'py>(
    py: Python<'py>,
    picture: Picture<'_>,
    sigma: Option<f64>,
    options: Options,
) -> PyResult<Arrays<'py>> {
    let image = picture.image()?;
    options.run(py, |restorer, context| restorer.denoise(&image, sigma, context))
}

#[pyfunction]
pub fn inpaint<'py>(
    py: Python<'py>,
    picture: Picture<'_>,
    missing: PyReadonlyArray2<'_, bool>,
    options: Options,
) -> PyResult<Arrays<'py>> {
    let (image, missing): (_, Vec<bool>) = (picture.image()?, missing.as_array().iter().copied().collect());
    options.run(py, |restorer, context| restorer.inpaint(&image, &missing, context))
}

#[pyfunction]
pub fn learn_prior(
    py: Python<'_>,
    pictures: Vec<Picture<'_>>,
    sigma: Option<f64>,
    options: Options,
) -> PyResult<Model> {
    let (images, restorer) = (images_of(&pictures)?, options.restorer());
    options.call.run(py, |context| restorer.learn(images.into_iter().map(Ok), sigma, context)).map(Model)
}

#[pyfunction]
pub fn describe_noise<'py>(
    py: Python<'py>,
    picture: Picture<'_>,
    call: Call,
) -> PyResult<Bound<'py, PyDict>> {
    let (image, figures) = (picture.image()?, PyDict::new(py));
    let noise = call.run(py, |context| Noise::of(&image, context))?;
    figures.set_item("sigma", noise.sigma())?;
    figures.set_item("channel_sigmas", noise.channel_sigmas())?;
    figures.set_item("dark_and_bright_sigmas", noise.dark_and_bright_sigmas())?;
    figures.set_item("pixel_correlation", noise.pixel_correlation())?;
    figures.set_item("channel_correlation", noise.channel_correlation())?;
    figures.set_item("clipped", noise.clipped())?;
    figures.set_item("summary", noise.to_string())?;
    Ok(figures)
}

/// Fit a model to the images' patches, in colour if most images have it.
#[pyfunction]
pub fn fit_patches(
    pictures: Vec<Picture<'_>>,
    side: usize,
    settings: &Bound<'_, PyDict>,
    call: Call,
) -> PyResult<Model> {
    let (py, settings, images) = (settings.py(), settings::read(settings)?, images_of(&pictures)?);
    let fit = |context: &Context| {
        let colour = 2 * images.iter().filter(|image| image.has_colour()).count() > images.len();
        let patches = Patches::new(images, side, colour, Placement::Everywhere, settings.seed)?;
        TableModel::fit(&patches, FitOptions::default(), &settings, context)
    };
    call.run(py, fit).map(Model)
}

#[pyfunction]
pub fn pooled_features<'py>(
    py: Python<'py>,
    model: &Model,
    pictures: Vec<Picture<'_>>,
    grid: usize,
    stride: usize,
    root: usize,
    call: Call,
) -> PyResult<Object<'py>> {
    let (images, mut pooling) = (images_of(&pictures)?, Pooling::default());
    (pooling.grid, pooling.stride, pooling.root) = (grid, stride, root);
    let model = &model.0;
    let shape = [images.len(), grid.saturating_mul(grid).saturating_mul(model.n_hidden())];
    check_room::<f32>(&shape)?;
    Ok(numpy(py, call.run(py, |context| model.pooled_features(images, pooling, context))?))
}
