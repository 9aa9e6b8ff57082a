//! Awkward picture files give the right pixels, or a refusal that names the feature.

use realbm::Pages;
use realbm::data::{Image, NpyArray, Pixels};

use crate::support::{Folder, SMALL, assert_has, fixture, npy, values_of, waves};

fn tiff(name: &str) -> realbm::Result<Image> {
    Image::from_bytes(name, &fixture(&format!("tiff/{name}.tif")))
}

/// What the fixtures hold.
fn ramp(channels: usize) -> Vec<f32> {
    let level = |at: usize| 5 * (at / channels / 18) + 3 * (at / channels % 18) + 40 * (at % channels);
    (0..20 * 18 * channels).map(|at| level(at) as f32).collect()
}

fn farthest(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

fn pages(folder: &Folder, name: &str) -> Vec<Vec<f32>> {
    Pages::open(folder.path(name)).unwrap().map(|page| page.unwrap().stored_values()).collect()
}

/// A grey image of 18×20 that has this level where `is_marked`, and 0 elsewhere.
fn mask(level: u8, is_marked: impl Fn(usize) -> bool) -> Image {
    let levels = (0..360).map(|at| level * u8::from(is_marked(at))).collect();
    Image::from_pixels("mask", [20, 18, 1], Pixels::Eight(levels)).unwrap()
}

#[test]
fn every_layout_of_a_tiff_gives_the_right_pixels() {
    for (name, channels, slack) in [
        ("planar_tiled", 3, 0.0),
        ("planar_strips", 3, 0.0),
        ("fill_order", 1, 0.0),
        ("jpeg_ycbcr", 3, 4.0),
        ("icc", 3, 0.0),
        ("uint32_rgb", 3, 0.0),
        ("int16", 1, 0.0),
        ("float64", 1, 0.0),
        ("white_is_zero", 1, 0.0),
        ("cmyk", 3, 0.0),
        ("grey_alpha", 1, 0.0),
        ("premultiplied", 3, 2.0),
    ] {
        let image = tiff(name).unwrap();
        assert!(farthest(&image.stored_values(), &ramp(channels)) <= slack, "{name}");
        assert_eq!(image.has_alpha(), ["grey_alpha", "premultiplied"].contains(&name));
        assert_eq!(Image::from_bytes(name, &image.to_tiff().unwrap()).unwrap(), image);
    }
    let bits = Vec::from_iter(ramp(1).into_iter().map(|level| if level > 70.0 { 255.0 } else { 0.0 }));
    assert_eq!(tiff("bilevel").unwrap().stored_values(), bits);
    let shown = Image::from_bytes("x", &tiff("uint32_rgb").unwrap().to_png().unwrap()).unwrap();
    assert_eq!(shown.stored_values(), ramp(3));
    let profile = [&[0; 16][..], b"RGB ", &[0; 580]].concat();
    assert!(tiff("icc").unwrap().to_tiff().unwrap().windows(600).any(|bytes| bytes == profile));
}

#[test]
fn a_tiff_that_cannot_be_read_is_refused_by_its_feature() {
    for (name, feature) in [("fourth_band", "extra band"), ("twelve_bits", "12 bits"), ("stack", "3 pages")] {
        assert_has(&tiff(name).unwrap_err().to_string(), &[name, feature]);
    }
}

#[test]
fn a_jpeg_that_is_damaged_in_mid_scan_is_refused() {
    let own = waves([64, 64, 3], 256, 0).to_jpeg().unwrap();
    let middle = own.len() / 2;
    let over =
        |whole: &[u8], at: usize, bytes: &[u8]| [&whole[..at], bytes, &whole[at + bytes.len()..]].concat();
    let inside = fixture("tiff/jpeg_ycbcr.tif");
    let scan = inside.windows(2).position(|marker| marker == [0xff, 0xda]).unwrap();
    for damaged in [
        over(&own, middle, &[0xff, 0xd9]),
        over(&own, middle, &[0xff, 0xd3]),
        over(&own, middle, &[0xff, 0].repeat(20)),
        [&own[..middle], &own[middle + 600..]].concat(),
        over(&inside, scan + 40, &[0xff, 0xd9]),
    ] {
        assert_has(&Image::from_bytes("photo", &damaged).unwrap_err().to_string(), &["photo", "damaged"]);
    }
    let untidy = [&own[..20], &[0; 9], &own[20..], b"trailer"].concat();
    assert_eq!(Image::from_bytes("x", &untidy).unwrap(), Image::from_bytes("x", &own).unwrap());
}

#[test]
fn every_command_uses_every_page_of_a_stack() {
    let folder = Folder::new();
    let stack = folder.write("stacks/stack.tif", fixture("tiff/stack.tif"));
    let lifted = |page: u8| Vec::from_iter(ramp(1).into_iter().map(|level| level + f32::from(10 * page)));
    assert_eq!(pages(&folder, "stacks/stack.tif"), [0, 1, 2].map(lifted));
    for (index, page) in Pages::open(stack).unwrap().enumerate() {
        folder.write(&format!("apart/{index}.png"), page.unwrap().to_png().unwrap());
    }
    for flags in [&format!("--patch 3 {SMALL}"), "--kind conv-ssrbm --kernel 3 --n-components 2 --updates 5"]
    {
        let results = |data: &str| {
            folder.ok(&format!("fit {data} -o model {flags}"));
            folder.ok(&format!("score model {data} -o scores.npy"));
            folder.ok(&format!("transform model {data} -o features.npy"));
            ["model", "scores.npy", "features.npy"].map(|name| folder.read(name))
        };
        let apart = results("apart");
        assert!(results("stacks/stack.tif") == apart && results("stacks") == apart, "{flags}");
        assert_has(&folder.ok("score model stacks").stdout, &["stack.tif, page 3"]);
    }

    let masks = [0, 1, 2].map(|page| mask(255, |at| at % 18 == 4 + page));
    folder.write("masks.tif", Image::stack_to_tiff(&masks).unwrap());
    folder.write("mask.png", masks[2].to_png().unwrap());
    for (whole, last) in [
        ("denoise --sigma 9", "denoise --sigma 9"),
        ("inpaint --mask mask.png", "inpaint --mask mask.png"),
        ("inpaint --mask masks.tif", "inpaint --mask mask.png"),
    ] {
        folder.ok(&format!("{whole} stacks/stack.tif -o all.tif --uncertainty sd.npy"));
        folder.ok(&format!("{last} apart/2.png -o last.png"));
        assert_eq!(pages(&folder, "all.tif")[2..], pages(&folder, "last.png"));
        assert_eq!(NpyArray::open(folder.path("sd.npy")).unwrap().shape(), [3, 20, 18]);
    }
    folder.fails("denoise stacks/stack.tif -o new.png", 2, &["--output", ".tif", "3 pages"]);
    folder.fails("inpaint apart/0.png --mask masks.tif -o new.png", 1, &["masks.tif", "3 pages"]);
}

#[test]
fn floats_from_0_to_255_are_the_same_picture_as_the_8_bit_file() {
    let (folder, image) = (Folder::new(), waves([24, 20, 1], 256, 0));
    let write = |name: &str, change: fn(f32) -> f32| {
        let values = image.stored_values().into_iter().flat_map(|level| change(level).to_le_bytes());
        folder.write(name, npy("<f4", false, "1, 24, 20", &Vec::from_iter(values)));
    };
    folder.write("levels.png", image.to_png().unwrap());
    write("levels.npy", |level| level);
    let results = |data: &str| {
        folder.ok(&format!("fit {data} -o model --patch 3 {SMALL}"));
        folder.ok(&format!("transform model {data} -o features.npy"));
        folder.ok(&format!("denoise {data} --sigma 20 -o clean.png"));
        (["model", "features.npy"].map(|name| folder.read(name)), pages(&folder, "clean.png").concat())
    };
    let (floats, levels) = (results("levels.npy"), results("levels.png"));
    assert!(floats.0 == levels.0 && farthest(&floats.1, &levels.1) <= 1.0);

    // Any other range is the image's own, and the result is scaled back.
    write("unit.npy", |level| (level - 25.0) / 205.0);
    write("far.npy", |level| (level - 25.0) / 205.0 * 5000.0 - 2000.0);
    let denoised = |data: &str, sigma: f64| {
        folder.ok(&format!("denoise {data} --sigma {sigma} -o clean.npy"));
        values_of(&NpyArray::open(folder.path("clean.npy")).unwrap())
    };
    let (unit, far) = (denoised("unit.npy", 0.1), denoised("far.npy", 500.0));
    assert!(unit.iter().zip(far).all(|(unit, far)| ((far + 2000.0) / 5000.0 - unit).abs() < 1e-3));
}

#[test]
fn a_mask_of_zeros_and_ones_is_filled() {
    let (folder, is_marked) = (Folder::new(), |at: usize| at % 18 == 9);
    let scratched =
        ramp(1).into_iter().enumerate().map(|(at, level)| if is_marked(at) { 255 } else { level as u8 });
    let image = Image::from_pixels("x", [20, 18, 1], Pixels::Eight(scratched.collect())).unwrap();
    folder.write("in.png", image.to_png().unwrap());
    folder.write("ones.png", mask(1, is_marked).to_png().unwrap());
    folder.write(
        "ones.npy",
        npy("|b1", false, "20, 18", &Vec::from_iter((0..360).map(|at| u8::from(is_marked(at))))),
    );
    for name in ["ones.png", "ones.npy"] {
        folder.ok(&format!("inpaint in.png --mask {name} -o out.png"));
        assert!(farthest(&pages(&folder, "out.png")[0], &ramp(1)) <= 2.0, "{name}");
    }
    folder.write("blank.png", mask(0, is_marked).to_png().unwrap());
    assert_has(&folder.ok("inpaint in.png --mask blank.png -o out.png").stderr, &["nothing is filled"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_convolutional_model_scores_more_pictures_than_fit_in_memory() {
    let folder = Folder::new().after("ulimit -v 150000");
    // As floats, each takes 1 MB, and a model of floats is given floats.
    let values =
        Vec::from_iter(waves([16, 16, 1], 256, 0).stored_values().into_iter().flat_map(f32::to_le_bytes));
    folder.write("small.npy", npy("<f4", false, "1, 16, 16", &values));
    folder.ok("fit small.npy -o model --kind conv-ssrbm --kernel 4 --stride 4 --n-components 1 --updates 1 --threads 1");
    let picture = waves([512, 512, 1], 256, 0).to_png().unwrap();
    (0..160).for_each(|index| drop(folder.write(&format!("large/{index}.png"), &picture)));
    assert_eq!(folder.ok("score model large --threads 1").stdout.lines().count(), 161);
}
