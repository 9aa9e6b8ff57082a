//! Pieces of a page. Every argument called `text` is escaped; `body` is markup.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use realbm::Result;
use realbm::data::Image;

use crate::picture::escape;

/// A page that needs no other file.
pub fn document(title: &str, body: &str) -> String {
    let (title, style) = (escape(title), include_str!("style.css"));
    format!(
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"><link rel=\"icon\" href=\"data:,\">\
         <title>{title}</title><style>{style}</style></head>\n<body><main><h1>{title}</h1>\n{body}</main></body></html>\n"
    )
}

pub fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>\n", escape(text))
}

pub fn paragraph(text: &str) -> String {
    element("p", text)
}

pub fn section(heading: &str, text: &str, body: &str) -> String {
    format!("<section>{}{}{body}</section>\n", element("h2", heading), paragraph(text))
}

/// `class` is one of the style sheet's.
pub fn group(class: &str, body: &str) -> String {
    format!("<div class=\"{class}\">{body}</div>\n")
}

pub fn figure(image: &Image, text: &str) -> Result<String> {
    let (data, caption) = (BASE64_STANDARD.encode(image.to_png()?), escape(text));
    Ok(format!(
        "<figure><figcaption>{caption}</figcaption><img alt=\"{caption}\" src=\"data:image/png;base64,{data}\"></figure>\n"
    ))
}

pub fn table(headings: &[impl AsRef<str>], rows: impl Iterator<Item = Vec<String>>) -> String {
    let head: String = headings.iter().map(|heading| element("th", heading.as_ref())).collect();
    let row = |cells: Vec<String>| {
        format!("<tr>{}</tr>", cells.iter().map(|cell| element("td", cell)).collect::<String>())
    };
    group("scroll", &format!("<table><tr>{head}</tr>{}</table>", rows.map(row).collect::<String>()))
}
