//! Imports point one way.

use std::path::{Path, PathBuf};

/// Each folder of `src` imports only from itself and those before it.
const LAYERS: [&str; 9] = ["base", "kernels", "data", "io", "energy", "infer", "fitted", "train", "tasks"];

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

/// What a file names at the crate's root, outside comments. `depth` is how many `super`s lead there.
fn roots_named(text: &str, depth: usize) -> Vec<String> {
    let (mut found, mut depth) = (Vec::new(), depth);
    for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
        depth += usize::from(line.ends_with("mod tests {"));
        for prefix in ["crate::".to_owned(), "super::".repeat(depth)] {
            // A macro's `$crate::` is its caller's import.
            for (at, _) in line.match_indices(&prefix).filter(|(at, _)| !line[..*at].ends_with('$')) {
                let rest = &line[at + prefix.len()..];
                found.push(rest.chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect());
            }
        }
    }
    found
}

#[test]
fn the_scan_sees_every_way_to_the_root() {
    let text =
        "use crate::train::Run;\n/// crate::docs\nuse crate::{Model};\nlet a = super::super::io::read();";
    assert_eq!(roots_named(text, 2), ["train", "", "io"]);
}

#[test]
fn each_folder_imports_only_from_those_before_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut wrong = Vec::new();
    for path in sources(&root).into_iter().filter(|path| !path.ends_with("src/lib.rs")) {
        let within = path.strip_prefix(&root).unwrap();
        let own = LAYERS.iter().position(|layer| within.starts_with(layer));
        let own = own.unwrap_or_else(|| panic!("{} is in no layer", within.display()));
        let depth = within.components().count() - usize::from(within.ends_with("mod.rs"));
        let text = std::fs::read_to_string(&path).unwrap();
        // `base` hands on the `message!` macro, which lives at the root.
        let is_allowed = |name: &str| LAYERS[..=own].contains(&name) || (own, name) == (0, "message");
        let strays = roots_named(&text, depth).into_iter().filter(|name| !is_allowed(name));
        wrong.extend(strays.map(|name| format!("{} imports crate::{name}", within.display())));
        if text.contains("rayon::") && !within.starts_with("kernels/parallel") {
            wrong.push(format!("{} goes around kernels::parallel", within.display()));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
