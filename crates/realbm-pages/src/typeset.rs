//! TeX between dollar signs, turned into MathML, so that the page needs no typesetter.

use pulldown_latex::config::DisplayMode;
use pulldown_latex::{Parser, RenderConfig, Storage, push_mathml};

/// `\Mean{…}` and the like colour a symbol as the pictures do. Each colour is a placeholder for a CSS class.
const MEANINGS: [(&str, &str, &str); 4] = [
    ("Mean", "blue", "0 0 255"),
    ("Cov", "lime", "0 255 0"),
    ("Cond", "red", "255 0 0"),
    ("Marg", "magenta", "255 0 255"),
];
const SHORTHAND: &str = r"\def\v#1{\boldsymbol{#1}}\def\half{\tfrac{1}{2}}";

/// `html` with each `$…$` set as a formula, and each `$$…$$` as one in display style.
pub fn typeset(html: &str) -> String {
    let mut out = String::new();
    let mut rest = html;
    while let Some(start) = rest.find('$') {
        let fence = if rest[start..].starts_with("$$") { "$$" } else { "$" };
        let Some((tex, after)) = rest[start + fence.len()..].split_once(fence) else { break };
        out.push_str(&rest[..start]);
        out.push_str(&formula(tex, fence == "$$"));
        rest = after;
    }
    out + rest
}

fn formula(tex: &str, display: bool) -> String {
    let colours = MEANINGS.map(|(name, colour, _)| format!(r"\def\{name}#1{{\textcolor{{{colour}}}{{#1}}}}"));
    let source = format!("{SHORTHAND}{}{tex}", colours.concat());
    let display_mode = if display { DisplayMode::Block } else { DisplayMode::Inline };
    let config = RenderConfig { display_mode, ..RenderConfig::default() };
    let mut mathml = String::new();
    // A mistake in the TeX is set as <merror>, which the tests look for; writing to a string cannot fail.
    let _ = push_mathml(&mut mathml, Parser::new(&source, &Storage::new()), config);
    MEANINGS.iter().fold(mathml, |mathml, (name, _, rgb)| {
        mathml
            .replace(&format!(r#"style="color: rgb({rgb})""#), &format!(r#"class="{}""#, name.to_lowercase()))
    })
}
