//! The commands on a convolutional model.

use realbm::data::{Image, NpyArray};
use serde_json::Value;

use crate::support::{Folder, assert_has, values_of, waves};

const FIT: &str = "--kind conv-ssrbm --kernel 3 --n-components 4 --updates 40";

fn with_model(channels: usize, flags: &str) -> Folder {
    let folder = Folder::new();
    for phase in 0..3 {
        folder
            .write(&format!("pictures/{phase}.png"), waves([10, 12, channels], 256, phase).to_png().unwrap());
    }
    folder.ok(&format!("fit pictures -o model {FIT}{flags}"));
    folder
}

#[test]
fn every_command_works() {
    let folder = with_model(3, " --stride 2 --border valid --valid pictures/0.png");
    assert_has(
        &folder.ok("info model").stdout,
        &["4 kernels of 3x3, stride 2, valid border", "3 colour images", "at 12x10", "valid, margin"],
    );
    let info: Value = serde_json::from_str(&folder.ok("info model --json").stdout).unwrap();
    assert_eq!((&info["kind"], &info["validity"]["verdict"]), (&"conv-ssrbm".into(), &"valid".into()));

    let scores = folder.ok("score model pictures").stdout;
    assert!(scores.starts_with("image,log_density\npictures/0.png,"), "{scores}");
    let mean = scores
        .lines()
        .skip(1)
        .map(|line| line.split_once(',').unwrap().1.parse::<f64>().unwrap())
        .sum::<f64>()
        / 3.0;
    let result: Value = serde_json::from_str(&folder.ok("evaluate model pictures --json").stdout).unwrap();
    assert!((result["log_likelihood"].as_f64().unwrap() - mean).abs() < 1e-9);

    folder.ok("transform model pictures -o maps.npy");
    assert_eq!(NpyArray::open(folder.path("maps.npy")).unwrap().shape(), [3, 4, 5, 4]);
    let maps = folder.ok("transform model pictures/1.png").stdout;
    assert!(maps.starts_with("image,y,x,hidden_1,") && maps.lines().count() == 21);

    folder.ok("report model pictures -o report.html");
    assert_has(&folder.text("report.html"), &["Drawn from noise", "Real", "4 kernels", "held out"]);
}

#[test]
fn a_sample_is_a_picture_of_the_size_asked_for() {
    let folder = with_model(3, " --grey");
    folder.ok("sample model --size 20x14 -o tile.png");
    folder.ok("sample model --size 20x14 -o tile.npy");
    let (picture, array) =
        (Image::open(folder.path("tile.png")).unwrap(), NpyArray::open(folder.path("tile.npy")).unwrap());
    assert_eq!((picture.shape(), array.shape()), ([14, 20, 1], &[1, 14, 20][..]));
    let same = |(shown, value): (f32, f64)| (f64::from(shown) - value.clamp(0.0, 1.0)).abs() < 0.002;
    assert!(picture.values().into_iter().zip(values_of(&array)).all(same));
    folder.ok("sample model -n 4 -o four.png");
    assert_eq!(folder.ok("sample model -n 2").stdout.lines().count(), 1 + 2 * 10 * 12);
}

#[test]
fn mistakes_are_named() {
    let folder = with_model(1, " --no-estimate-log-z");
    folder.write("thin.png", waves([2, 30, 1], 256, 0).to_png().unwrap());
    folder.write(
        "flat.png",
        Image::from_values("flat", [9, 9, 1], Some(256), &[0.3; 81]).unwrap().to_png().unwrap(),
    );
    folder.write("cut.png", &folder.read("pictures/0.png")[..60]);
    folder.write("table.csv", "a,b\n1,2\n3,5\n");
    let fit = |data: &str| format!("fit {data} -o new {FIT}");
    folder.fails(&fit("pictures thin.png"), 1, &["thin.png", "smaller than the 3x3 kernel"]);
    folder.fails(&fit("flat.png"), 1, &["one flat colour"]);
    folder.fails(&fit("cut.png"), 1, &["cut.png", "cannot be read"]);
    folder.fails(&fit("table.csv"), 1, &["table.csv", "expected images"]);
    folder.fails(&fit("pictures --stride 4"), 2, &["--stride", "kernel's size, 3"]);
    folder.fails(&fit("pictures --patch 4"), 2, &["--patch", "--kernel"]);
    folder.fails(&fit("pictures --sampler hmc"), 2, &["--sampler", "gibbs"]);
    folder.fails("fit pictures -o new --kernel 3", 2, &["--kernel does not apply to the mcrbm"]);
    folder.fails("score model thin.png", 1, &["thin.png", "smaller"]);
    folder.fails("score model pictures --explain", 2, &["--explain"]);
    folder.fails("transform model pictures flat.png -o maps.npy", 2, &["one size", "flat.png"]);
    folder.fails("sample model --size 2x50", 2, &["--size", "kernel's 3"]);
    folder.fails("sample model --size 8000x8000 -n 4000000000", 2, &["--n-samples", "memory"]);
    folder.fails("impute model table.csv", 1, &["conv-ssrbm", "model of rows"]);
    Folder::with_model().fails("sample model --size 8x8", 2, &["--size", "conv-ssrbm"]);
}
