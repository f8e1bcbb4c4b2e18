//! The codebook of shapes: each template as a vector, at the top left of a window.

use std::ops::Range;

use foldhash::HashMap;

use super::plane::Plane;
use super::side::Side;
use super::torus::{Along, Torus};
use super::whitening::Whitening;
use super::{Color, MAX_TEMPLATES, Template, grid};
use crate::error::check_range;
use crate::runtime::{cost, memory, parallel};
use crate::{Result, limits};

/// The most bytes in all shapes together.
const MAX_BYTES: usize = 2 << 30;
/// A template with less ink than this in every pixel is empty.
const LEAST_INK: f32 = 1e-3;
/// Components weaker than this share of the mean power are mostly noise, and are not raised further.
const POWER_FLOOR: f32 = 0.3;

pub(super) struct Shapes {
    /// The places in a window.
    pub torus: Torus,
    pub x: Side,
    pub y: Side,
    pub planes: Vec<Plane>,
    /// Each template's sum.
    pub masses: Vec<f32>,
    /// Each template's sum of squares.
    pub energies: Vec<f32>,
    /// Whether each template is a filled rectangle. Those can tile a patch and show no edges in it.
    pub solid: Vec<bool>,
    /// The rows of ink in the lowest template.
    pub least_height: usize,
    /// Evens out the power of the components, so that a shape resembles itself only in place.
    pub emphasis: Plane,
    /// For dot products under that emphasis.
    pub whitening: Whitening,
}

/// The row, the column and the ink of each pixel that has any.
fn inked(template: &Template) -> impl Iterator<Item = (usize, usize, f32)> {
    template.places().filter(|&(.., ink)| ink >= LEAST_INK)
}

/// The rows and the columns that hold the ink of `templates`.
fn inked_box<'a>(templates: impl IntoIterator<Item = &'a Template>) -> [Range<usize>; 2] {
    let grown = |range: Range<usize>, at: usize| range.start.min(at)..range.end.max(at + 1);
    let nothing = [(); 2].map(|()| Range { start: usize::MAX, end: 0 });
    let pixels = templates.into_iter().flat_map(inked);
    pixels.fold(nothing, |[rows, columns], (y, x, _)| [grown(rows, y), grown(columns, x)])
}

fn is_solid(template: &Template) -> bool {
    let [rows, columns] = inked_box([template]);
    let first = inked(template).next().map(|(.., ink)| ink);
    inked(template).filter(|&(.., ink)| Some(ink) == first).count() == rows.len() * columns.len()
}

pub(super) fn check(
    templates: &[Template],
    label: impl Fn(usize) -> String,
    (height, width): (usize, usize),
) -> Result<()> {
    check_range("the number of templates", templates.len(), 1..=MAX_TEMPLATES)?;
    let mut seen = HashMap::default();
    for (at, template) in templates.iter().enumerate() {
        let (name, (rows, columns)) = (label(at), template.size());
        require!(
            rows <= height && columns <= width,
            "template {name} is larger than the scene: {rows} high and {columns} wide, against {height} and {width}"
        );
        template.check_range(&format!("template {name}"), 0.0..=1.0)?;
        let mut ink = memory::with_capacity(template.pixels.len())?;
        let [top, left] = inked_box([template]).map(|range| range.start);
        let cropped = |(y, x, ink)| [(y - top) as u32, (x - left) as u32, f32::to_bits(ink)];
        ink.extend(inked(template).map(cropped));
        require!(!ink.is_empty(), "template {name} is empty");
        if let Some(first) = seen.insert(ink, at) {
            return Err(invalid!("template {name} is a duplicate of template {}", label(first)));
        }
    }
    Ok(())
}

impl Shapes {
    pub fn new(templates: &[Template], (height, width): (usize, usize)) -> Result<Self> {
        let [rows, columns] = inked_box(templates);
        let (x, y) = (Side::new(width, columns), Side::new(height, rows));
        let torus = Torus::new((y.window, x.window));
        let (count, len) = (templates.len(), torus.plane_len());
        require!(
            count * torus.plane_bytes() <= MAX_BYTES,
            "{count} templates of this size would take more than 2 GiB, which holds {}",
            MAX_BYTES / torus.plane_bytes()
        );
        limits::check_memory(count + 4, torus.plane_bytes())?;
        let plane = |(): &mut (), index: usize| {
            let Template { pixels, width, .. } = &templates[index];
            Ok(torus.plane(|at, row| {
                let source = pixels.chunks_exact(*width).nth(y.margin + at).unwrap_or_default();
                row.fill(0.0);
                row.iter_mut().zip(source.iter().skip(x.margin)).for_each(|(to, from)| *to = *from);
            }))
        };
        let planes = parallel::map(count, 5.0 * cost::STEP * len as f64, || Ok(()), plane)?;
        let energies: Vec<f32> = planes.iter().map(Plane::energy).collect();

        let mut power = torus.blank();
        for (plane, energy) in planes.iter().zip(&energies) {
            power.add(len as f32 / (count as f32 * energy), &plane.scaled(plane));
        }
        let emphasis = power.into_scales(|power| 1.0 / (power + POWER_FLOOR));
        let row = |(): &mut (), at: usize| {
            let plane = planes[at].scaled(&emphasis);
            Ok(planes[..=at].iter().map(|other| plane.dot(other)).collect::<Vec<_>>())
        };
        let nanos = (count / 2 * torus.plane_bytes()) as f64 * cost::BYTE;
        let lower = parallel::map(count, nanos, || Ok(()), row)?;
        let whitening = Whitening::new(count, |a, b| lower[a.max(b)][a.min(b)])?;

        let masses = templates.iter().map(|each| each.pixels.iter().sum()).collect();
        let solid = templates.iter().map(is_solid).collect();
        let height = |template| inked_box([template])[0].len();
        let least_height = templates.iter().map(height).fold(y.reach, usize::min);
        Ok(Self { torus, x, y, planes, masses, energies, solid, least_height, emphasis, whitening })
    }

    /// The squared length of a template's vector in one tint.
    pub fn energy(&self, template: usize, tint: Color) -> f32 {
        self.energies[template] * grid::dot(tint, tint)
    }

    pub fn side(&self, along: Along) -> &Side {
        if along == Along::X { &self.x } else { &self.y }
    }
}
