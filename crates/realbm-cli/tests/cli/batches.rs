//! Restoring folders and large stacks.

use realbm::data::{Image, Pixels};
use realbm::{Pages, TiffStack};

use crate::support::{Folder, assert_has, waves};

fn with_pictures() -> Folder {
    let folder = Folder::new();
    folder.write("in/a.png", waves([24, 30, 3], 256, 0).to_png().unwrap());
    folder.write("in/deep/b.TIF", waves([24, 30, 1], 65536, 1).to_tiff().unwrap());
    folder.write("in/notes.txt", "not a picture");
    folder
}

#[test]
fn a_folder_gives_what_each_of_its_files_would() {
    let folder = with_pictures();
    for (name, column) in [("masks/a.png", 3), ("masks/deep/b.png", 9)] {
        let levels = Pixels::Eight((0..720).map(|at| 255 * u8::from(at % 30 == column)).collect());
        folder.write(name, Image::from_pixels("mask", [24, 30, 1], levels).unwrap().to_png().unwrap());
    }
    for (whole, one) in [
        ("denoise --strength 2", "denoise --strength 2"),
        ("inpaint --mask masks", "inpaint --mask masks/deep/b.png"),
        ("inpaint --mask masks/a.png", "inpaint --mask masks/a.png"),
    ] {
        assert_has(
            &folder.ok(&format!("{whole} in -o out --uncertainty sd")).stderr,
            &["2 of 2 files", "notes.txt"],
        );
        folder.ok(&format!("{one} in/deep/b.TIF -o b.tif --uncertainty b.npy"));
        assert!(folder.read("out/deep/b.TIF") == folder.read("b.tif"), "{whole}");
        assert!(
            folder.read("sd/deep/b.TIF.npy") == folder.read("b.npy") && folder.path("out/a.png").is_file()
        );
    }
    assert_has(
        &folder.ok("denoise in -o learned --learn").stderr,
        &["faintest", "strongest", "standard deviation"],
    );
    folder.ok("denoise in -o plain");
    assert!(folder.read("learned/a.png") != folder.read("plain/a.png"));
}

#[test]
fn a_folder_is_never_written_over_and_a_bad_file_stops_no_other() {
    let folder = with_pictures();
    folder.write("in/in/a.png", folder.read("in/a.png"));
    folder.write("masks/a.png", folder.read("in/a.png"));
    for output in ["in", "in/clean", "./in/deep/..", "."] {
        folder.fails(&format!("denoise in -o {output}"), 2, &["--output", "an input"]);
    }
    folder.fails("denoise in -o out.png", 2, &["--output", "a folder"]);
    folder.fails("inpaint in --mask masks -o out", 1, &["masks", "no mask for", "b.TIF"]);
    folder.write("in/broken.png", &folder.read("in/a.png")[..200]);
    let run = folder.run_with("denoise in -o out", b"");
    assert_has(&run.stderr, &["broken.png", "1 of the 4 files"]);
    assert!(
        run.status == Some(1)
            && folder.path("out/deep/b.TIF").is_file()
            && !folder.path("out/broken.png").exists()
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_stack_that_is_larger_than_memory_is_restored() {
    let folder = Folder::new().after("ulimit -v 150000");
    let page =
        Image::from_values("page", [512, 512, 1], None, &waves([512, 512, 1], 256, 0).values()).unwrap();
    let mut stack =
        TiffStack::new(std::fs::File::create(folder.path("stack.tif")).unwrap(), &page, 160).unwrap();
    (0..160).for_each(|_| stack.add(&page).unwrap());
    // With no noise to remove, the pages only pass through.
    folder.ok("denoise stack.tif --sigma 0 -o out.tif --threads 1");
    let pages = Pages::open(folder.path("out.tif")).unwrap();
    assert_eq!(pages.filter(|found| found.as_ref().unwrap().values() == page.values()).count(), 160);
}
