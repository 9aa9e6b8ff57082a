//! One pass's work on 32 patches: expect the hidden units, then solve for the patches given them.
//!
//! An estimate is smoother than the truth, so units that took it at its word would close their gates on
//! whatever detail it has lost. Each filter's squared response therefore gets the *doubt* that remains in it:
//! first under a Gaussian of the patch's contrast, and then under the gates which that gave.

use super::prior::{Axes, Prior};
use crate::energy::MeanField;
use crate::kernels::product::{Write, multiply};
use crate::kernels::{Lanes, Matrix, vectorized};

/// Steps of conjugate gradients. The next pass goes on from where they stop.
const STEPS: usize = 3;

/// The constants of one pass, which were tuned on crops of the BSDS300 training photographs.
#[derive(Debug, Clone, Copy)]
pub struct Pass {
    /// Pixels between patches.
    pub stride: usize,
    /// The estimate's squared responses are multiplied by the first, plus the second times its share of doubt.
    pub gains: [f32; 2],
    /// Multiply the first doubts, and the second.
    pub doubts: [f32; 2],
    /// Added to each patch's `|z|²`, in a unit that the task chooses.
    pub floor: f32,
    /// Holds each patch near the estimate.
    pub damping: f32,
    /// How much more a patch's middle counts than its rim: see [`Prior::window`].
    pub steepness: f32,
    /// Multiplies the averaged move.
    pub reach: f32,
}

/// Its tiles have a row for each axis, unless they say otherwise.
pub struct Solver<'a> {
    axes: &'a Axes,
    field: MeanField<'a>,
    /// The patches.
    pub estimate: Matrix,
    /// The precision with which each entry was seen: 0 if it is missing, and infinity if it is known.
    pub evidence: Matrix,
    /// The diagonal of the prior's precision, given the units.
    pub precision: Matrix,
    /// The evidence's pull on the estimate, which [`solve`](Self::solve) uses up.
    pub residual: Matrix,
    /// The diagonal precision that is added to the prior's. Where it is infinite, nothing moves.
    pub added: Matrix,
    /// How far each entry should move.
    pub moves: Matrix,
    variances: Matrix,
    search: Matrix,
    image: Matrix,
    /// A row for each direction.
    responses: Matrix,
    /// A row for each filter.
    doubts: Matrix,
}

/// Set `out` to `1 / (first + second)`.
fn invert_sum(out: &mut Matrix, first: &Matrix, second: &Matrix) {
    vectorized!(s => for ((out, first), second) in out.lanes_mut().iter_mut().zip(first.lanes()).zip(second.lanes()) {
        out.set((first.get(s) + second.get(s)).max(1e-12).recip());
    });
}

impl<'a> Solver<'a> {
    /// For one part of the prior, given every part's axes.
    pub fn new(prior: &Prior<'a>, axes: &'a [Axes], part: usize) -> Self {
        let (network, axes) = (prior.parts[part].network, &axes[part]);
        let (directions, tile) = (axes.directions.rows(), || Matrix::tile(prior.width()));
        Self {
            axes,
            field: MeanField::new(network),
            estimate: tile(),
            evidence: tile(),
            precision: tile(),
            residual: tile(),
            added: tile(),
            moves: tile(),
            variances: tile(),
            search: tile(),
            image: tile(),
            responses: Matrix::tile(directions),
            doubts: Matrix::tile(directions - network.dim()),
        }
    }

    /// Set the hidden units, and [`precision`](Self::precision), from the estimate and the evidence, which
    /// is taken to settle at least `least_seen` entries. `unit` is that of the pass's floor.
    pub fn expect(&mut self, pass: &Pass, unit: &Lanes, least_seen: f32) {
        let Axes { directions, squares, .. } = self.axes;
        let filters = directions.rows() - self.doubts.rows()..directions.rows();
        multiply(self.responses.lanes_mut(), directions.view(), self.estimate.lanes(), Write::Replace);
        let gain = self.guess_variances(pass, unit, least_seen);
        for weight in pass.doubts {
            self.variances.scale_lanes(&Lanes::from_fn(|_| weight));
            multiply(
                self.doubts.lanes_mut(),
                squares.view().rows(filters.clone()),
                self.variances.lanes(),
                Write::Replace,
            );
            self.field.set_gates(&self.responses, &gain, self.doubts.lanes());
            multiply(
                self.precision.lanes_mut(),
                squares.transposed(),
                self.field.gates.lanes(),
                Write::Replace,
            );
            invert_sum(&mut self.variances, &self.precision, &self.evidence);
        }
    }

    /// Set the variances to the posterior's under a Gaussian with each patch's contrast, and give the gains.
    ///
    /// The contrast is the estimate's power over the number of entries that the evidence settles (MacKay 1992).
    fn guess_variances(&mut self, pass: &Pass, unit: &Lanes, least_seen: f32) -> Lanes {
        let (stiffness, evidence) = (&self.axes.stiffness, self.evidence.lanes());
        let z = &self.responses.lanes()[..self.responses.rows() - self.doubts.rows()];
        vectorized!(s => {
            let zero = Lanes::ZERO.get(s);
            let mut power = unit.get(s) * pass.floor;
            for z in z {
                power += z.get(s).square();
            }
            let mut contrast = power / 8.0;
            for _ in 0..3 {
                let mut seen = zero;
                for (evidence, &stiffness) in evidence.iter().zip(stiffness).filter(|axis| *axis.1 > Axes::FREE) {
                    seen += contrast.mul_add(evidence.get(s), stiffness).recip().mul_add(-stiffness, 1.0);
                }
                contrast = contrast * (power / (contrast * seen.max(least_seen))).sqrt();
            }
            let mut lost = zero;
            for ((variance, evidence), &stiffness) in self.variances.lanes_mut().iter_mut().zip(evidence).zip(stiffness) {
                variance.set(contrast / contrast.mul_add(evidence.get(s), stiffness));
                lost += variance.get(s) * stiffness;
            }
            (lost / power).mul_add(pass.gains[1], pass.gains[0]).to_lanes()
        })
    }

    /// After [`expect`](Self::expect), set [`moves`](Self::moves) by preconditioned conjugate gradients.
    pub fn solve(&mut self) {
        let directions = &self.axes.directions;
        self.field.turn_into_force(&mut self.responses);
        multiply(self.residual.lanes_mut(), directions.transposed(), self.responses.lanes(), Write::Add);
        invert_sum(&mut self.variances, &self.precision, &self.added);
        self.moves.lanes_mut().fill(Lanes::ZERO);
        self.search.lanes_mut().fill(Lanes::ZERO);
        let mut length = Lanes::ONE;
        for _ in 0..STEPS {
            length = self.turn_search(&length);
            multiply(self.responses.lanes_mut(), directions.view(), self.search.lanes(), Write::Replace);
            vectorized!(s => for (response, gate) in self.responses.lanes_mut().iter_mut().zip(self.field.gates.lanes()) {
                response.set(response.get(s) * gate.get(s));
            });
            multiply(self.image.lanes_mut(), directions.transposed(), self.responses.lanes(), Write::Add);
            let curvature = self.search.dot_lanes(&self.image);
            let step = Lanes::from_fn(|lane| {
                if curvature.0[lane] > 1e-20 { length.0[lane] / curvature.0[lane] } else { 0.0 }
            });
            self.moves.add_scaled_lanes(&self.search, &step);
            self.residual.add_scaled_lanes(&self.image, &Lanes(step.0.map(|step| -step)));
        }
    }

    /// Find the next direction of search, set `image` to `added` times it, and give the residual's squared length.
    fn turn_search(&mut self, previous: &Lanes) -> Lanes {
        let (residual, variances) = (self.residual.lanes(), self.variances.lanes());
        vectorized!(s => {
            let mut length = Lanes::ZERO.get(s);
            for (residual, variance) in residual.iter().zip(variances) {
                length += residual.get(s) * variance.get(s) * residual.get(s);
            }
            let kept = length / previous.get(s).max(1e-20);
            for (axis, (search, image)) in self.search.lanes_mut().iter_mut().zip(self.image.lanes_mut()).enumerate() {
                search.set(search.get(s).mul_add(kept, residual[axis].get(s) * variances[axis].get(s)));
                image.set(search.get(s) * self.added.lanes()[axis].get(s).min(f32::MAX));
            }
            length.to_lanes()
        })
    }
}
