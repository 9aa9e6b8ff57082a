//! Lines, dots and text on white, and their SVG.

use std::fmt::{self, Write};

/// x to the right and y down, in CSS pixels.
pub type Point = [f64; 2];

#[derive(Clone, Copy)]
pub struct Colour(pub [u8; 3]);

/// From Okabe and Ito's colours, which most colour-blind readers can tell apart.
pub const PALETTE: [Colour; 4] =
    [Colour([0, 114, 178]), Colour([213, 94, 0]), Colour([0, 158, 115]), Colour([204, 121, 167])];
pub const INK: Colour = Colour([51, 51, 51]);
/// Room for one letter, in both back ends.
pub const LETTER_WIDTH: f64 = 6.5;
pub const DASH: f64 = 5.0;

pub(super) enum Shape {
    Line {
        points: Vec<Point>,
        colour: Colour,
        width: f64,
        dashed: bool,
    },
    Dots {
        points: Vec<Point>,
        colour: Colour,
        radius: f64,
        opacity: f64,
    },
    /// `at` is level with the text's middle, and `anchor` of the way along it.
    Text {
        at: Point,
        anchor: f64,
        text: String,
    },
}

pub struct Drawing {
    pub(super) size: Point,
    pub(super) shapes: Vec<Shape>,
}

impl Drawing {
    pub fn new(size: Point) -> Self {
        Self { size, shapes: Vec::new() }
    }

    /// `anchor` is 0 for text that starts at `at`, 0.5 for text centred there, and 1 for text that ends there.
    pub fn text(&mut self, at: Point, anchor: f64, text: &str) {
        self.shapes.push(Shape::Text { at, anchor, text: text.to_owned() });
    }

    /// `description` is for screen readers.
    pub fn to_svg(&self, description: &str) -> String {
        let mut svg = String::new();
        self.write_svg(&mut svg, description).expect("a string takes any text");
        svg
    }

    fn write_svg(&self, out: &mut String, description: &str) -> fmt::Result {
        let ([width, height], description) = (self.size, escape(description));
        writeln!(
            out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" width=\"{width}\" height=\"{height}\" \
             role=\"img\" aria-label=\"{description}\" font-family=\"sans-serif\" font-size=\"12\" fill=\"{INK}\" \
             stroke-linecap=\"round\" stroke-linejoin=\"round\"><rect width=\"100%\" height=\"100%\" fill=\"white\"/>"
        )?;
        for shape in &self.shapes {
            match shape {
                Shape::Line { points, colour, width, dashed } => {
                    let path: Vec<String> = points.iter().map(|[x, y]| format!("{x:.1},{y:.1}")).collect();
                    let (path, dashes) = (
                        path.join(" "),
                        if *dashed { format!(" stroke-dasharray=\"{DASH}\"") } else { String::new() },
                    );
                    writeln!(
                        out,
                        "<polyline points=\"{path}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"{width}\"{dashes}/>"
                    )?;
                }
                Shape::Dots { points, colour, radius, opacity } => {
                    write!(out, "<g fill=\"{colour}\" fill-opacity=\"{opacity}\">")?;
                    points.iter().try_for_each(|[x, y]| {
                        write!(out, "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius}\"/>")
                    })?;
                    writeln!(out, "</g>")?;
                }
                Shape::Text { at: [x, y], anchor, text } => {
                    let anchor = ["start", "middle", "end"][(2.0 * anchor) as usize];
                    writeln!(
                        out,
                        "<text x=\"{x:.1}\" y=\"{:.1}\" text-anchor=\"{anchor}\">{}</text>",
                        y + 4.0,
                        escape(text)
                    )?;
                }
            }
        }
        writeln!(out, "</svg>")
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(out, "#{red:02x}{green:02x}{blue:02x}")
    }
}

/// Text that stays text in HTML and SVG, between tags or in a quoted attribute.
pub fn escape(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.replace('"', "&quot;").replace(char::is_control, " ")
}
