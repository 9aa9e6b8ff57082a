//! Images, and their patches.

use std::collections::{HashMap, HashSet};

use realbm::data::{Image, Patches, Placement, Rows};

use crate::support::{Folder, SMALL, assert_has, fixture, values_of, waves};

#[test]
fn saving_keeps_depth_and_colour() {
    let folder = Folder::new();
    for (channels, levels) in [(1, 256), (3, 256), (1, 65536), (3, 65536)] {
        let image = waves([9, 14, channels], levels, 0);
        for name in ["x.png", "x.tif"] {
            image.save(folder.path(name)).unwrap();
            let back = Image::open(folder.path(name)).unwrap();
            assert_eq!(
                (back.shape(), back.levels(), back.values()),
                (image.shape(), Some(levels), image.values())
            );
        }
    }
}

#[test]
fn saving_keeps_the_alpha() {
    for (name, levels) in [("faded.png", 256), ("faded16.png", 65536)] {
        let image = Image::from_bytes("x", &fixture(name)).unwrap();
        assert_eq!(image.values(), [10.5 / levels as f32, 20.5 / levels as f32]);
        assert_eq!(Image::from_bytes("x", &image.to_png().unwrap()).unwrap(), image);
        assert_ne!(Image::from_values("x", image.shape(), Some(levels), &image.values()).unwrap(), image);
    }
}

#[test]
fn values_off_the_scale_are_clipped() {
    let image = Image::from_values("x", [1, 2, 1], Some(256), &[-0.2, 1.3]).unwrap();
    assert_eq!(image.values(), [0.5 / 256.0, 255.5 / 256.0]);
}

#[test]
fn an_image_is_turned_as_its_exif_says() {
    let image = Image::from_bytes("x", &fixture("turned.png")).unwrap();
    let levels: Vec<u8> = image.values().iter().map(|value| (value * 256.0) as u8).collect();
    assert_eq!((image.shape(), levels), ([3, 2, 1], vec![4, 1, 5, 2, 6, 3]));
}

#[test]
fn a_cut_off_image_is_refused() {
    let folder = Folder::new();
    for name in ["x.png", "x.jpg", "x.tif"] {
        waves([64, 64, 3], 256, 0).save(folder.path(name)).unwrap();
        let bytes = folder.read(name);
        assert_eq!(Image::from_bytes(name, &bytes).unwrap().shape(), [64, 64, 3]);
        assert_has(&Image::from_bytes(name, &bytes[..bytes.len() * 3 / 4]).unwrap_err().to_string(), &[name]);
    }
}

#[test]
fn a_patch_is_its_pixels_plus_even_noise() {
    let image = waves([42, 70, 3], 256, 0);
    let grid = |seed| Patches::new(vec![image.clone()], 4, true, Placement::Grid, seed).unwrap();
    let (patches, pixels) = (grid(0), image.values());
    assert_eq!((patches.len(), patches.width()), (10 * 17, 48));
    let offset = |(at, value): (usize, f64)| {
        let (row, entry) = (at / 48, at % 48);
        let (y, x) = (row / 17 * 4 + entry / 12, row % 17 * 4 + entry / 3 % 4);
        256.0 * (value - f64::from(pixels[(y * 70 + x) * 3 + entry % 3]))
    };
    let noise: Vec<f64> = values_of(&patches).into_iter().enumerate().map(offset).collect();
    assert!(noise.iter().all(|noise| noise.abs() < 0.5));
    let count = noise.len() as f64;
    // The mean, variance and lag-one product of uniform noise, within four standard errors.
    let near = |sum: f64, mean: f64, variance: f64| {
        assert!((sum / count - mean).abs() < 4.0 * (variance / count).sqrt())
    };
    near(noise.iter().sum(), 0.0, 1.0 / 12.0);
    near(noise.iter().map(|noise| noise * noise).sum(), 1.0 / 12.0, 1.0 / 180.0);
    near(noise.windows(2).map(|pair| pair[0] * pair[1]).sum(), 0.0, 1.0 / 144.0);
    assert_eq!(values_of(&grid(0)), values_of(&patches));
    assert_ne!(values_of(&grid(1)), values_of(&patches));
}

#[test]
fn patches_of_different_groups_share_no_pixel() {
    let patches =
        Patches::new(vec![waves([90, 130, 1], 256, 0)], 4, false, Placement::Everywhere, 0).unwrap();
    let mut owners = HashMap::new();
    for row in 0..patches.len() {
        let ((_, x, y), group) = (patches.position(row), patches.group(row).unwrap());
        for pixel in (0..16).map(|at| (x + at % 4, y + at / 4)) {
            assert_eq!(*owners.entry(pixel).or_insert(group), group);
        }
    }
    assert_eq!(owners.len(), 90 * 130);
    assert!(owners.values().collect::<HashSet<_>>().len() >= 40);
}

#[test]
fn many_images_give_every_position_and_are_held_out_whole() {
    let images = (0..70).map(|index| waves([30, 40, 1], 256, index % 69)).collect();
    let patches = Patches::new(images, 4, false, Placement::Everywhere, 0).unwrap();
    assert_eq!(patches.len(), 70 * 27 * 37);
    // The last image is a copy of the first.
    assert_eq!((0..patches.len()).map(|row| patches.group(row)).collect::<HashSet<_>>().len(), 69);
}

#[test]
fn a_patch_model_holds_no_patch_and_shows_real_ones_only_when_given_them() {
    let folder = Folder::new();
    waves([40, 40, 1], 256, 0).save(folder.path("x.png")).unwrap();
    folder.ok(&format!("fit x.png --patch 4 -o model {SMALL}"));
    let file = folder.read("model");
    let header =
        String::from_utf8_lossy(&file[8..][..u64::from_le_bytes(file[..8].try_into().unwrap()) as usize]);
    assert!(header.contains("data.samples") && !header.contains("data.examples"), "{header}");
    assert!(!folder.ok("report model").stdout.contains("Real patches"));
    assert_has(&folder.ok("report model x.png").stdout, &["Real patches"]);
}
