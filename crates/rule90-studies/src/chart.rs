//! Plots of a table. Curves differ in marker or dash as well as in colour, so they read in grey.

use std::sync::Arc;

use kuva::prelude::*;

use crate::estimate::{Estimate, brief};
use crate::table::{Row, Table, distinct};

/// Okabe and Ito's colours, which suit colour-blind readers, with grey for their faint yellow.
const COLORS: [&str; 8] =
    ["#000000", "#e69f00", "#0072b2", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#777777"];
const MARKERS: [MarkerShape; 7] = [
    MarkerShape::Circle,
    MarkerShape::Square,
    MarkerShape::Triangle,
    MarkerShape::Diamond,
    MarkerShape::Cross,
    MarkerShape::TriangleDown,
    MarkerShape::Plus,
];
/// Dashes are short, so that they show in a legend. The first curve is solid.
const DASHES: [&str; 2] = ["4 3", "1 2"];
/// A curve with more points than this has markers on only some.
const MAX_MARKERS: usize = 12;

/// A column along an axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Axis {
    column: &'static str,
    label: &'static str,
    log: bool,
}

pub(crate) const fn linear(column: &'static str, label: &'static str) -> Axis {
    Axis { column, label, log: false }
}

pub(crate) const fn log(column: &'static str, label: &'static str) -> Axis {
    Axis { column, label, log: true }
}

/// A column of words, for the vertical axis.
pub(crate) const fn named(column: &'static str) -> Axis {
    linear(column, "")
}

impl Axis {
    /// The row's place, if it has one on this axis.
    fn place(self, row: &Row, ending: &str) -> Option<f64> {
        row.number(&format!("{}{ending}", self.column)).filter(|&value| !self.log || value > 0.0)
    }

    /// The row's value and the ends of its interval, as far as they are in `span`.
    fn interval(self, row: &Row, (low, high): (f64, f64)) -> Option<[f64; 3]> {
        let value = self.place(row, "")?;
        let end = |ending| self.place(row, ending).unwrap_or(value).clamp(low, high);
        Some([value, end("_low"), end("_high")])
    }

    /// The ends of an axis that shows the rows and their intervals, with a little room.
    fn span(self, rows: &[&Row]) -> (f64, f64) {
        let places =
            rows.iter().flat_map(|row| ["", "_low", "_high"].map(|end| self.place(row, end)));
        let values = places.flatten().filter(|value| value.is_finite());
        let scaled = values.map(|value| if self.log { value.ln() } else { value });
        let (low, high) = scaled.fold((f64::MAX, f64::MIN), |(a, b), x| (a.min(x), b.max(x)));
        let lone = if self.log { 0.5 } else { (0.1 * high.abs()).max(0.5) };
        let room = if high > low { 0.04 * (high - low) } else { lone };
        if self.log { ((low - room).exp(), (high + room).exp()) } else { (low - room, high + room) }
    }
}

/// One column against another. Rows that lack either are left out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Chart {
    x: Axis,
    y: Axis,
    panels: &'static [&'static str],
    series: &'static [&'static str],
    dashes: &'static [&'static str],
    only: Option<(&'static str, &'static str)>,
    joined: bool,
}

impl Chart {
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { x, y, panels: &[], series: &[], dashes: &[], only: None, joined: true }
    }

    /// The columns whose values each get a panel.
    pub fn panels(self, panels: &'static [&'static str]) -> Self {
        Self { panels, ..self }
    }

    /// The columns whose values each get a colour and a marker.
    pub fn series(self, series: &'static [&'static str]) -> Self {
        Self { series, ..self }
    }

    /// The columns whose values each get a dash.
    pub fn dashes(self, dashes: &'static [&'static str]) -> Self {
        Self { dashes, ..self }
    }

    /// Shows only the rows with `value` in `column`.
    pub fn only(self, column: &'static str, value: &'static str) -> Self {
        Self { only: Some((column, value)), ..self }
    }

    /// Draws every point, and no lines.
    pub fn dots(self) -> Self {
        Self { joined: false, ..self }
    }

    fn draw(self, table: &Table) -> Vec<(Vec<Plot>, Layout)> {
        // Words stand at the heights 1, 2, 3 and so on.
        let (mut rows, column) = (table.rows().to_vec(), self.y.column);
        let word = |row: &Row| row.get(column)?.is_string().then(|| label(row, &[column]));
        let words = distinct(rows.iter().rev().filter_map(word));
        for row in &mut rows {
            if let Some(at) = words.iter().position(|each| Some(each) == word(row).as_ref()) {
                *row = row.clone().with(column, Estimate::exact(at as f64 + 1.0));
            }
        }
        let shown = |row: &&Row| {
            self.x.place(row, "").and(self.y.place(row, "")).is_some()
                && self.only.is_none_or(|(column, value)| row.text(column) == value)
        };
        let panel = |(title, rows): (String, Vec<&Row>)| {
            let (plots, layout) = self.panel(title, &rows);
            if words.is_empty() {
                return (plots, layout);
            }
            let layout = layout.with_y_axis_min(0.5).with_y_axis_max(words.len() as f64 + 0.5);
            (plots, layout.with_y_categories(words.clone()))
        };
        let rows: Vec<_> = rows.iter().filter(shown).collect();
        groups(&rows, self.panels).into_iter().map(panel).collect()
    }

    fn panel(self, title: String, rows: &[&Row]) -> (Vec<Plot>, Layout) {
        let ((left, right), (bottom, top)) = (self.x.span(rows), self.y.span(rows));
        let dashes = distinct(rows.iter().map(|row| label(row, self.dashes)));
        let dash = |name: &str| match dashes.iter().skip(1).position(|each| each == name) {
            Some(at) => LineStyle::Custom(DASHES[at % DASHES.len()].into()),
            None => LineStyle::Solid,
        };
        let (mut plots, mut legend) = (Vec::new(), Vec::new());
        for (at, (name, rows)) in groups(rows, self.series).into_iter().enumerate() {
            let (color, marker) = (COLORS[at % COLORS.len()], MARKERS[at % MARKERS.len()]);
            for (name, rows) in groups(&rows, self.dashes) {
                plots.extend(self.curve(
                    &rows,
                    [(left, right), (bottom, top)],
                    color,
                    marker,
                    dash(&name),
                ));
            }
            let shape = LegendShape::Marker(marker);
            legend.push(LegendEntry { label: name, color: color.into(), shape, dasharray: None });
        }
        legend.extend(dashes.iter().map(|name| LegendEntry {
            label: name.clone(),
            color: COLORS[0].into(),
            shape: LegendShape::Line,
            dasharray: dash(name).dasharray(),
        }));
        legend.retain(|entry| !entry.label.is_empty());

        let mut layout = Layout::new((left, right), (bottom, top))
            .with_title(title)
            .with_title_size(14)
            .with_x_label(self.x.label)
            .with_y_label(self.y.label)
            .with_tick_format(TickFormat::Custom(Arc::new(tick)))
            .with_x_axis_min(left)
            .with_x_axis_max(right)
            .with_y_axis_min(bottom)
            .with_y_axis_max(top);
        (layout.log_x, layout.log_y) = (self.x.log, self.y.log);
        if !legend.is_empty() {
            layout = layout.with_legend_entries(legend).with_legend_box(false);
        }
        (plots, layout)
    }

    fn curve(
        self,
        rows: &[&Row],
        [across, up]: [(f64, f64); 2],
        color: &str,
        marker: MarkerShape,
        dash: LineStyle,
    ) -> Vec<Plot> {
        let point = |row: &&Row| {
            let ([x, left, right], [y, low, high]) =
                (self.x.interval(row, across)?, self.y.interval(row, up)?);
            Some([x, y, low, high, left, right])
        };
        let mut points: Vec<_> = rows.iter().filter_map(point).collect();
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let part = |at: usize| points.iter().map(move |point| point[at]);
        let every = if self.joined { points.len().div_ceil(MAX_MARKERS) } else { 1 };
        // The first series has larger markers, which show from under the others.
        let size = match (points.len() / every, marker) {
            (100.., _) => 2.0,
            (_, MarkerShape::Circle) => 4.2,
            _ => 2.8,
        };
        let mut marks = ScatterPlot::new()
            .with_data(part(0).zip(part(1)).step_by(every))
            .with_color(color)
            .with_marker(marker)
            .with_size(size);
        let is_uncertain = |low: usize| points.iter().any(|point| point[low] < point[low + 1]);
        // With no line to shade around, intervals are bars.
        if !self.joined || points.len() == 1 {
            let bars = |at: usize, low: usize| {
                points.iter().map(move |point| (point[at] - point[low], point[low + 1] - point[at]))
            };
            if is_uncertain(2) {
                marks = marks.with_y_err_asymmetric(bars(1, 2));
            }
            if is_uncertain(4) {
                marks = marks.with_x_err_asymmetric(bars(0, 4));
            }
            return vec![Plot::Scatter(marks)];
        }
        let mut line = LinePlot::new()
            .with_data(part(0).zip(part(1)))
            .with_color(color)
            .with_stroke_width(1.3)
            .with_line_style(dash);
        if is_uncertain(2) {
            line = line.with_band(part(2), part(3));
        }
        vec![Plot::Line(line), Plot::Scatter(marks)]
    }
}

/// The row's values in `columns`, with numbers under the letters of the papers.
fn label(row: &Row, columns: &[&str]) -> String {
    let part = |&column: &&str| {
        let text = Some(row.text(column)).filter(|text| !text.is_empty())?;
        Some(match column {
            "seed_bits" => format!("N={text}"),
            "dim" => format!("D={text}"),
            "factors" => format!("F={text}"),
            "size" => format!("M={text}"),
            _ if row.number(column).is_some() => format!("{} {text}", column.replace('_', " ")),
            _ => text.replace('_', " "),
        })
    };
    columns.iter().filter_map(part).collect::<Vec<_>>().join(", ")
}

fn groups<'a>(rows: &[&'a Row], columns: &[&str]) -> Vec<(String, Vec<&'a Row>)> {
    let labels: Vec<_> = rows.iter().map(|row| label(row, columns)).collect();
    let members = |name: &String| {
        let rows = rows.iter().zip(&labels).filter(|(_, label)| *label == name);
        (name.clone(), rows.map(|(row, _)| *row).collect())
    };
    distinct(&labels).into_iter().map(members).collect()
}

fn tick(value: f64) -> String {
    match value.abs() {
        ..1e-13 => "0".into(),
        1e-3..1e5 => brief(value),
        _ => format!("{value:.1e}").replace(".0", ""),
    }
}

/// All panels of `charts` in two columns, as SVG.
pub(crate) fn svg(title: &str, charts: &[Chart], table: &Table) -> String {
    let (plots, layouts): (Vec<_>, Vec<_>) =
        charts.iter().flat_map(|chart| chart.draw(table)).unzip();
    let columns = plots.len().clamp(1, 2);
    let figure = Figure::new(plots.len().div_ceil(columns).max(1), columns)
        .with_title(title)
        .with_title_size(16)
        .with_cell_size(if columns == 1 { 760.0 } else { 600.0 }, 350.0);
    let scene = figure.with_plots(plots).with_layouts(layouts).render();
    steady_ids(tenths(&SvgBackend::default().render_scene(&scene)))
}

/// Names each clip path after its shape, in place of kuva's count of all in the process. So a plot
/// has the same bytes every time, and still clashes with no other on a notebook's page.
fn steady_ids(svg: String) -> String {
    let clips = svg.split("<clipPath id=\"").skip(1).filter_map(|clip| clip.split_once('"'));
    clips.enumerate().fold(svg.clone(), |svg, (at, (old, rest))| {
        let shape = rest.split("</clipPath>").next().unwrap_or_default();
        let new = format!("clip-{:x}", crate::job::absorb(at as u64, shape));
        svg.replace(&format!("{old}\""), &format!("{new}\""))
            .replace(&format!("{old})"), &format!("{new})"))
    })
}

/// Cuts the points of each path to a tenth of a pixel, which shrinks the file by a third.
fn tenths(svg: &str) -> String {
    let mut parts = svg.split(" d=\"");
    let mut short = String::from(parts.next().unwrap_or_default());
    for (path, rest) in parts.filter_map(|part| part.split_once('"')) {
        let mut places = None;
        let path = path.chars().filter(|&each| {
            places = match each {
                '.' => Some(0),
                '0'..='9' => places.map(|places| places + 1),
                _ => None,
            };
            places.is_none_or(|places| places < 2)
        });
        short.extend(" d=\"".chars().chain(path).chain(['"']).chain(rest.chars()));
    }
    short
}
