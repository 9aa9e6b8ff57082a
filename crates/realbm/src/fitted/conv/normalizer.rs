//! log Z at any size, from annealing at a few.
//!
//! The model is the same everywhere, so once an image is larger than its correlations, log Z has a term for each
//! pixel, one for each row and column of its border, and a constant. These are found at small *anchors*. Which ones
//! depends on the size alone, so an image scores the same in any company.

use super::{ConvModel, locked};
use crate::base::{Border, Context, Result};
use crate::data::picture::Size;
use crate::energy::conv::network::Network;
use crate::infer::conv::annealing;
use crate::infer::normalizer::{DEFAULT_BUDGET, LogZ};

/// The most pixels in training images whose size is annealed as it is.
pub const SMALL_IMAGE: usize = 64 * 64;
/// Sides up to this, or to two kernels, are too short to tell from others.
const SHORT_SIDE: usize = 8;
/// Anchors double until they have this side.
const AMPLE_SIDE: usize = 48;
/// Multiply-adds for the largest anchor. Others get their share by area, but no less than this much of it.
const BUDGET: f64 = DEFAULT_BUDGET / 2.0;
const LEAST_SHARE: f64 = 0.04;

/// The sum of the estimates by their factors. The errors add up whatever the signs.
fn combined(terms: &[(f64, LogZ)]) -> LogZ {
    let sum = |part: fn(f64, &LogZ) -> f64| terms.iter().map(|(factor, own)| part(*factor, own)).sum::<f64>();
    let (value, gap) = (sum(|by, own| by * own.value), sum(|by, own| by.abs() * (own.reverse - own.forward)));
    let error = sum(|by, own| by.abs() * own.error);
    LogZ { value, error, forward: value - gap / 2.0, reverse: value + gap / 2.0, ..terms[0].1 }
}

impl ConvModel {
    /// log Z for each size that has been asked for.
    pub fn known_log_z(&self) -> Vec<([usize; 2], LogZ)> {
        locked(&self.log_z).iter().map(|(&size, &log_z)| (size, log_z)).collect()
    }

    /// log Z for images of this size. All sizes share a few annealing runs, which are made on first need and then
    /// kept. Its error grows with the size.
    pub fn log_z(&self, size: [usize; 2], context: &Context) -> Result<LogZ> {
        let found = self.quiet_log_z(size, context)?;
        found.warning().into_iter().for_each(|warning| context.warn(warning));
        Ok(found)
    }

    pub(super) fn quiet_log_z(&self, size: Size, context: &Context) -> Result<LogZ> {
        if let Some(&known) = locked(&self.log_z).get(&size) {
            return Ok(known);
        }
        let is_own = self.training().is_some_and(|own| own.size == size && size[0] * size[1] <= SMALL_IMAGE);
        context.install(|| match is_own {
            true => self.estimate_log_z(size, BUDGET, context),
            false => self.keep_log_z(size, || self.extended(size, context)),
        })
    }

    /// By annealing at this very size.
    pub(crate) fn estimate_log_z(&self, size: Size, budget: f64, context: &Context) -> Result<LogZ> {
        self.keep_log_z(size, || annealing::log_z(&self.network, size, budget, self.seed(), context))
    }

    /// `find` leaves out the free energy's constant.
    fn keep_log_z(&self, size: Size, find: impl FnOnce() -> Result<LogZ>) -> Result<LogZ> {
        self.validity.require()?;
        self.check_size(size)?;
        let found = find()?.shifted(-self.definition.free_energy_constant(size));
        Ok(*locked(&self.log_z).entry(size).or_insert(found))
    }

    fn seed(&self) -> u64 {
        self.training().map_or(0, |training| training.settings.seed)
    }

    fn extended(&self, size: Size, context: &Context) -> Result<LogZ> {
        let (stride, border) = (self.stride(), self.border());
        let short = (2 * self.kernel_size()).max(SHORT_SIDE).next_multiple_of(stride);
        let largest = short * AMPLE_SIDE.div_ceil(short).next_power_of_two().max(2);
        let long = (short * size[0].max(size[1]).div_ceil(short).next_power_of_two().max(2)).min(largest);
        let anchor = |size: Size, border: Border, kinds: usize| {
            let share = (size[0] * size[1]) as f64 / (largest * largest * kinds) as f64;
            self.anchor(size, border, BUDGET * share.max(LEAST_SHARE), context)
        };
        let for_pixels = |pixels: usize| -> Result<(f64, LogZ)> {
            let found = anchor([long; 2], Border::Periodic, 1)?;
            // Correlations that reach around the anchor show as a miss at half its size.
            let miss = combined(&[(0.25, found), (-1.0, anchor([long / 2; 2], Border::Periodic, 1)?)]);
            let error = found.error + (miss.value.abs() - miss.error).max(0.0);
            Ok((pixels as f64 / (long * long) as f64, LogZ { error, ..found }))
        };
        let [down, across] = size.map(|side| side.saturating_sub(short) / stride * stride);
        if border == Border::Periodic && size.iter().all(|&side| side >= short && side.is_multiple_of(stride))
        {
            return Ok(combined(&[for_pixels(size[0] * size[1])?]));
        }
        if down + across == 0 {
            return self.anchor(size, border, BUDGET / 4.0, context);
        }
        // The border depends on what the stride leaves over of each side, so the anchors keep that.
        let (corner, step) = ([size[0] - down, size[1] - across], long - short);
        let shares = [down, across].map(|length| length as f64 / step as f64);
        let sizes = [
            (1.0 - shares[0] - shares[1], corner),
            (shares[0], [corner[0] + step, corner[1]]),
            (shares[1], [corner[0], corner[1] + step]),
        ];
        let mut terms = Vec::new();
        for (factor, size) in sizes.into_iter().filter(|(factor, _)| *factor != 0.0) {
            terms.push((factor, anchor(size, border, stride * stride)?));
        }
        if down * across > 0 {
            terms.push(for_pixels(down * across)?);
        }
        Ok(combined(&terms))
    }

    fn anchor(&self, size: Size, border: Border, budget: f64, context: &Context) -> Result<LogZ> {
        let key = (size, border == Border::Periodic, budget as u64);
        if let Some(&known) = locked(&self.anchors).get(&key) {
            return Ok(known);
        }
        let mut definition = self.definition.clone();
        definition.geometry.border = border;
        let found = annealing::log_z(&Network::new(&definition), size, budget, self.seed(), context)?;
        locked(&self.anchors).insert(key, found);
        Ok(found)
    }
}
