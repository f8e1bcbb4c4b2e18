//! A plot of a scene's estimates settling: a row of panels for each object, one for each attribute.

use std::iter::once;

use kuva::prelude::{ColorMap, Figure, Heatmap, Layout, Plot, SvgBackend};
use rule90::scene::{Placement, Scene, SceneModel, Settling};

use crate::report::inert;

const MAX_OBJECTS: usize = 8;
/// The most items that fit along a panel with a label each.
const MAX_LABELS: usize = 32;

/// A name as the plot should show it. Between dollar signs it would be set as a formula.
fn literal(name: &str) -> String {
    inert(name.into()).replace('$', r"\$")
}

/// What the items of an attribute stand for.
enum Items<'a> {
    Named(&'a [String]),
    /// Numbers from zero, this far apart.
    Spaced(f64),
}

/// Items run to the right and iterations downwards. The last row marks the `answer`, after refinement.
fn panel(title: String, answer: usize, rows: Vec<&[f32]>, kind: Items) -> (Vec<Plot>, Layout) {
    let (iterations, items) = (rows.len(), rows[0].len());
    let mark: Vec<f32> = (0..items).map(|item| (item == answer).into()).collect();
    let upwards = once(&mark[..]).chain(rows.into_iter().rev());
    let cells = upwards.map(|row| row.iter().map(|each| f64::from(each.max(0.0))));
    let labels =
        once("found".into()).chain((1..=iterations).rev().map(|iteration| iteration.to_string()));
    let (names, step) = match kind {
        Items::Named(names) => ((names.len() <= MAX_LABELS).then_some(names), 1.0),
        Items::Spaced(step) => (None, step),
    };
    let (start, end) = (-0.5 * step, (items as f64 - 0.5) * step);
    let mut map =
        Heatmap::new().with_data(cells).with_color_map(ColorMap::Viridis).with_cell_size(1.0);
    if names.is_none() {
        map = map.with_x_range(start, end);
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
        layout = layout.with_x_axis_min(start).with_x_axis_max(end);
    }
    (plots, layout)
}

/// The plot, as SVG. `shapes` and `hues` name the templates and the colours.
pub fn plot(model: &SceneModel, scene: &Scene, shapes: &[String], hues: &[String]) -> String {
    let objects = &scene.objects[..scene.objects.len().min(MAX_OBJECTS)];
    let (angles, scales) = (model.angle_steps(), model.scale_steps());
    let scale_names = Vec::from_iter(scales.iter().map(|scale| format!("{scale:.2}")));
    let panels = objects.iter().flat_map(|object| {
        let rows = |field: fn(&Settling) -> &[f32]| object.trace.iter().map(field).collect();
        let (Placement { template, color, x, y }, pose) = (object.placement, object.pose);
        let named = |what: &str, answer: usize, field, names: &[String]| {
            let title = format!("{what}: {}", literal(&names[answer]));
            panel(title, answer, rows(field), Items::Named(names))
        };
        let mut panels = vec![
            named("template", template, |each| &each.template, shapes),
            named("color", color, |each| &each.color, hues),
            panel(format!("x: {x}"), x, rows(|each| &each.x), Items::Spaced(1.0)),
            panel(format!("y: {y}"), y, rows(|each| &each.y), Items::Spaced(1.0)),
        ];
        if !angles.is_empty() {
            let (title, step) =
                (format!("angle: {}", pose.angle.round() as i32), f64::from(angles[1]));
            let nearest = ((pose.angle + 360.0) / step).round() as usize % angles.len();
            panels.push(panel(title, nearest, rows(|each| &each.angle), Items::Spaced(step)));
        }
        if !scales.is_empty() {
            let is_passed = |pair: &&[f32]| f64::from(pair[0].midpoint(pair[1])) < pose.scale;
            let nearest = scales.windows(2).take_while(is_passed).count();
            let title = format!("scale: {:.2}", pose.scale);
            panels.push(panel(
                title,
                nearest,
                rows(|each| &each.scale),
                Items::Named(&scale_names),
            ));
        }
        panels
    });
    let (plots, layouts): (Vec<_>, _) = panels.unzip();
    let columns = plots.len().checked_div(objects.len()).unwrap_or(4);
    let title = if objects.is_empty() {
        "No object was found"
    } else {
        "Each estimate's similarity with its items: yellow is the greatest, and violet is none"
    };
    let figure =
        Figure::new(objects.len().max(1), columns).with_title(title).with_cell_size(380.0, 230.0);
    SvgBackend::default().render_scene(&figure.with_plots(plots).with_layouts(layouts).render())
}
