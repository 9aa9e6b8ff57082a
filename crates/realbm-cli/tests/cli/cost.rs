//! `realbm cost`

use realbm::data::Image;
use serde_json::Value;

use crate::support::{Folder, assert_has};

const QUICK: &str = "cost --dims 8,4 --seconds-each 0.01";

#[test]
fn the_figures_cover_every_sampler_at_every_size() {
    let rows: Vec<Value> =
        serde_json::from_str(&Folder::new().ok(&format!("{QUICK} --json")).stdout).unwrap();
    for sampler in ["gibbs", "hmc", "cg", "diagonal"] {
        let dims: Vec<&Value> =
            rows.iter().filter(|row| row["sampler"] == sampler).map(|row| &row["dim"]).collect();
        assert_eq!(dims, [4, 8], "{sampler}");
    }
    assert!(rows.iter().any(|row| row["sampler"] == "gibbs" && row["book_operations"] == 512.0));
}

#[test]
fn the_ending_picks_the_plot() {
    let folder = Folder::new();
    for name in ["plot.svg", "plot.html"] {
        assert_has(&folder.ok(&format!("{QUICK} -o {name}")).stdout, &["seconds a sweep", "diagonal"]);
        assert_has(&folder.text(name), &["<svg", "exact Gibbs", "book: D³", "<polyline"]);
    }
    folder.ok(&format!("{QUICK} -o plot.png"));
    assert!(Image::open(folder.path("plot.png")).unwrap().has_colour());
    folder.fails("cost -o plot.pdf", 2, &[".svg or .png"]);
}
