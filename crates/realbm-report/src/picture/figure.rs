//! Charts side by side on white, as SVG or as pixels.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use realbm::data::{Image, Pixels};
use realbm::{Error, Result};
use resvg::{tiny_skia, usvg};

use super::chart::Chart;

/// Across and down in CSS pixels, or across and up in the data's units.
pub type Point = [f64; 2];
pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Drawn<T = ()> = std::result::Result<T, DrawingAreaErrorKind<std::io::Error>>;

pub(super) const LINE_HEIGHT: f64 = 17.0;
const INK: RGBColor = RGBColor(51, 51, 51);
/// plotters rounds to whole units, so it draws this much larger than the figure is shown.
const FINENESS: f64 = 8.0;
/// Image pixels to a CSS pixel.
const SCALE: f32 = 2.0;

/// A length in CSS pixels, in plotters' units.
pub(super) fn fine(length: f64) -> i32 {
    (length * FINENESS).round() as i32
}

pub(super) fn text_style(anchor: HPos) -> TextStyle<'static> {
    // plotters' size is that of a line.
    ("sans-serif", fine(15.0)).into_font().color(&INK).pos(Pos::new(anchor, VPos::Center))
}

pub struct Figure<'a> {
    pub charts: Vec<Chart<'a>>,
    /// Of each chart.
    pub size: Point,
    /// A line under them, if it is not empty.
    pub caption: &'a str,
}

impl Figure<'_> {
    fn whole_size(&self) -> Point {
        let below = if self.caption.is_empty() { 0.0 } else { 1.5 * LINE_HEIGHT };
        [self.size[0] * self.charts.len() as f64, self.size[1] + below]
    }

    fn draw(&self, svg: &mut String) -> Drawn {
        let [width, height] = self.whole_size().map(fine);
        let whole = SVGBackend::with_string(svg, (width as u32, height as u32)).into_drawing_area();
        whole.fill(&WHITE)?;
        let (above, below) = whole.split_vertically(fine(self.size[1]));
        for (chart, area) in self.charts.iter().zip(above.split_evenly((1, self.charts.len()))) {
            chart.draw(&area, self.size)?;
        }
        if !self.caption.is_empty() {
            below.draw_text(self.caption, &text_style(HPos::Center), (width / 2, fine(0.6 * LINE_HEIGHT)))?;
        }
        whole.present()
    }

    /// `description` is for screen readers.
    pub fn to_svg(&self, description: &str) -> String {
        let (mut svg, [width, height]) = (String::new(), self.whole_size());
        self.draw(&mut svg).expect("a string takes any text");
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {} {}\" width=\"{width}\" height=\"{height}\" \
             role=\"img\" aria-label=\"{}\" stroke-linecap=\"round\" stroke-linejoin=\"round\">{}",
            fine(width),
            fine(height),
            escape(description),
            svg.split_once('>').map_or("", |(_, rest)| rest)
        )
    }

    pub fn to_image(&self) -> Result<Image> {
        let failed = |cause: &dyn std::fmt::Display| Error::System(format!("cannot draw the chart: {cause}"));
        let fonts = usvg::FontdbResolver::new(|| {
            let mut fonts = usvg::fontdb::Database::new();
            fonts.load_font_data(dejavu::sans::regular().to_vec());
            fonts.set_sans_serif_family("DejaVu Sans");
            fonts
        });
        let resolvers = usvg::Resolvers { font: &fonts, ..usvg::Resolvers::default() };
        let tree = usvg::Tree::from_str(&self.to_svg(""), &usvg::Options::default(), &resolvers)
            .map_err(|cause| failed(&cause))?;
        let [width, height] = self.whole_size().map(|length| (length as f32 * SCALE) as u32);
        let mut canvas = tiny_skia::Pixmap::new(width, height).ok_or_else(|| failed(&"it has no size"))?;
        canvas.fill(tiny_skia::Color::WHITE);
        resvg::render(&tree, tiny_skia::Transform::from_scale(SCALE, SCALE), &mut canvas.as_mut());
        let colours = canvas.pixels().iter().flat_map(|pixel| [pixel.red(), pixel.green(), pixel.blue()]);
        Image::from_pixels("the plot", [height as usize, width as usize, 3], Pixels::Eight(colours.collect()))
    }
}

/// Text that stays text in HTML and SVG, between tags or in a quoted attribute.
pub fn escape(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.replace('"', "&quot;").replace(char::is_control, " ")
}

#[cfg(test)]
mod tests {
    use super::super::{PALETTE, Scale, Series, Style};
    use super::*;

    fn chart(title: &str, points: Vec<Point>) -> Chart<'_> {
        Chart {
            series: vec![Series { name: title, colour: PALETTE[0], style: Style::Marked, points }],
            ..Chart::new(title, title)
        }
    }

    #[test]
    fn names_stay_text() {
        let svg = chart("<b>&\u{1}", vec![[0.0, 1.0]]).to_svg([250.0; 2]);
        assert!(svg.contains("&lt;b&gt;&amp;") && !svg.contains("<b>") && !svg.contains('\u{1}'), "{svg}");
    }

    #[test]
    fn any_values_can_be_drawn() {
        let ends = [
            [0.0, 0.0],
            [f64::NAN, 1.0],
            [-1e308, 1e308],
            [-1e299, 1e299],
            [1e15, 1e15 + 1.0],
            [0.0, 1e-300],
            [0.0, 5e-324],
            [1e9, 1e9 + 0.01],
        ];
        for (ends, scale) in ends
            .into_iter()
            .flat_map(|ends| [Scale::Linear, Scale::Log, Scale::Height].map(|scale| (ends, scale)))
        {
            let svg =
                Chart { y_scale: scale, ..chart("a", ends.map(|end| [end; 2]).to_vec()) }.to_svg([250.0; 2]);
            assert!(svg.len() < 20_000 && !svg.contains("NaN"), "{ends:?}");
        }
    }

    #[test]
    fn the_pixels_have_the_line_and_the_text() {
        let figure =
            Figure { charts: vec![chart("title", vec![[0.0; 2], [1.0; 2]])], size: [200.0; 2], caption: "" };
        let values = figure.to_image().unwrap().stored_values();
        let count =
            |colour: [u8; 3]| values.chunks(3).filter(|pixel| **pixel == colour.map(f32::from)).count();
        assert!(count(PALETTE[0].0) > 300 && count([INK.0, INK.1, INK.2]) > 100);
    }
}
