//! The page's files, carried in the binary, and the pages that are put together from them.

use super::typeset::typeset;

macro_rules! files {
    ($($name:literal),+ $(,)?) => {
        &[$(($name, include_bytes!(concat!("../../lesson/page/", $name)) as &[u8])),+]
    };
}

const FILES: &[(&str, &[u8])] = files![
    "cost/figure.html",
    "cost/figure.js",
    "cost/main.js",
    "cost/measure.js",
    "cost/series.js",
    "cost/text.html",
    "covariance/chains.js",
    "covariance/figure.html",
    "covariance/figure.js",
    "covariance/main.js",
    "covariance/tails.html",
    "covariance/tails.js",
    "covariance/text.html",
    "fonts/OFL.txt",
    "fonts/stix-two-math.woff2",
    "grbm/figure.html",
    "grbm/figure.js",
    "grbm/main.js",
    "grbm/text.html",
    "home/main.js",
    "home/text.html",
    "icon.svg",
    "lib/api.js",
    "lib/bars.js",
    "lib/chart.js",
    "lib/contours.js",
    "lib/controls.js",
    "lib/dom.js",
    "lib/format.js",
    "lib/plane.js",
    "lib/player.js",
    "lib/scale.js",
    "lib/settings.js",
    "lib/shell.js",
    "lib/theme.js",
    "playground/main.js",
    "playground/panel.js",
    "playground/patches.js",
    "playground/points.js",
    "playground/spray.js",
    "playground/text.html",
    "playground/training.js",
    "quiz/answers.js",
    "quiz/main.js",
    "quiz/mastery.js",
    "quiz/text.html",
    "shell.html",
    "spike-slab/bowl.js",
    "spike-slab/figure.html",
    "spike-slab/figure.js",
    "spike-slab/main.js",
    "spike-slab/slabs.js",
    "spike-slab/text.html",
    "styles/charts.css",
    "styles/controls.css",
    "styles/layout.css",
    "styles/parts.css",
    "styles/theme.css",
];

/// Each page's address, the folder of its text and script, and its title.
const PAGES: [(&str, &str, &str); 7] = [
    ("/", "home", "Boltzmann machines for real-valued data"),
    ("/grbm", "grbm", "The Gaussian-Bernoulli RBM"),
    ("/covariance", "covariance", "The mcRBM and the mPoT"),
    ("/spike-slab", "spike-slab", "Spike and slab"),
    ("/cost", "cost", "The cost of covariance"),
    ("/playground", "playground", "Playground"),
    ("/quiz", "quiz", "Check yourself"),
];

/// The content type and the bytes at `path`.
pub fn find(path: &str) -> Option<(&'static str, Vec<u8>)> {
    if let Some((_, folder, title)) = PAGES.iter().find(|page| page.0 == path) {
        let shell = text("shell.html")?.replace("{{title}}", title).replace("{{folder}}", folder);
        return Some(("text/html; charset=utf-8", typeset(&with_includes(&shell)?).into_bytes()));
    }
    let content_type = match path.rsplit_once('.')?.1 {
        "js" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "txt" => "text/plain; charset=utf-8",
        "svg" => "image/svg+xml",
        "woff2" => "font/woff2",
        _ => return None,
    };
    Some((content_type, bytes(path.strip_prefix('/')?)?.to_vec()))
}

/// `html` with each `<!--include FILE-->` replaced by that file, so that the quiz can reuse a part's figure.
fn with_includes(html: &str) -> Option<String> {
    let Some((before, rest)) = html.split_once("<!--include ") else { return Some(html.to_owned()) };
    let (name, after) = rest.split_once("-->")?;
    Some([before, &with_includes(text(name)?)?, &with_includes(after)?].concat())
}

fn text(name: &str) -> Option<&'static str> {
    str::from_utf8(bytes(name)?).ok()
}

fn bytes(name: &str) -> Option<&'static [u8]> {
    FILES.iter().find(|file| file.0 == name).map(|file| file.1)
}
