//! What is left of a scene's vector, and how well an object would account for it.
//!
//! Objects are scored here on the unwhitened templates, by how much of the squared length of the
//! residual they take away.

use std::ops::Range;

use faer::Mat;

use super::grid::{self, Color};
use super::torus::{Along, Line};
use super::whitening::Whitening;
use super::{Placement, SceneModel};
use crate::Result;
use crate::phasor::{Complex32, kernels};
use crate::runtime::checkpoint;

/// A colour that is nearer than this to the background in every channel cannot be seen on it.
const LEAST_CONTRAST: f32 = 0.1;
/// A shape's edges are what a blur takes from it, over this share of the root of its area.
const EDGE_WIDTH: f32 = 0.1;
/// An object must show this share of its edges. Hidden or blurred ones show far less than all.
const LEAST_EDGES: f32 = 0.15;

/// The colours that can be seen on a background, as what they add to it.
pub(super) struct Palette {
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
        let gram =
            Mat::from_fn(tints.len(), tints.len(), |a, b| grid::dot(tints[a], tints[b]).into());
        Ok(Some(Self { whitening: Whitening::new(&gram)?, indices, tints }))
    }
}

/// The dot product of each channel's plane with one plane.
pub(super) fn by_channel(planes: &[Complex32], plane: &[Complex32]) -> Color {
    std::array::from_fn(|channel| {
        kernels::dot(&planes[channel * plane.len()..][..plane.len()], plane)
    })
}

/// Overwrites `plane` with the channels' planes, with a colour unbound from them.
pub(super) fn untint(planes: &[Complex32], tint: Color, plane: &mut [Complex32]) {
    kernels::superpose(plane, &tint, planes.chunks_exact(plane.len()));
}

/// Colours of placements are places in the palette here.
#[derive(Clone)]
pub(super) struct Residual<'a> {
    pub model: &'a SceneModel,
    pub palette: &'a Palette,
    pub planes: Vec<Complex32>,
}

impl Residual<'_> {
    pub fn energy(&self) -> f32 {
        kernels::dot(&self.planes, &self.planes)
    }

    /// The squared length of an object's own vector.
    pub fn energy_of(&self, template: usize, color: usize) -> f32 {
        let tint = self.palette.tints[color];
        self.model.shapes.energies[template] * grid::dot(tint, tint)
    }

    /// The squared length of the residual's part in one colour.
    pub fn energy_in(&self, color: usize) -> f32 {
        let (tint, mut plane) = (self.palette.tints[color], self.blank());
        untint(&self.planes, tint, &mut plane);
        kernels::dot(&plane, &plane) / grid::dot(tint, tint)
    }

    /// How many times the object is in the residual, by least squares.
    pub fn amount(&self, object: Placement) -> f32 {
        let dot = grid::dot(
            by_channel(&self.planes, &self.placed(object)),
            self.palette.tints[object.color],
        );
        dot / self.energy_of(object.template, object.color)
    }

    /// Whether the object's edges are in the residual. An even patch holds every shape that fits in
    /// it, but none of their edges.
    pub fn shows_edges(&self, object: Placement) -> bool {
        let (torus, tint) = (&self.model.torus, self.palette.tints[object.color]);
        let spread = EDGE_WIDTH * self.model.shapes.energies[object.template].sqrt();
        let placed = self.placed(object);
        let mut edges = placed.clone();
        for along in [Along::X, Along::Y] {
            torus.bind(&mut edges, along, &torus.axis(along).blur(spread));
        }
        edges.iter_mut().zip(&placed).for_each(|(blurred, sharp)| *blurred = sharp - *blurred);
        let whole = kernels::dot(&placed, &edges) * grid::dot(tint, tint);
        grid::dot(by_channel(&self.planes, &edges), tint) >= LEAST_EDGES * whole
    }

    /// How much the energy would fall if the object were explained away.
    pub fn gain(&self, object: Placement) -> f32 {
        (2.0 * self.amount(object) - 1.0) * self.energy_of(object.template, object.color)
    }

    /// Explains an object away with -1, and puts it back with 1.
    pub fn add(&mut self, times: f32, object: Placement) {
        let (placed, tint) = (self.placed(object), self.palette.tints[object.color]);
        for (plane, tint) in self.planes.chunks_exact_mut(placed.len()).zip(tint) {
            kernels::add(plane, times * tint, &placed);
        }
    }

    /// The best object near `object`. A shape can mimic a shifted part of another, so shape and
    /// place are chosen together: along the row, then along the column. Then the colour is.
    pub fn refine(&self, mut object: Placement) -> Result<Placement> {
        let (height, all) = (self.model.size().0, 0..self.model.templates.len());
        // No step loses, but one may only tie, and open the way to one that gains.
        let mut visited = Vec::new();
        while !visited.contains(&object) {
            checkpoint()?;
            visited.push(object);
            (_, object) = self.sweep(object, Along::X, all.clone());
            let (mut most, swept) = self.sweep(object, Along::Y, all.clone());
            object = swept;
            // A shape with slanted edges can also be off by a diagonal step.
            for y in [height - 1, 0, 1].map(|step| swept.y + step) {
                let own = swept.template..swept.template + 1;
                let (gain, other) = self.sweep(Placement { y: y % height, ..swept }, Along::X, own);
                if gain > most {
                    (most, object) = (gain, other);
                }
            }
            object = self.recolor(object);
        }
        Ok(object)
    }

    /// The best of all shapes, at every place on the rows near the object.
    pub fn widen(&self, object: Placement) -> Result<Placement> {
        let (height, reach) = (self.model.size().0, self.model.shapes.reach.0.div_ceil(3));
        let (mut best, all) = ((f32::MIN, object), 0..self.model.templates.len());
        for y in object.y + height - reach..=object.y + height + reach {
            checkpoint()?;
            let row = self.sweep(Placement { y: y % height, ..object }, Along::X, all.clone());
            if row.0 >= best.0 {
                best = row;
            }
        }
        Ok(best.1)
    }

    /// The best of `templates` at the places near the object along one axis, after its gain.
    fn sweep(&self, object: Placement, along: Along, templates: Range<usize>) -> (f32, Placement) {
        let (torus, shapes) = (&self.model.torus, &self.model.shapes);
        let (across, fixed, from, reach) = match along {
            Along::X => (Along::Y, object.y, object.x, shapes.reach.1),
            Along::Y => (Along::X, object.x, object.y, shapes.reach.0),
        };
        let mut plane = self.blank();
        untint(&self.planes, self.palette.tints[object.color], &mut plane);
        torus.unbind(&mut plane, across, &torus.axis(across).power(fixed));

        let (len, mut line, mut dots) = (torus.axis(along).len(), Line::default(), Vec::new());
        let near: Vec<usize> =
            (from + len - reach..=from + len + reach).map(|at| at % len).collect();
        let (mut most, mut template, mut place) = (f32::MIN, object.template, from);
        for index in templates {
            torus.scan(along, &plane, shapes.planes.row(index), &mut line, &mut dots);
            let cost = self.energy_of(index, object.color);
            for &at in &near {
                if 2.0 * dots[at] - cost > most {
                    (most, template, place) = (2.0 * dots[at] - cost, index, at);
                }
            }
        }
        match along {
            Along::X => (most, Placement { template, x: place, ..object }),
            Along::Y => (most, Placement { template, y: place, ..object }),
        }
    }

    fn recolor(&self, object: Placement) -> Placement {
        let seen = by_channel(&self.planes, &self.placed(object));
        let gain =
            |(color, &tint)| 2.0 * grid::dot(seen, tint) - self.energy_of(object.template, color);
        let gains: Vec<f32> = self.palette.tints.iter().enumerate().map(gain).collect();
        Placement { color: kernels::greatest(&gains), ..object }
    }

    /// `shape * X^x * Y^y`.
    fn placed(&self, object: Placement) -> Vec<Complex32> {
        let (torus, mut plane) =
            (&self.model.torus, self.model.shapes.planes.row(object.template).to_vec());
        for (along, place) in [(Along::X, object.x), (Along::Y, object.y)] {
            torus.bind(&mut plane, along, &torus.axis(along).power(place));
        }
        plane
    }

    pub fn blank(&self) -> Vec<Complex32> {
        vec![Complex32::ZERO; self.model.torus.plane_len()]
    }
}
