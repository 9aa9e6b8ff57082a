//! `denoise`, `inpaint`, and `transform` on whole images.

use realbm::data::{Image, NpyArray, Pixels};
use realbm::{Context, Restorer};

use crate::support::{Folder, SMALL, assert_has, values_of, waves};

/// A mask of 24×20 that is white in a square.
fn write_mask(folder: &Folder) -> Vec<bool> {
    let missing: Vec<bool> =
        (0..480).map(|at| (8..13).contains(&(at % 24)) && (5..10).contains(&(at / 24))).collect();
    let levels = Pixels::Eight(missing.iter().map(|&missing| 255 * u8::from(missing)).collect());
    Image::from_pixels("mask", [20, 24, 1], levels).unwrap().save(folder.path("mask.png")).unwrap();
    missing
}

#[test]
fn both_commands_keep_depth_and_colour_and_agree_with_the_library() {
    let (folder, context) = (Folder::new(), Context::new());
    let missing = write_mask(&folder);
    for (channels, levels, ending) in [(1, 256, "png"), (3, 256, "tif"), (1, 65536, "tif"), (3, 65536, "png")]
    {
        let (image, sigma) = (waves([20, 24, channels], levels, 0), levels / 32);
        image.save(folder.path(&format!("in.{ending}"))).unwrap();
        let read = |name: &str| Image::open(folder.path(name)).unwrap();
        folder.ok(&format!("denoise in.{ending} --sigma {sigma} -o out.{ending}"));
        let denoised = Restorer::default().denoise(&image, Some(sigma.into()), &context).unwrap().image;
        assert_ne!(denoised, image);
        assert_eq!(read(&format!("out.{ending}")).into_pixels(), denoised.into_pixels());

        folder.ok(&format!("inpaint in.{ending} --mask mask.png -o out.png --uncertainty sd.npy"));
        let (before, after) = (image.values(), read("out.png").values());
        assert!((0..before.len()).all(|at| missing[at / channels] || before[at] == after[at]));
        let array = NpyArray::open(folder.path("sd.npy")).unwrap();
        assert_eq!(array.shape(), &[20, 24, 3][..if channels == 3 { 3 } else { 2 }]);
        let deviations = values_of(&array);
        assert!(
            deviations.iter().enumerate().all(|(at, &deviation)| (deviation > 0.0) == missing[at / channels])
        );

        folder.ok(&format!("inpaint in.{ending} --mask mask.png -o out.png --uncertainty sd.png"));
        let shown =
            read("sd.png").values().into_iter().map(|value| f64::from(value) * f64::from(levels) - 0.5);
        assert!(shown.zip(deviations).all(|(shown, exact)| (shown - exact).abs() <= 0.5));
    }
}

#[test]
fn a_users_prior_is_used_and_pools_features() {
    let folder = Folder::new();
    waves([40, 44, 1], 256, 0).save(folder.path("a.png")).unwrap();
    waves([20, 24, 3], 256, 1).save(folder.path("b.png")).unwrap();
    folder.ok(&format!("fit a.png --patch 3 -o model {SMALL}"));
    assert_has(&folder.ok("denoise b.png -o own.png").stderr, &["estimated the noise"]);
    folder.ok("denoise b.png --sigma 20 -o own.png");
    folder.ok("denoise b.png --sigma 20 -o given.png --prior model");
    assert_ne!(folder.read("own.png"), folder.read("given.png"));

    let pooled = folder.ok("transform model a.png b.png --grid 3").stdout;
    let lines: Vec<Vec<&str>> = pooled.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!(
        Vec::from_iter(lines.iter().map(|line| (line[0], line.len()))),
        [("image", 37), ("a.png", 37), ("b.png", 37)]
    );
    assert_eq!(lines[0][5], "cell_1_2_hidden_1");
    let means = folder.ok("transform model a.png --grid 3 --root 1").stdout;
    let mean: f64 = means.lines().nth(1).unwrap().split(',').nth(1).unwrap().parse().unwrap();
    assert!((lines[1][1].parse::<f64>().unwrap().powi(4) / mean - 1.0).abs() < 1e-4);
    assert_eq!(folder.ok("transform model b.png --each-patch").stdout.lines().count(), 1 + 6 * 8);
    folder.fails("transform model b.png --grid 19", 1, &["b.png", "22x18 positions"]);
}

#[test]
fn bad_requests_are_refused_before_anything_is_written() {
    let folder = Folder::with_model();
    write_mask(&folder);
    for (name, shape) in [("in.png", [20, 24, 1]), ("wide.png", [20, 25, 3]), ("tiny.png", [5, 30, 1])] {
        waves(shape, 256, 0).save(folder.path(name)).unwrap();
    }
    Image::from_values("white", [20, 24, 1], Some(256), &[1.0; 480])
        .unwrap()
        .save(folder.path("white.png"))
        .unwrap();
    folder.write("cut.png", &folder.read("in.png")[..200]);
    // A JPEG's frame header, made to claim 20,000 pixels each way.
    let mut vast = waves([20, 24, 1], 256, 0).to_jpeg().unwrap();
    let frame = vast.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    vast[frame + 5..frame + 9].copy_from_slice(&[0x4e, 0x20, 0x4e, 0x20]);
    folder.write("vast.jpg", vast);
    folder.ok(&format!("fit wide.png --patch 2 -o colour {SMALL}"));
    let cases: [(&str, i32, &[&str]); 14] = [
        ("denoise vast.jpg -o out.png", 1, &["vast.jpg", "20000x20000", "megapixels"]),
        ("denoise cut.png -o out.png", 1, &["cut.png", "cannot be read"]),
        ("denoise tiny.png -o out.png", 1, &["tiny.png", "30x5", "smaller than a patch"]),
        ("denoise in.png -o out.png --sigma -1", 2, &["--sigma"]),
        ("denoise in.png -o out.png --sigma nan", 2, &["--sigma"]),
        ("denoise in.png -o out.csv", 2, &["--output", ".png"]),
        ("denoise in.png -o in.png", 2, &["an input"]),
        ("denoise in.png -o out.png --uncertainty ./out.png", 2, &["different files"]),
        ("denoise in.png -o out.png --uncertainty in.png", 2, &["--uncertainty", "an input"]),
        ("denoise in.png -o out.png --prior model", 1, &["prior", "table"]),
        ("denoise in.png -o out.png --prior colour", 1, &["in.png", "grey", "colour"]),
        ("inpaint wide.png --mask mask.png -o out.png", 1, &["mask.png", "24x20", "25x20"]),
        ("inpaint in.png --mask white.png -o out.png", 1, &["in.png", "every pixel"]),
        ("transform model data.csv --grid 2", 2, &["--grid", "images"]),
    ];
    cases.into_iter().for_each(|(line, status, parts)| folder.fails(line, status, parts));
}
