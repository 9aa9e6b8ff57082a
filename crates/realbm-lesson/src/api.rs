//! The calls that the page can make. Each takes and gives one JSON object.

use http::StatusCode;
use realbm::Context;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::parts::{cost, covariance, grbm, spike_slab};
use super::playground::{self, Runs};
use super::problem::{Problem, Reply};
use super::quiz::{self, Progress};
use super::seeds::Seeds;

/// Everything that outlives a request.
pub struct Lesson {
    progress: Progress,
    seeds: Seeds,
    runs: Runs,
    bench: cost::Bench,
}

impl Lesson {
    /// `seed` should differ from run to run.
    pub fn new(progress: Progress, seed: u64) -> Self {
        Self { progress, seeds: Seeds::new(seed), runs: Runs::default(), bench: cost::Bench::default() }
    }

    pub fn answer(&self, call: &str, body: &[u8], ctx: &Context) -> Reply<Vec<u8>> {
        ctx.check()?;
        match call {
            "grbm" => with(body, |scene: grbm::Scene| scene.picture(ctx)),
            "covariance" => with(body, |scene: covariance::Scene| scene.picture(ctx)),
            "covariance/tails" => with(body, |scene: covariance::Scene| scene.tails(ctx)),
            "covariance/chains" => with(body, |scene: covariance::Scene| scene.chains()),
            "spike-slab" => with(body, |scene: spike_slab::Scene| scene.picture(ctx)),
            "cost" => with(body, |scene: cost::Scene| scene.estimate()),
            "cost/measure" => with(body, |scene: cost::Scene| self.bench.measure(&scene, ctx)),
            "playground/points" => with(body, |source: playground::Source| source.points()),
            "playground/start" => {
                with(body, |request| self.runs.start_on_points(&request, self.seeds.fresh(), ctx))
            }
            "playground/start-patches" => {
                with(body, |request| self.runs.start_on_patches(&request, self.seeds.fresh(), ctx))
            }
            "playground/step" => with(body, |request| self.runs.step(&request, ctx)),
            "playground/close" => with(body, |request| Ok(self.runs.close(&request))),
            "quiz/question" => with(body, |request| quiz::ask(&request, &self.progress, &self.seeds, ctx)),
            "quiz/answer" => with(body, |request| quiz::mark(&request, &self.progress, ctx)),
            "quiz/mastery" => with(body, |_: IgnoredAny| Ok(quiz::Mastery::of(&self.progress.read()))),
            "quiz/reset" => with(body, |_: IgnoredAny| Ok(quiz::Mastery::of(&self.progress.reset()?))),
            "quiz/export" => with(body, |_: IgnoredAny| Ok(self.progress.read().scores)),
            "quiz/import" => with(body, |request| quiz::import(&request, &self.progress)),
            _ => Err(Problem::new(StatusCode::NOT_FOUND, format!("the lesson has no call named {call:?}"))),
        }
    }
}

fn with<In: DeserializeOwned, Out: Serialize>(
    body: &[u8],
    work: impl FnOnce(In) -> Reply<Out>,
) -> Reply<Vec<u8>> {
    let request = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_slice(body)).map_err(
        |cause| Problem::new(StatusCode::BAD_REQUEST, format!("cannot read the request: {cause}")),
    )?;
    serde_json::to_vec(&work(request)?)
        .map_err(|cause| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, cause))
}
