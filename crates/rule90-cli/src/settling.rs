//! A plot of a scene's estimates settling: a row of panels for each object, one for each attribute.

use std::iter::once;

use kuva::prelude::{ColorMap, Figure, Heatmap, Layout, Plot, SvgBackend};
use rule90::scene::{Scene, Settling};

use crate::report::inert;

const MAX_OBJECTS: usize = 8;
/// The most items that fit along a panel with a label each.
const MAX_LABELS: usize = 32;

/// A name as the plot should show it. Between dollar signs it would be set as a formula.
fn literal(name: &str) -> String {
    inert(name.into()).replace('$', r"\$")
}

/// Items run to the right and iterations downwards. The last row marks the `answer`, after refinement.
fn panel(
    what: &str,
    answer: usize,
    rows: Vec<&[f32]>,
    names: Option<&[String]>,
) -> (Vec<Plot>, Layout) {
    let (iterations, items) = (rows.len(), rows[0].len());
    let title =
        format!("{what}: {}", names.map_or(answer.to_string(), |names| literal(&names[answer])));
    let mark: Vec<f32> = (0..items).map(|item| (item == answer).into()).collect();
    let upwards = once(&mark[..]).chain(rows.into_iter().rev());
    let cells = upwards.map(|row| row.iter().map(|each| f64::from(each.max(0.0))));
    let labels =
        once("found".into()).chain((1..=iterations).rev().map(|iteration| iteration.to_string()));
    let names = names.filter(|names| names.len() <= MAX_LABELS);
    let mut map =
        Heatmap::new().with_data(cells).with_color_map(ColorMap::Viridis).with_cell_size(1.0);
    if names.is_none() {
        map = map.with_x_range(-0.5, items as f64 - 0.5);
    }
    let plots = vec![Plot::Heatmap(map)];
    let mut layout = Layout::auto_from_plots(&plots)
        .with_title(title)
        .with_title_size(14)
        .with_show_grid(false)
        .with_y_label("iteration")
        .with_y_categories(labels.collect());
    layout.show_colorbar = false;
    if let Some(names) = names {
        layout = layout.with_x_categories(names.iter().map(|name| literal(name)).collect());
        if names.iter().any(|name| name.chars().count() > 1) {
            layout = layout.with_x_tick_rotate(-45.0);
        }
    } else {
        layout = layout.with_x_axis_min(-0.5).with_x_axis_max(items as f64 - 0.5);
    }
    (plots, layout)
}

/// The plot, as SVG. `shapes` and `hues` name the templates and the colours.
pub fn plot(scene: &Scene, shapes: &[String], hues: &[String]) -> String {
    let objects = &scene.objects[..scene.objects.len().min(MAX_OBJECTS)];
    let panels = objects.iter().flat_map(|object| {
        let rows = |field: fn(&Settling) -> &[f32]| object.trace.iter().map(field).collect();
        let found = object.placement;
        [
            panel("template", found.template, rows(|each| &each.template), Some(shapes)),
            panel("color", found.color, rows(|each| &each.color), Some(hues)),
            panel("x", found.x, rows(|each| &each.x), None),
            panel("y", found.y, rows(|each| &each.y), None),
        ]
    });
    let (plots, layouts) = panels.unzip();
    let title = if objects.is_empty() {
        "No object was found"
    } else {
        "Each estimate's similarity with its items: yellow is the greatest, and violet is none"
    };
    let figure =
        Figure::new(objects.len().max(1), 4).with_title(title).with_cell_size(380.0, 230.0);
    SvgBackend::default().render_scene(&figure.with_plots(plots).with_layouts(layouts).render())
}
