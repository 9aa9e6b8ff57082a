//! A chart of lines and dots, with its axes and legend.

use std::fmt;

use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::Scale;
use super::figure::{Area, Drawn, Figure, LINE_HEIGHT, Point, fine, text_style};

const GRID: RGBColor = RGBColor(229, 229, 229);
/// Room for one letter.
const LETTER_WIDTH: f64 = 7.0;
/// The length of a series' sample in the legend.
const KEY: f64 = 18.0;

#[derive(Clone, Copy)]
pub struct Colour(pub [u8; 3]);

/// From Okabe and Ito's colours, which most colour-blind readers can tell apart.
pub const PALETTE: [Colour; 4] =
    [Colour([0, 114, 178]), Colour([213, 94, 0]), Colour([0, 158, 115]), Colour([204, 121, 167])];

impl fmt::Display for Colour {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(out, "#{red:02x}{green:02x}{blue:02x}")
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Line,
    /// A line with a dot at each point.
    Marked,
    Dashed,
    /// A cloud of faint dots.
    Cloud,
}

pub struct Series<'a> {
    /// Empty to stay out of the legend.
    pub name: &'a str,
    pub colour: Colour,
    pub style: Style,
    pub points: Vec<Point>,
}

pub struct Chart<'a> {
    /// What the vertical axis shows; it stands above the chart.
    pub title: &'a str,
    pub x_label: &'a str,
    pub x_scale: Scale,
    pub y_scale: Scale,
    pub series: Vec<Series<'a>>,
}

impl<'a> Chart<'a> {
    pub fn new(title: &'a str, x_label: &'a str) -> Self {
        Self { title, x_label, x_scale: Scale::Linear, y_scale: Scale::Linear, series: Vec::new() }
    }

    pub fn to_svg(self, size: Point) -> String {
        let description = match self.title {
            "" => self.x_label.to_owned(),
            title => format!("{title} against {}", self.x_label),
        };
        Figure { charts: vec![self], size, caption: "" }.to_svg(&description)
    }

    pub(super) fn draw(&self, area: &Area<'_>, [width, height]: Point) -> Drawn {
        let place = |&[x, y]: &Point| self.x_scale.place(x).zip(self.y_scale.place(y));
        let placed = Vec::from_iter(
            self.series.iter().map(|series| Vec::from_iter(series.points.iter().filter_map(place))),
        );
        let across = self.x_scale.range_around(placed.iter().flatten().map(|point| point.0));
        let up = self.y_scale.range_around(placed.iter().flatten().map(|point| point.1));
        let mut top = LINE_HEIGHT / 2.0;
        if !self.title.is_empty() {
            area.draw_text(
                &shorten(self.title, width),
                &text_style(HPos::Left),
                (fine(6.0), fine(top + 2.0)),
            )?;
            top += LINE_HEIGHT;
        }
        top = self.draw_legend(area, [10.0, top + 2.0], width - 16.0)?;

        let widest = |scale: Scale, range: &std::ops::Range<f64>, ticks: usize| {
            let labels = RangedCoordf64::from(range.clone()).key_points(ticks).into_iter();
            LETTER_WIDTH * labels.map(|place| scale.label(place).len()).max().unwrap_or(0) as f64
        };
        let y_ticks = self.y_scale.ticks(&up, (height - top - 2.4 * LINE_HEIGHT) / 26.0);
        let left = 16.0 + widest(self.y_scale, &up, y_ticks);
        let x_ticks =
            self.x_scale.ticks(&across, (width - left) / (widest(self.x_scale, &across, 5) + 14.0).max(36.0));
        let mut plot = ChartBuilder::on(area)
            .margin_top(fine(top))
            .margin_right(fine(16.0))
            .x_label_area_size(fine(2.2 * LINE_HEIGHT))
            .y_label_area_size(fine(left))
            .build_cartesian_2d(across, up)?;
        plot.configure_mesh()
            .max_light_lines(0)
            .light_line_style(TRANSPARENT)
            .bold_line_style(GRID.stroke_width(fine(1.0) as u32))
            .axis_style(TRANSPARENT)
            .set_all_tick_mark_size(fine(3.0))
            .x_labels(x_ticks)
            .y_labels(y_ticks)
            .x_label_formatter(&|&place| self.x_scale.label(place))
            .y_label_formatter(&|&place| self.y_scale.label(place))
            .x_desc(shorten(self.x_label, width - left))
            .label_style(text_style(HPos::Left))
            .draw()?;
        let corner = area.get_base_pixel();
        self.series.iter().zip(placed).try_for_each(|(series, points)| {
            series.trace(
                area,
                points
                    .iter()
                    .map(|point| plot.backend_coord(point))
                    .map(|(x, y)| (x - corner.0, y - corner.1))
                    .collect(),
            )
        })
    }

    /// In rows above the plot, where it hides no data. Gives the height below it.
    fn draw_legend(&self, area: &Area<'_>, [left, mut y]: Point, width: f64) -> Drawn<f64> {
        let mut x = left;
        for series in self.series.iter().filter(|series| !series.name.is_empty()) {
            let room = KEY + 24.0 + LETTER_WIDTH * series.name.chars().count() as f64;
            if x + room > left + width {
                (x, y) = (left, y + LINE_HEIGHT);
            }
            series.trace(area, vec![(fine(x), fine(y)), (fine(x + KEY), fine(y))])?;
            area.draw_text(
                &shorten(series.name, width),
                &text_style(HPos::Left),
                (fine(x + KEY + 6.0), fine(y)),
            )?;
            x += room;
        }
        Ok(if x > left { y + LINE_HEIGHT } else { y })
    }
}

impl Series<'_> {
    fn trace(&self, area: &Area<'_>, points: Vec<(i32, i32)>) -> Drawn {
        let Colour([red, green, blue]) = self.colour;
        let colour = RGBColor(red, green, blue);
        let pen = colour.stroke_width(fine(1.6) as u32);
        let dots = |radius: f64, opacity: f64| {
            points.iter().try_for_each(|&point| {
                area.draw(&Circle::new(point, fine(radius), colour.mix(opacity).filled()))
            })
        };
        match self.style {
            Style::Line => area.draw(&PathElement::new(points.clone(), pen)),
            Style::Marked => area.draw(&PathElement::new(points.clone(), pen)).and_then(|()| dots(2.6, 1.0)),
            Style::Dashed => area.draw(&DashedPathElement::new(points.clone(), fine(4.0), fine(5.0), pen)),
            Style::Cloud => dots(1.7, 0.4),
        }
    }
}

fn shorten(text: &str, width: f64) -> String {
    let (room, text) = ((width / LETTER_WIDTH) as usize, text.replace(char::is_control, " "));
    if text.chars().count() <= room {
        text
    } else {
        text.chars().take(room.saturating_sub(1)).chain(['…']).collect()
    }
}
