//! Drawing from a model.

use ndarray::Array2;

use super::Model;
use crate::base::limits::room;
use crate::base::{Context, Error, Result, Sampler};
use crate::data::shaped;
use crate::infer::samplers::draw::{Mixing, draw};
use crate::infer::samplers::trace::{Step, trace};
use crate::kernels::random::derive_seed;
use crate::kernels::{LANES, Matrix, Random};

/// Draws for each row that is kept, past which one that breaks a rule is mended and not passed over.
const TRIES: usize = 8;

/// Rows drawn from a model.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Samples {
    /// The rows, in the data's units.
    pub values: Array2<f64>,
    /// How well the chains mixed.
    pub mixing: Mixing,
}

impl Model {
    /// The network of a valid model, and samples to start its chains from.
    #[cfg(feature = "clock")]
    pub(crate) fn for_sampling(&self) -> Result<(&crate::energy::Network, &[Matrix])> {
        self.require_valid().map(|()| (&self.network, &self.starts[..]))
    }

    /// `count` near-independent rows. The context is warned if the chains disagree.
    pub fn sample(&self, count: usize, seed: u64, context: &Context) -> Result<Samples> {
        self.sample_within(count, seed, [1.0; 2], context)
    }

    /// The same, with the shares `patience` of the usual work allowed for burn-in and for thinning.
    pub(crate) fn sample_within(
        &self,
        count: usize,
        seed: u64,
        patience: [f64; 2],
        context: &Context,
    ) -> Result<Samples> {
        self.require_valid()?;
        let (preprocessor, mut values) = (&self.frame.preprocessor, room("n_samples", count, self.width())?);
        let wanted = count * self.width();
        let mut aside = Matrix::tile(preprocessor.numbers() - self.dim() - preprocessor.flat);
        let mut random = Random::new(derive_seed(seed, u64::MAX), 0);
        let (mut tried, mut overflows) = (0, false);
        let keep = |sample: &Matrix| {
            random.fill_normal(aside.lanes_mut());
            overflows |= !sample.is_finite();
            for lane in 0..LANES {
                let (start, y) =
                    (values.len(), sample.column(lane).take(self.dim()).chain(aside.column(lane)));
                if start == wanted {
                    break;
                }
                preprocessor.push_row(y.map(f64::from), &|unit| sample[self.dim() + unit][lane], &mut values);
                overflows |= values[start..].iter().any(|value| value.is_infinite());
                tried += 1;
                match preprocessor.settle(&mut values[start..], &|_| true) {
                    0 => {}
                    _ if tried > TRIES * (start / self.width() + LANES) => {
                        preprocessor.mend(&mut values[start..], &|_| true)
                    }
                    _ => values.truncate(start),
                }
            }
            values.len() / self.width()
        };
        let mixing =
            context.install(|| draw(&self.network, &self.starts, count, seed, patience, context, keep))?;
        if overflows {
            return Err(Error::InvalidModel("the model's energies overflow, so it cannot be sampled".into()));
        }
        Ok(Samples { values: shaped([count, self.width()], values), mixing })
    }

    /// The first `steps` transitions of one chain that starts at z = `start`.
    #[doc(hidden)]
    pub fn trace(&self, start: &[f64], sampler: Sampler, steps: usize, seed: u64) -> Result<Vec<Step>> {
        self.require_valid()?;
        self.definition.check_visible(start)?;
        Ok(trace(&self.network, start, sampler, steps, seed))
    }
}
