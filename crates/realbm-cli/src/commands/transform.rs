//! `realbm transform`

use clap::Args;
use realbm::TableModel;
use realbm::data::Image;
use realbm::{Context, Pooling};

use super::row_by_row::{RowByRow, WholeImages};
use crate::console::Console;
use crate::failure::Outcome;

#[derive(Args)]
pub struct Transform {
    #[command(flatten)]
    rows: RowByRow,
    #[command(flatten)]
    images: PoolingFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Features of images")]
struct PoolingFlags {
    /// Average each feature over the cells of an N x N grid [default: 2]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    grid: Option<u16>,
    /// Pixels from one patch to the next [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    stride: Option<u16>,
    /// Take this root of each average, so that units which are seldom on count too [default: 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    root: Option<u16>,
    /// Average nothing: give a row for each patch, with the patches side by side
    #[arg(long, conflicts_with_all = ["grid", "stride", "root"])]
    each_patch: bool,
}

impl Transform {
    pub fn run(self, console: &Console) -> Outcome {
        let (PoolingFlags { grid, stride, root, each_patch }, mut pooling) =
            (self.images, Pooling::default());
        pooling.grid = grid.map_or(pooling.grid, usize::from);
        pooling.stride = stride.map_or(pooling.stride, usize::from);
        pooling.root = root.map_or(pooling.root, usize::from);
        let pool = |model: &TableModel, images: Vec<Image>, context: &Context| {
            model.pooled_features(images, pooling, context).map(Vec::from_iter)
        };
        let whole = WholeImages {
            cells: pooling.grid,
            asked_by: grid.map(|_| "grid").or(stride.map(|_| "stride")).or(root.map(|_| "root")),
            compute: &pool,
        };
        let names = |model: &TableModel| Ok(realbm_report::facts::numbered("hidden", model.n_hidden()));
        self.rows.run(
            console,
            names,
            |model, rows, context| model.transform(rows, context).map(Vec::from_iter),
            None,
            Some(whole).filter(|_| !each_patch),
            super::conv::transform,
        )
    }
}
