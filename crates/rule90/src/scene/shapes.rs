//! The codebook of shapes: each template as a vector, at the top left of the scene.

use faer::Mat;
use foldhash::HashMap;

use super::torus::Torus;
use super::whitening::Whitening;
use super::{MAX_TEMPLATES, Template};
use crate::Result;
use crate::phasor::{Complex32, Phasor, kernels};
use crate::runtime::parallel;

/// The most components in all shapes together: 2 GiB.
const MAX_COMPONENTS: usize = 1 << 28;
/// A template with less ink than this in every pixel is empty.
const LEAST_INK: f32 = 1e-3;
/// Components weaker than this share of the mean power are mostly noise, and are not raised further.
const POWER_FLOOR: f32 = 0.3;

pub(super) struct Shapes {
    pub planes: Phasor,
    /// Each template's sum of squares.
    pub energies: Vec<f32>,
    /// Whether each template is a filled rectangle. Those can tile a patch and show no edges in it.
    pub solid: Vec<bool>,
    /// Evens out the power of the components, so that a shape resembles itself only in place.
    pub emphasis: Vec<f32>,
    /// For dot products under that emphasis.
    pub whitening: Whitening,
    /// The height and the width that hold any template's ink.
    pub reach: (usize, usize),
}

/// The inked pixels of a template, from the corner of the box around them.
fn ink(template: &Template) -> Vec<(usize, usize, u32)> {
    let inked = template.places().filter(|&(.., ink)| ink >= LEAST_INK);
    let corner = |(top, left): (usize, usize), (y, x, _)| (top.min(y), left.min(x));
    let (top, left) = inked.clone().fold((usize::MAX, usize::MAX), corner);
    inked.map(|(y, x, ink)| (y - top, x - left, ink.to_bits())).collect()
}

pub(super) fn check(
    templates: &[Template],
    label: impl Fn(usize) -> String,
    (height, width): (usize, usize),
) -> Result<()> {
    let count = templates.len();
    require!(
        (1..=MAX_TEMPLATES).contains(&count),
        "there must be from 1 to {MAX_TEMPLATES} templates, not {count}"
    );
    let mut seen = HashMap::default();
    for (at, template) in templates.iter().enumerate() {
        let (name, (rows, columns)) = (label(at), template.size());
        require!(
            rows <= height && columns <= width,
            "template {name} is larger than the scene: {rows} high and {columns} wide, against {height} and {width}"
        );
        template.check_range(&format!("template {name}"), 0.0..=1.0)?;
        let ink = ink(template);
        require!(!ink.is_empty(), "template {name} is empty");
        if let Some(first) = seen.insert(ink, at) {
            return Err(invalid!("template {name} is a duplicate of template {}", label(first)));
        }
    }
    Ok(())
}

impl Shapes {
    pub fn new(templates: &[Template], torus: &Torus) -> Result<Self> {
        let (count, len) = (templates.len(), torus.plane_len());
        require!(
            count * len <= MAX_COMPONENTS,
            "{count} templates would take more than 2 GiB at this size of scene, which allows {}",
            MAX_COMPONENTS / len
        );
        let planes = Phasor::from_fn(count, len, 10.0, |at, plane| {
            let rows = templates[at].pixels.chunks_exact(templates[at].width);
            torus.transform(rows.map(|row| row.iter().copied()), plane);
            torus.weigh(plane);
        })?;
        let energies: Vec<f32> = planes.rows().map(|plane| kernels::dot(plane, plane)).collect();

        let mut power = vec![0.0; len];
        for (plane, energy) in planes.rows().zip(&energies) {
            let scale = len as f32 / (count as f32 * energy);
            power.iter_mut().zip(plane).for_each(|(sum, each)| *sum += each.norm_sqr() * scale);
        }
        let emphasis: Vec<f32> = power.iter().map(|power| 1.0 / (power + POWER_FLOOR)).collect();
        let row = |(): &mut (), at: usize| {
            let plane = emphasized(planes.row(at), &emphasis);
            Ok(planes
                .rows()
                .take(at + 1)
                .map(|other| kernels::dot(&plane, other))
                .collect::<Vec<_>>())
        };
        let lower = parallel::map(count, (count * len) as f64 / 8.0, || Ok(()), row)?;
        let whitening =
            Whitening::new(&Mat::from_fn(count, count, |a, b| lower[a.max(b)][a.min(b)].into()))?;

        let farthest =
            |(rows, columns): (usize, usize), (y, x, _)| (rows.max(y + 1), columns.max(x + 1));
        let reach = templates.iter().flat_map(ink).fold((1, 1), farthest);
        let fills_its_box = |ink: Vec<_>| {
            let (rows, columns) = ink.iter().copied().fold((1, 1), farthest);
            ink.len() == rows * columns && ink.iter().all(|&(.., each)| each == ink[0].2)
        };
        let solid = templates.iter().map(ink).map(fills_its_box).collect();
        Ok(Self { planes, energies, solid, emphasis, whitening, reach })
    }
}

/// Planes, each with its components scaled by `emphasis`.
pub(super) fn emphasized(planes: &[Complex32], emphasis: &[f32]) -> Vec<Complex32> {
    let mut planes = planes.to_vec();
    for plane in planes.chunks_exact_mut(emphasis.len()) {
        plane.iter_mut().zip(emphasis).for_each(|(each, scale)| *each *= scale);
    }
    planes
}
