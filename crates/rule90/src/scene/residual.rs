//! What is left of a window's vector, and how well an object would account for it.
//!
//! Objects are scored here on the unwhitened templates, by how much of the squared length of the
//! residual they take away.

use std::ops::Range;

use super::Placement;
use super::grid::{self, Color};
use super::plane::{Channels, Plane};
use super::shapes::Shapes;
use super::torus::{Along, Line};
use super::whitening::Whitening;
use crate::Result;
use crate::runtime::checkpoint;

/// A colour that is nearer than this to the background in every channel cannot be seen on it.
const LEAST_CONTRAST: f32 = 0.1;
/// A shape's edges are what a blur takes from it, over this share of the root of its area.
const EDGE_WIDTH: f32 = 0.1;
/// Similarities within this share of an object's energy are equal but for rounding. The first place
/// wins then, so that tiles start at the corner of a patch.
const TIE: f32 = 1e-5;

/// The colours that can be seen on a background, as what they add to it.
pub(super) struct Palette {
    /// How many colours the model has.
    colors: usize,
    /// The place of each in the model's colours.
    pub indices: Vec<usize>,
    pub tints: Vec<Color>,
    pub whitening: Whitening,
}

impl Palette {
    pub fn new(colors: &[Color], background: Color) -> Result<Option<Self>> {
        let visible = |&at: &usize| grid::contrast(colors[at], background) >= LEAST_CONTRAST;
        let indices: Vec<usize> = (0..colors.len()).filter(visible).collect();
        if indices.is_empty() {
            return Ok(None);
        }
        let tints: Vec<Color> =
            indices.iter().map(|&at| grid::minus(colors[at], background)).collect();
        let whitening = Whitening::new(tints.len(), |a, b| grid::dot(tints[a], tints[b]))?;
        Ok(Some(Self { colors: colors.len(), whitening, indices, tints }))
    }

    /// A value for each of the model's colours, from one for each tint. The others get zero.
    pub fn spread(&self, values: &[f32]) -> Vec<f32> {
        let mut all = vec![0.0; self.colors];
        self.indices.iter().zip(values).for_each(|(&at, &value)| all[at] = value);
        all
    }
}

/// What is left of a window. The `color` of a placement is an index into the palette here.
#[derive(Clone)]
pub(super) struct Residual<'a> {
    pub shapes: &'a Shapes,
    pub palette: &'a Palette,
    pub channels: Channels,
}

impl Residual<'_> {
    pub fn energy(&self) -> f32 {
        self.channels.iter().map(Plane::energy).sum()
    }

    /// The residual with a colour unbound from it.
    fn unbind_color(&self, color: usize) -> Plane {
        let mut plane = self.shapes.torus.blank();
        plane.superpose(&self.palette.tints[color], &self.channels);
        plane
    }

    /// The squared length of an object's own vector.
    pub fn energy_of(&self, template: usize, color: usize) -> f32 {
        self.shapes.energy(template, self.palette.tints[color])
    }

    /// The squared length of the residual's part in one colour.
    pub fn energy_in(&self, color: usize) -> f32 {
        let tint = self.palette.tints[color];
        self.unbind_color(color).energy() / grid::dot(tint, tint)
    }

    /// How many times the object is in the residual, by least squares.
    pub fn amount(&self, object: Placement) -> f32 {
        let seen = self.placed(object).by_channel(&self.channels);
        grid::dot(seen, self.palette.tints[object.color])
            / self.energy_of(object.template, object.color)
    }

    /// The share of the object's edges that is in the residual. An even patch holds every shape that
    /// fits in it, but none of their edges.
    pub fn edges_shown(&self, object: Placement) -> f32 {
        let (tint, placed) = (self.palette.tints[object.color], self.placed(object));
        let edges = self.edges(object.template, &placed);
        let whole = placed.dot(&edges) * grid::dot(tint, tint);
        grid::dot(edges.by_channel(&self.channels), tint) / whole.max(f32::MIN_POSITIVE)
    }

    /// What a blur takes from the plane of a template.
    fn edges(&self, template: usize, plane: &Plane) -> Plane {
        let (torus, mut blurred, mut edges) = (&self.shapes.torus, plane.clone(), plane.clone());
        let spread = EDGE_WIDTH * self.shapes.energies[template].sqrt();
        for along in [Along::X, Along::Y] {
            torus.bind(&mut blurred, along, &torus.axis(along).blur(spread));
        }
        edges.add(-1.0, &blurred);
        edges
    }

    /// For an object that was explained away: its squared similarity with the scene, over the mean
    /// of that with the residual at all places. Its shape or its edges count, whichever gives more.
    pub fn prominence(&self, object: Placement) -> f32 {
        let tint = self.palette.tints[object.color];
        let (placed, left) = (self.placed(object), self.unbind_color(object.color));
        let through = |filter: &Plane| {
            let similarity = placed.dot(filter) * grid::dot(tint, tint) + left.dot(filter);
            similarity * similarity.abs() / self.shapes.torus.mean_square(&left, filter)
        };
        through(&placed).max(through(&self.edges(object.template, &placed)))
    }

    /// How much the energy would fall if the object were explained away.
    pub fn gain(&self, object: Placement) -> f32 {
        (2.0 * self.amount(object) - 1.0) * self.energy_of(object.template, object.color)
    }

    /// Explains an object away with -1, and puts it back with 1.
    pub fn add(&mut self, times: f32, object: Placement) {
        let (placed, tint) = (self.placed(object), self.palette.tints[object.color]);
        for (plane, tint) in self.channels.iter_mut().zip(tint) {
            plane.add(times * tint, &placed);
        }
    }

    /// The best object near `object`. A shape can mimic a shifted part of another, so shape and
    /// place are chosen together: along the row, then along the column. Then the colour is.
    pub fn refine(&self, mut object: Placement) -> Result<Placement> {
        let all = 0..self.shapes.planes.len();
        // A step that only ties can lead to one that gains, so go on until a placement repeats.
        let mut visited = Vec::new();
        while !visited.contains(&object) {
            checkpoint()?;
            visited.push(object);
            let plane = self.unbind_color(object.color);
            (_, object) = self.sweep(&plane, object, Along::X, all.clone());
            // Unless a later step moves it, it is the best of its row and of its column.
            visited.push(object);
            let (mut most, swept) = self.sweep(&plane, object, Along::Y, all.clone());
            object = swept;
            // A shape with slanted edges can also be off by a diagonal step.
            for y in self.shapes.y.near(swept.y, 1).filter(|&y| y != swept.y) {
                let own = swept.template..swept.template + 1;
                let (gain, other) = self.sweep(&plane, Placement { y, ..swept }, Along::X, own);
                if gain > most + 2.0 * TIE * self.energy_of(swept.template, swept.color) {
                    (most, object) = (gain, other);
                }
            }
            object = self.recolor(object);
        }
        Ok(object)
    }

    /// The best of all shapes, at every place on the rows near the object.
    pub fn widen(&self, object: Placement) -> Result<Placement> {
        let (mut best, all) = ((f32::MIN, object), 0..self.shapes.planes.len());
        let plane = self.unbind_color(object.color);
        for y in self.shapes.y.near(object.y, self.shapes.y.reach.div_ceil(3)) {
            checkpoint()?;
            let row = self.sweep(&plane, Placement { y, ..object }, Along::X, all.clone());
            if row.0 >= best.0 {
                best = row;
            }
        }
        Ok(best.1)
    }

    /// The best of `templates` at the places near the object along one axis, after its gain. `plane`
    /// is the residual without the object's colour.
    fn sweep(
        &self,
        plane: &Plane,
        object: Placement,
        along: Along,
        templates: Range<usize>,
    ) -> (f32, Placement) {
        let (torus, side) = (&self.shapes.torus, self.shapes.side(along));
        let (across, fixed, from) = match along {
            Along::X => (Along::Y, object.y, object.x),
            Along::Y => (Along::X, object.x, object.y),
        };
        let (mut plane, mut line) = (plane.clone(), Line::default());
        torus.unbind(&mut plane, across, &torus.axis(across).power(fixed));
        let dots = torus.scan(along, &plane, &self.shapes.planes[templates.clone()], &mut line);

        let near: Vec<usize> = side.near(from, side.reach).collect();
        let (mut most, mut template, mut place) = (f32::MIN, object.template, from);
        for (dots, index) in dots.chunks_exact(side.window).zip(templates) {
            let cost = self.energy_of(index, object.color);
            let mut bar = (most + cost) / 2.0 + TIE * cost;
            for &at in &near {
                if dots[at].re > bar {
                    (most, template, place) = (2.0 * dots[at].re - cost, index, at);
                    bar = dots[at].re + TIE * cost;
                }
            }
        }
        match along {
            Along::X => (most, Placement { template, x: place, ..object }),
            Along::Y => (most, Placement { template, y: place, ..object }),
        }
    }

    fn recolor(&self, object: Placement) -> Placement {
        let seen = self.placed(object).by_channel(&self.channels);
        let gain =
            |(color, &tint)| 2.0 * grid::dot(seen, tint) - self.energy_of(object.template, color);
        let gains: Vec<f32> = self.palette.tints.iter().enumerate().map(gain).collect();
        Placement { color: rule90_core::greatest(&gains), ..object }
    }

    /// `shape * X^x * Y^y`.
    fn placed(&self, object: Placement) -> Plane {
        let (torus, mut plane) = (&self.shapes.torus, self.shapes.planes[object.template].clone());
        for (along, place) in [(Along::X, object.x), (Along::Y, object.y)] {
            torus.bind(&mut plane, along, &torus.axis(along).power(place));
        }
        plane
    }
}
