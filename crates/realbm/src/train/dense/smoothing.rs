//! Against overfitting a small table: each copy of a row gets noise shaped like the row's own neighbourhood.
//!
//! Noise of one size in every direction would blur tight clusters and thin ridges. This keeps them, as manifold
//! Parzen windows do (Vincent and Bengio 2002).

use rand::RngExt;

use crate::energy::{Modes, Network};
use crate::infer::samplers::jump::Proposer;
use crate::kernels::random::scalar_random;
use crate::kernels::{LANES, Matrix, parallel};

/// Multiply-adds that finding the neighbours may take.
const MOST_WORK: usize = 1 << 30;
/// In more dimensions a row's nearest neighbours are hardly nearer than any others.
pub const WIDEST: usize = 48;
/// Pairs of neighbours behind one draw of noise; their sum is nearly Gaussian.
const PAIRS: usize = 4;

/// How far rows are moved, as a share of their neighbourhood's spread. 0 where the rows are ample.
pub fn strength(rows: usize, dim: usize) -> f32 {
    let strength = 1.6 * dim as f32 / (rows as f32).sqrt();
    if strength < 0.1 || dim > WIDEST || rows.saturating_mul(rows).saturating_mul(dim) > MOST_WORK {
        0.0
    } else {
        strength.min(0.8)
    }
}

/// The `count` rows nearest to `row` among the first `rows` of `z`, itself among them.
pub fn neighbours(z: &Matrix, rows: usize, row: usize, count: usize) -> Vec<usize> {
    let distance = |other: usize| z[row].iter().zip(&z[other]).map(|(a, b)| (a - b) * (a - b)).sum::<f32>();
    let mut others: Vec<(u32, usize)> = (0..rows).map(|other| (distance(other).to_bits(), other)).collect();
    others.select_nth_unstable(count - 1);
    let mut nearest: Vec<usize> = others[..count].iter().map(|other| other.1).collect();
    nearest.sort_unstable();
    nearest
}

/// The [group](Network::groups) of each of the first `rows` rows of `z`.
fn groups(network: &Network, z: &Matrix, rows: usize) -> Vec<usize> {
    let Some(modes) = Modes::new(network.groups()) else { return vec![0; rows] };
    let mut proposer = Proposer::new(modes.into());
    let tile = |first: usize| Matrix::from_fn(z.cols(), LANES, |entry, lane| z[(first + lane) % rows][entry]);
    (0..rows).step_by(LANES).flat_map(|first| proposer.regions(tile(first).lanes())).take(rows).collect()
}

/// What to add to `copies` copies of the first `rows` rows of `mapped`, one whole copy after another. Only z moves.
pub fn moves(
    network: &Network,
    mapped: &Matrix,
    rows: usize,
    copies: usize,
    strength: f32,
    seed: u64,
) -> Matrix {
    let dim = network.dim();
    let z = &Matrix::from_fn(rows, dim, |row, entry| mapped[row][entry]);
    // In many dimensions a row's nearest may be in another group, and would draw it there.
    let owners = groups(network, z, rows);
    let members = |group: usize| {
        let members = Vec::from_iter((0..rows).filter(|&row| owners[row] == group));
        (Matrix::from_fn(members.len(), dim, |at, entry| z[members[at]][entry]), members)
    };
    let each = Vec::from_iter((0..=owners.iter().copied().max().unwrap_or(0)).map(members));
    let pull = 0.5 * (1.0 - (1.0 - strength * strength).sqrt());
    let moves_of = |row: usize| {
        let ((own, members), mut random) = (&each[owners[row]], scalar_random(seed, row as u64));
        let count = (4 * dim).clamp(2, (rows / 2).max(2)).min(members.len());
        let near = neighbours(own, members.len(), members.partition_point(|&other| other < row), count);
        let near = Vec::from_iter(near.into_iter().map(|at| members[at]));
        // A step toward the neighbours' centre makes up for some of the variance that the noise adds.
        let inward = |entry: usize| {
            pull * (near.iter().map(|&other| z[other][entry]).sum::<f32>() / count as f32 - z[row][entry])
        };
        let mut moves = (0..dim).map(inward).collect::<Vec<_>>().repeat(copies);
        let size = strength / (2.0 * PAIRS as f32).sqrt();
        for copy in moves.chunks_exact_mut(dim) {
            for _ in 0..PAIRS {
                let [from, to] = [(); 2].map(|()| &z[near[random.random_range(0..count)]]);
                copy.iter_mut()
                    .zip(from)
                    .zip(to)
                    .for_each(|((entry, from), to)| *entry += size * (to - from));
            }
        }
        moves
    };
    let by_row = parallel::map(0..rows, moves_of);
    let entry = |place: usize, entry: usize| {
        if entry < dim { by_row[place % rows][place / rows * dim + entry] } else { 0.0 }
    };
    Matrix::from_fn(rows * copies, mapped.cols(), entry)
}
