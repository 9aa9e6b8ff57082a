//! Which moves make up a sweep.

use crate::base::{Choice, Sampler};
use crate::energy::Network;
use crate::kernels::Matrix;

/// Up to this D, modes are far apart in too few directions for Gibbs to cross, and tempering is cheap.
const TEMPERING_UP_TO: usize = 12;
/// Above this D, perturb and solve gives more effective samples a second than Cholesky; see `realbm cost`.
const CHOLESKY_UP_TO: usize = 160;
/// Conjugate-gradient iterations in a typical solve, for estimates of cost.
const TYPICAL_ITERATIONS: usize = 25;

/// The cases of the automatic choice.
#[derive(Clone, Copy)]
enum Rule {
    FewDimensions,
    Diagonal,
    Factored,
    TooLargeToFactor,
}

impl Rule {
    fn of(network: &Network) -> Self {
        if network.dim() + network.categories() <= TEMPERING_UP_TO {
            Self::FewDimensions
        } else {
            Self::untempered(network)
        }
    }

    fn untempered(network: &Network) -> Self {
        match network.filters() {
            None => Self::Diagonal,
            Some(_) if network.dim() <= CHOLESKY_UP_TO => Self::Factored,
            Some(_) => Self::TooLargeToFactor,
        }
    }

    fn sampler(self) -> Sampler {
        match self {
            Self::FewDimensions => Sampler::Tempering,
            Self::Diagonal | Self::Factored => Sampler::Gibbs,
            Self::TooLargeToFactor => Sampler::Cg,
        }
    }

    fn reason(self, dim: usize) -> String {
        let why = match self {
            Self::FewDimensions => {
                format!("up to {TEMPERING_UP_TO}, tempering is a cheap way to cross between modes")
            }
            Self::Diagonal => format!("tempering is used only up to {TEMPERING_UP_TO}"),
            Self::Factored => {
                format!(
                    "tempering is used only up to {TEMPERING_UP_TO}, and conjugate gradients only above {CHOLESKY_UP_TO}"
                )
            }
            Self::TooLargeToFactor => {
                format!("above {CHOLESKY_UP_TO}, conjugate gradients are faster than exact Gibbs")
            }
        };
        format!("the model has {dim} dimension{}; {why}", if dim == 1 { "" } else { "s" })
    }
}

/// The moves of one sweep.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Moves {
    /// Never `Auto`.
    pub sampler: Sampler,
    pub leapfrogs: usize,
    /// Contrast proposals after the main move.
    pub contrasts: usize,
}

impl Moves {
    /// Settle `Auto` by fixed rules, never by timing, so that a seed always gives the same result.
    pub fn new(network: &Network, sampler: Sampler, leapfrogs: usize, contrasts: usize) -> Self {
        let sampler = match sampler {
            Sampler::Auto => Rule::of(network).sampler(),
            // A diagonal system needs no iteration.
            Sampler::Cg if network.filters().is_none() => Sampler::Gibbs,
            chosen => chosen,
        };
        Self { sampler, leapfrogs, contrasts }
    }

    /// What [`new`](Self::new) chooses and why, unless the user `asked` for a sampler.
    pub fn choice(network: &Network, asked: Sampler) -> Option<Choice> {
        let rule = Rule::of(network);
        (asked == Sampler::Auto).then(|| {
            Choice::new("sampler", rule.sampler(), rule.reason(network.dim() + network.categories()))
        })
    }

    /// The moves for a finished model.
    pub fn automatic(network: &Network) -> Self {
        // Contrast proposals may take about a third of a sweep.
        let plain = Self::new(network, Sampler::Auto, 20, 0);
        let passes = plain.untempered(network).cost(network) as usize / network.pass_cost();
        Self { contrasts: if network.softmax.is_some() { 0 } else { (passes / 2).clamp(2, 8) }, ..plain }
    }

    /// The moves of one rung.
    pub fn untempered(self, network: &Network) -> Self {
        Self {
            sampler: if self.sampler == Sampler::Tempering {
                Rule::untempered(network).sampler()
            } else {
                self.sampler
            },
            ..self
        }
    }

    pub fn rungs(self, network: &Network) -> usize {
        if self.sampler == Sampler::Tempering {
            (4.0 + 1.5 * ((network.dim() + network.categories()) as f64).sqrt()) as usize
        } else {
            1
        }
    }

    /// About how many multiply-adds a sweep of one chain takes, over all its rungs.
    pub fn cost(self, network: &Network) -> f64 {
        let (dim, filters) = (network.dim(), network.filters().map_or(0, Matrix::rows));
        let (response, pass) = (network.response_cost(), network.pass_cost());
        let main = match self.untempered(network).sampler {
            Sampler::Hmc => self.leapfrogs * (2 * response + pass),
            Sampler::Cg => 2 * (response + pass + TYPICAL_ITERATIONS * filters * dim),
            _ if filters > 0 => 2 * (response + pass) + (filters + 8) * dim * (dim + 4) / 2 + dim.pow(3) / 4,
            _ => 2 * (response + pass),
        };
        ((main + (self.contrasts + 1) * pass) * self.rungs(network)) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Kind;
    use crate::energy::testing::random_definition;

    #[test]
    fn the_stated_choice_is_the_one_made_and_names_its_threshold() {
        let cases = [
            (Kind::Mcrbm, 12, Sampler::Tempering, "up to 12"),
            (Kind::Mcrbm, 13, Sampler::Gibbs, "up to 12"),
            (Kind::Mcrbm, 160, Sampler::Gibbs, "above 160"),
            (Kind::Mcrbm, 161, Sampler::Cg, "above 160"),
            (Kind::Grbm, 161, Sampler::Gibbs, "up to 12"),
        ];
        for (kind, dim, sampler, threshold) in cases {
            let network = random_definition(kind, dim, 0).network();
            let choice = Moves::choice(&network, Sampler::Auto).unwrap();
            assert_eq!(Moves::new(&network, Sampler::Auto, 1, 0).sampler, sampler);
            assert_eq!((choice.topic.as_str(), choice.chosen), ("sampler", sampler.to_string()));
            assert!(choice.reason.contains(threshold) && choice.reason.contains(&format!("has {dim} ")));
            assert_eq!(Moves::choice(&network, sampler), None);
        }
    }
}
