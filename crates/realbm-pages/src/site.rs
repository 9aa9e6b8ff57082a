//! The page's files, carried in the binary, and the pages that are put together from them.

use super::typeset::typeset;

macro_rules! files {
    ($($name:literal),+ $(,)?) => {
        &[$(($name, include_bytes!(concat!("../page/", $name)) as &[u8])),+]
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
    "lib/examples.js",
    "lib/format.js",
    "lib/in-browser.js",
    "lib/plane.js",
    "lib/player.js",
    "lib/scale.js",
    "lib/settings.js",
    "lib/shell.js",
    "lib/states.js",
    "lib/theme.js",
    "lib/worker.js",
    "missing/main.js",
    "missing/text.html",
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
    "quiz/transfer.js",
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

/// Each page's folder, which has its text and script and is its address, and its title.
const PAGES: [(&str, &str); 7] = [
    ("home", "Boltzmann machines for real-valued data"),
    ("grbm", "The Gaussian-Bernoulli RBM"),
    ("covariance", "The mcRBM and the mPoT"),
    ("spike-slab", "Spike and slab"),
    ("cost", "The cost of covariance"),
    ("playground", "Playground"),
    ("quiz", "Check yourself"),
];
const HTML: &str = "text/html; charset=utf-8";

/// Where a page's numbers come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    /// `realbm explore`, at the root of its address.
    Server,
    /// WebAssembly, under any path.
    Browser,
}

impl Host {
    fn page(self, (folder, title): (&str, &str)) -> Vec<u8> {
        let (name, root, slash) = match self {
            Self::Server => ("server", "/", ""),
            Self::Browser => ("browser", if folder == "home" { "./" } else { "../" }, "/"),
        };
        let shell = text("shell.html").map(|shell| shell.replace("{{folder}}", folder));
        let whole = shell.and_then(|shell| with_includes(&shell)).expect("every included file is listed");
        let blanks = [("{{title}}", title), ("{{host}}", name), ("{{root}}", root), ("{{/}}", slash)];
        typeset(&blanks.iter().fold(whole, |page, (blank, value)| page.replace(blank, value))).into_bytes()
    }

    /// The content type and the bytes of the page for an address that has none.
    pub fn missing_page(self) -> (&'static str, Vec<u8>) {
        (HTML, self.page(("missing", "No such page")))
    }
}

/// The path and the bytes of every file of the static site but its WebAssembly.
pub fn static_site() -> impl Iterator<Item = (String, Vec<u8>)> {
    let path = |folder: &str| {
        if folder == "home" { "index.html".to_owned() } else { format!("{folder}/index.html") }
    };
    let others = FILES.iter().filter(|(name, _)| !name.ends_with(".html") && !name.starts_with("missing/"));
    let pages = PAGES.into_iter().map(move |page| (path(page.0), Host::Browser.page(page)));
    pages.chain(others.map(|(name, bytes)| ((*name).to_owned(), bytes.to_vec())))
}

/// The content type and the bytes at `path` on the server.
pub fn find(path: &str) -> Option<(&'static str, Vec<u8>)> {
    let folder = path.trim_end_matches("index.html").trim_matches('/');
    let folder = if folder.is_empty() { "home" } else { folder };
    if let Some(page) = PAGES.into_iter().find(|page| page.0.eq_ignore_ascii_case(folder)) {
        return Some((HTML, Host::Server.page(page)));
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
