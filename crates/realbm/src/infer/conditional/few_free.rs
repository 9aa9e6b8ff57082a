//! The Gaussian draw of [`ObservedGibbs`](super::ObservedGibbs) where most of each row is fixed. Each lane gathers its
//! own free entries, so the systems are as small as the most that any lane has.

use crate::kernels::cholesky::Systems;
use crate::kernels::product::{Write, multiply};
use crate::kernels::{LANES, Lanes, Matrix, Random, vectorized};

use super::Evidence;

/// Gathering pays in rows at least this wide, of which no lane has a greater share free than that.
const WORTH_IT: (usize, f64) = (24, 0.6);
/// Directions that are gathered at a time, so that they stay in the cache.
const BLOCK: usize = LANES;

pub struct FewFree {
    /// Each lane's free entries.
    entries: Vec<Vec<usize>>,
    count: usize,
}

impl FewFree {
    pub fn of(evidence: &Evidence) -> Option<Self> {
        let width = Some(evidence.precision.rows()).filter(|&width| width >= WORTH_IT.0)?;
        let is_free = |entry: usize, lane: usize| evidence.precision.lanes()[entry].0[lane] < f32::INFINITY;
        let entries =
            Vec::from_iter((0..LANES).map(|lane| Vec::from_iter((0..width).filter(|&at| is_free(at, lane)))));
        let count = entries.iter().map(Vec::len).max()?;
        (count as f64 <= WORTH_IT.1 * width as f64).then_some(Self { entries, count })
    }

    /// Each lane's entries of a tile, and `spare` past its last.
    fn gather(&self, tile: &Matrix, spare: f32) -> Matrix {
        Matrix::from_fn(self.count, LANES, |at, lane| {
            self.entries[lane].get(at).map_or(spare, |&entry| tile[entry][lane])
        })
    }

    /// Draw `rows` from the Gaussian with this `pull`, and with precision `Σ gate · ddᵀ` over the `directions` and the
    /// evidence's own. The pull has the evidence's already.
    pub fn draw(
        &self,
        (directions, gates): (&Matrix, &Matrix),
        pull: &mut Matrix,
        evidence: &Evidence,
        random: &mut Random,
        rows: &mut Matrix,
    ) {
        rows.copy_from(&evidence.values);
        let free = || {
            self.entries
                .iter()
                .enumerate()
                .flat_map(|(lane, own)| own.iter().enumerate().map(move |own| (lane, own)))
        };
        free().for_each(|(lane, (_, &entry))| rows[entry][lane] = 0.0);
        let mut responses = Matrix::tile(directions.rows());
        multiply(responses.lanes_mut(), directions.view(), rows.lanes(), Write::Replace);
        vectorized!(s => for (response, gate) in responses.lanes_mut().iter_mut().zip(gates.lanes()) {
            response.set(-response.get(s) * gate.get(s));
        });
        multiply(pull.lanes_mut(), directions.transposed(), responses.lanes(), Write::Add);

        let (mut systems, mut noise) = (self.assemble(directions, gates), Matrix::tile(self.count));
        let added = self.gather(&evidence.precision, 1.0);
        vectorized!(s => for (at, added) in added.lanes().iter().enumerate() {
            systems.row_mut(at)[at].add(added.get(s));
        });
        systems.right_side().copy_from_slice(self.gather(pull, 0.0).lanes());
        systems.factor();
        random.fill_normal(noise.lanes_mut());
        systems.solve(noise.lanes_mut());
        free().for_each(|(lane, (at, &entry))| rows[entry][lane] = noise[at][lane]);
    }

    fn assemble(&self, directions: &Matrix, gates: &Matrix) -> Systems {
        let (mut systems, mut by_entry) =
            (Systems::new(self.count), Matrix::zeros(directions.cols(), directions.rows()));
        by_entry.transpose_from(directions);
        let (mut by_lane, mut gathered) =
            (Matrix::zeros(LANES, BLOCK), vec![Matrix::tile(BLOCK); self.count]);
        for (block, gates) in gates.lanes().chunks(BLOCK).enumerate() {
            for (at, tile) in gathered.iter_mut().enumerate() {
                for (out, own) in by_lane.lanes_mut().iter_mut().zip(&self.entries) {
                    *out = own.get(at).map_or(Lanes::ZERO, |&entry| by_entry.row_lanes(entry)[block]);
                }
                tile.transpose_from(&by_lane);
            }
            let mut scaled = [Lanes::ZERO; BLOCK];
            vectorized!(s => for (row, own) in gathered.iter().enumerate() {
                for ((scaled, entry), gate) in scaled.iter_mut().zip(own.lanes()).zip(gates) {
                    scaled.set(entry.get(s) * gate.get(s));
                }
                for (sum, other) in systems.row_mut(row).iter_mut().zip(&gathered) {
                    let mut total = sum.get(s);
                    for (scaled, other) in scaled[..gates.len()].iter().zip(other.lanes()) {
                        total = scaled.get(s).mul_add(other.get(s), total);
                    }
                    sum.set(total);
                }
            });
        }
        systems
    }
}
