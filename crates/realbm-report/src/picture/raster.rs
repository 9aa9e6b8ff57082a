//! A drawing as pixels.

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};
use realbm::Result;
use realbm::data::Image;

use super::drawing::{Colour, DASH, Drawing, INK, Point, Shape};

/// Image pixels to a CSS pixel. The font is drawn for this scale.
const SCALE: f64 = 2.0;
const FONT: (FontWeight, RasterHeight) = (FontWeight::Regular, RasterHeight::Size24);

struct Canvas {
    width: usize,
    height: usize,
    pixels: Vec<[f32; 3]>,
}

impl Drawing {
    pub fn to_image(&self) -> Result<Image> {
        let [width, height] = self.size.map(|length| (length * SCALE) as usize);
        let mut canvas = Canvas { width, height, pixels: vec![[1.0; 3]; width * height] };
        for shape in &self.shapes {
            match *shape {
                Shape::Line { ref points, colour, width, dashed } => {
                    for ends in points.windows(2) {
                        canvas.stroke([ends[0], ends[1]], width / 2.0, dashed, colour, 1.0);
                    }
                }
                Shape::Dots { ref points, colour, radius, opacity } => {
                    points
                        .iter()
                        .for_each(|&point| canvas.stroke([point; 2], radius, false, colour, opacity));
                }
                Shape::Text { at, anchor, ref text } => canvas.write(at, anchor, text),
            }
        }
        Image::from_values("the plot", [height, width, 3], Some(256), canvas.pixels.as_flattened())
    }
}

impl Canvas {
    /// Paint every pixel within `radius` of the segment between `ends`, with soft edges.
    fn stroke(&mut self, ends: [Point; 2], radius: f64, dashed: bool, colour: Colour, opacity: f64) {
        let ([[x0, y0], [x1, y1]], reach) = (ends.map(|end| end.map(|at| at * SCALE)), radius * SCALE + 0.5);
        let (dx, dy) = (x1 - x0, y1 - y0);
        let length = dx.hypot(dy).max(f64::EPSILON);
        let span = |from: f64, to: f64| (from.min(to) - reach) as usize..=(from.max(to) + reach) as usize;
        for row in span(y0, y1) {
            for column in span(x0, x1) {
                let (x, y) = (column as f64 + 0.5 - x0, row as f64 + 0.5 - y0);
                let along = ((x * dx + y * dy) / length).clamp(0.0, length);
                let distance = (x - along * dx / length).hypot(y - along * dy / length);
                if !dashed || (along / (DASH * SCALE)) % 2.0 < 1.0 {
                    self.blend(column, row, colour, opacity * (reach - distance).clamp(0.0, 1.0));
                }
            }
        }
    }

    fn write(&mut self, [x, y]: Point, anchor: f64, text: &str) {
        let advance = get_raster_width(FONT.0, FONT.1);
        let left = (x * SCALE - anchor * (advance * text.chars().count()) as f64) as usize;
        let top = (y * SCALE - FONT.1.val() as f64 / 2.0) as usize;
        for (index, letter) in text.chars().enumerate() {
            let Some(glyph) = get_raster(letter, FONT.0, FONT.1) else { continue };
            for (row, line) in glyph.rows().enumerate() {
                for (column, &cover) in line.iter().enumerate() {
                    self.blend(left + index * advance + column, top + row, INK, f64::from(cover) / 255.0);
                }
            }
        }
    }

    fn blend(&mut self, column: usize, row: usize, Colour(colour): Colour, cover: f64) {
        if column < self.width && row < self.height {
            for (value, level) in self.pixels[row * self.width + column].iter_mut().zip(colour) {
                *value += (f32::from(level) / 255.0 - *value) * cover as f32;
            }
        }
    }
}
