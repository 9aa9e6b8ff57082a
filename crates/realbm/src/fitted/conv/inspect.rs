//! A model's insides, in its own space: energies, conditionals and kernels.

use ndarray::Array1;

use super::ConvModel;
use crate::base::{Context, Error, Result};
use crate::data::images::{self, Images};
use crate::data::picture::Picture;
use crate::energy::Gaussian;
use crate::kernels::linalg::dot;

/// The most values of z whose covariance is written out.
const LARGEST_GAUSSIAN: usize = 2048;

impl ConvModel {
    /// E at each z. `spikes` and `slabs` have the shape of the feature maps, and hold one state or one for each z.
    pub fn energy(
        &self,
        z: &dyn Images,
        spikes: &dyn Images,
        slabs: &dyn Images,
        context: &Context,
    ) -> Result<Array1<f64>> {
        let energy = |(index, size)| {
            context.check()?;
            let [rows, cols] = self.definition.geometry.positions(size);
            let state = |name, states: &dyn Images| {
                if ![1, z.len()].contains(&states.len()) {
                    return Err(Error::setting(
                        name,
                        format!("must hold 1 state or {}, not {}", z.len(), states.len()),
                    ));
                }
                match (states.shape(index % states.len()), [rows, cols, self.n_kernels()]) {
                    (found, wanted) if found == wanted => images::read(states, index % states.len()),
                    (found, wanted) => {
                        Err(Error::setting(name, format!("must have shape {wanted:?}, not {found:?}")))
                    }
                }
            };
            let (spikes, slabs) = (state("h", spikes)?.values, state("slabs", slabs)?.values);
            check_spikes(&spikes)?;
            Ok(self.definition.energy(&images::read(z, index)?, &spikes, &slabs))
        };
        self.sizes(z)?.into_iter().enumerate().map(energy).collect()
    }

    /// z given the spikes at these positions, with the slabs integrated out, for the smallest image that the
    /// positions fill. Fails if that has no finite normaliser.
    pub fn visible_given_hidden(&self, positions: [usize; 2], spikes: &[f64]) -> Result<Gaussian> {
        let shape = [positions[0], positions[1], self.n_kernels()];
        if spikes.is_empty()
            || shape.iter().try_fold(1usize, |count, &side| count.checked_mul(side)) != Some(spikes.len())
        {
            return Err(Error::setting("h", format!("must have shape {shape:?}")));
        }
        check_spikes(spikes)?;
        let size = self.definition.geometry.size_for(positions);
        let (dim, on) = (
            size[0] * size[1] * self.channels(),
            Vec::from_iter(spikes.iter().copied().filter(|&h| h > 0.0)),
        );
        if dim > LARGEST_GAUSSIAN || on.len() * dim > 8 * LARGEST_GAUSSIAN.pow(2) {
            let problem = format!(
                "is too large: a covariance is written out for at most {LARGEST_GAUSSIAN} values, and few spikes"
            );
            return Err(Error::setting("h", problem));
        }
        self.definition.unrolled(size, |at| spikes[at] > 0.0)?.given_hidden(&on, None)?.gaussian()
    }

    /// The kernels as pictures show them: on the whitened image but in the data's channels, strongest first.
    pub fn filters(&self) -> Vec<f64> {
        let definition = &self.definition;
        let strength = |unit: usize| {
            let weights = definition.kernels(unit).0;
            dot(weights, weights)
                * (definition.slab_mean[unit].powi(2) + definition.slab_precision[unit].recip())
        };
        let mut order = Vec::from_iter(0..self.n_kernels());
        order.sort_by(|&a, &b| strength(b).total_cmp(&strength(a)));
        order.into_iter().flat_map(|unit| self.kernel(unit)).collect()
    }

    pub(super) fn kernel(&self, unit: usize) -> Vec<f64> {
        let kernel =
            Picture { size: [self.kernel_size(); 2], values: self.definition.kernels(unit).0.to_vec() };
        match self.whitening() {
            Some(whitening) => whitening.in_colour(kernel).values,
            None => kernel.values,
        }
    }
}

fn check_spikes(spikes: &[f64]) -> Result<()> {
    match spikes.iter().position(|h| !(0.0..=1.0).contains(h)) {
        Some(index) => {
            Err(Error::setting("h", format!("must be from 0 to 1, but entry {index} is {}", spikes[index])))
        }
        None => Ok(()),
    }
}
