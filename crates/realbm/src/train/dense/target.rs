//! A discriminative term beside the likelihood (Larochelle and Bengio 2008): `weight · log p(target | the rest)`.
//!
//! A row is set against its *rivals*, which differ from it in the target alone. For a category those are the other levels,
//! and the term is exact. For a number they lie on a grid through the row, at a random place on it.

use crate::base::{Choice, Result, Settings};
use crate::energy::{Batch, Network};
use crate::fitted::dense::Frame;
use crate::kernels::{LANES, Lanes, Matrix, Random};

/// Points on a number's grid, and their distance apart in z, where its spread given the other numbers is 1.
const POINTS: usize = 8;
const SPACING: f32 = 0.45;

#[derive(Debug, Clone)]
enum Rivals {
    Levels {
        unit: usize,
        count: usize,
    },
    /// The step in z from one point to the next.
    Grid(Vec<f32>),
}

#[derive(Debug, Clone)]
pub struct Target {
    rivals: Rivals,
    pub weight: f32,
}

impl Target {
    /// The one that the settings name, for so many rows, and what to say of it.
    pub fn new(frame: &Frame, settings: &Settings, rows: usize) -> Result<(Option<Self>, Option<Choice>)> {
        let Some(key) = &settings.target else { return Ok((None, None)) };
        let (map, coding) = (&frame.preprocessor, &frame.preprocessor.coding);
        let column = frame.layout.find(map.width(), "target", key)?;
        let grid = |entry: usize| {
            let length = map.basis.column(entry).map(|factor| factor * factor).sum::<f32>().sqrt();
            Rivals::Grid(
                map.basis.column(entry).take(map.dim).map(|factor| SPACING * factor / length).collect(),
            )
        };
        let levels = |unit: usize| Rivals::Levels { unit, count: coding.shares()[unit].len() };
        // On few rows the likelihood is the better guide, since it learns from every column.
        let weight = (rows as f32 / 5000.0).clamp(0.25, 2.0);
        let target = coding
            .entry(column)
            .map(grid)
            .or(coding.unit(column).map(levels))
            .map(|rivals| Self { rivals, weight });
        let choice = match target {
            Some(_) => Choice::new(
                "target",
                format!("a weight of {weight:.2} beside the likelihood"),
                "it grows with the rows",
            ),
            None => Choice::new("target", "no weight", "it is constant, or another column gives it exactly"),
        };
        Ok((target, Some(choice)))
    }

    /// The row and its rivals.
    pub fn count(&self) -> usize {
        match self.rivals {
            Rivals::Levels { count, .. } => count,
            Rivals::Grid(_) => POINTS,
        }
    }

    /// Put in `out` the rival that is so many `steps` from each row of `sample`, which stands at `own` on a grid.
    fn place(&self, sample: &Matrix, dim: usize, own: &Lanes, steps: &Lanes, out: &mut Matrix) {
        let count = self.count() as f32;
        out.copy_from(sample);
        match &self.rivals {
            &Rivals::Levels { unit, .. } => {
                out[dim + unit]
                    .iter_mut()
                    .zip(steps.0)
                    .for_each(|(level, steps)| *level = (*level + steps) % count);
            }
            Rivals::Grid(step) => {
                let moves = Lanes::from_fn(|lane| (own.0[lane] + steps.0[lane]) % count - own.0[lane]);
                for (z, step) in out.lanes_mut().iter_mut().zip(step) {
                    z.0.iter_mut().zip(moves.0).for_each(|(z, moves)| *z += moves * step);
                }
            }
        }
    }

    /// Put in `rival` one for each row of `sample`, drawn by their probabilities. `batch` holds the sample. Gives by how
    /// much the term favours each row, and so disfavours its rival.
    pub fn contend(
        &self,
        network: &Network,
        sample: &Matrix,
        [batch, rival]: [&mut Batch; 2],
        spare: &mut Matrix,
        seed: u64,
    ) -> Lanes {
        let (mut random, energies) = (Random::new(seed, 0), network.free_energy(batch, 1.0).0);
        let own = Lanes(random.uniform_lanes().0.map(|uniform| (uniform * self.count() as f32).floor()));
        let (mut odds, mut chosen) = ([0.0; LANES], Lanes::ONE);
        for steps in 1..self.count() {
            self.place(sample, network.dim(), &own, &Lanes([steps as f32; LANES]), spare);
            network.place(rival, spare);
            let (others, uniforms) = (network.free_energy(rival, 1.0).0, random.uniform_lanes().0);
            for lane in 0..LANES {
                let more = (energies[lane] - others[lane]).min(100.0).exp();
                odds[lane] += more;
                if f64::from(uniforms[lane]) * odds[lane] < more {
                    chosen.0[lane] = steps as f32;
                }
            }
        }
        if self.count() > 2 {
            self.place(sample, network.dim(), &own, &chosen, spare);
            network.place(rival, spare);
        }
        Lanes::from_fn(|lane| self.weight * (odds[lane] / (1.0 + odds[lane])) as f32)
    }
}
