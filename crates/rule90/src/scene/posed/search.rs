//! The search through a scene for objects with poses, one place at a time.

use rule90_core::{greatest, seeds};

use super::Figures;
use super::seeker::{Guess, Iteration, Seeker};
use super::view::View;
use crate::Result;
use crate::runtime::checkpoint;
use crate::scene::account::{self, Account, Fit};
use crate::scene::attention::Attention;
use crate::scene::patch::{Area, Patch, Point};
use crate::scene::residual::Palette;
use crate::scene::side::Side;
use crate::scene::stencil::Frame;
use crate::scene::{Placement, Pose, Poses, SceneObject, SceneOptions, Settling, grid, ink};
use crate::verdict::surprise_needed;

/// The most colours that are tried at a place, and the most blobs in each.
const MAX_TRIES: usize = 3;
/// Ink with less than this share of the faintest object's energy is not looked at.
const LEAST_ENERGY: f32 = 0.15;
/// Explaining more than half of an object away lowers the energy, so the search comes to an end.
const LEAST_AMOUNT: f32 = 0.501;
/// An object must show this share of its edges.
const LEAST_EDGES: f32 = 0.25;
/// An object with more misfit than this gets a second look, once its neighbours are known.
const LOOSE_MISFIT: f32 = 0.06;
/// One with more than this is clutter. Among so many poses, some shape fits a part of anything.
const CLUTTER_MISFIT: f32 = 0.5;
/// The rounds of second looks.
const REVISIONS: usize = 2;

/// An object that was explained away. Its `color` is an index into the palette.
struct Object {
    guess: Guess,
    color: usize,
    ink: Patch,
    trace: Vec<Settling>,
}

struct Search<'a> {
    figures: &'a Figures,
    palette: &'a Palette,
    options: &'a SceneOptions,
    account: &'a mut Account,
    attention: Attention,
    objects: Vec<Object>,
    /// Ink with less energy than this is not looked at.
    least_energy: f32,
    /// An object with more misfit than this is dropped.
    most_misfit: f32,
    /// How many blobs were looked at.
    looks: u64,
}

/// The objects in a scene, which are explained away in its account.
pub fn find(
    figures: &Figures,
    palette: &Palette,
    account: &mut Account,
    is_lifted: bool,
    options: &SceneOptions,
) -> Result<Vec<SceneObject>> {
    // Attention goes by the objects at their smallest. A larger one fills its cells no less.
    let ((height, width), low) = (account.residual.size(), figures.freedom.scales.0);
    let reach = (2.0 * low * figures.range(|it| it.radius).1).ceil() as usize;
    let [x, y] = [width, height].map(|len| Side::new(len, 0..reach.min(len)));
    let sums = |figure: &super::Figure| [figure.stencil.energy, figure.stencil.mass];
    let sums = Vec::from_iter(figures.all.iter().map(|it| sums(it).map(|sum| sum * low * low)));
    let mut search = Search {
        attention: Attention::new([x, y], &sums, &palette.tints, &account.residual)?,
        figures,
        palette,
        options,
        account,
        objects: Vec::new(),
        least_energy: LEAST_ENERGY * low * low * figures.range(|it| it.energy).0,
        most_misfit: if is_lifted { account::PICTURE_MISFIT } else { CLUTTER_MISFIT },
        looks: 0,
    };
    let wanted = options.max_objects.unwrap_or(usize::MAX);
    search.fill(wanted)?;
    for _ in 0..REVISIONS {
        if !search.revise()? {
            break;
        }
        search.fill(wanted)?;
    }
    search.keep_best(wanted)?;
    let objects = std::mem::take(&mut search.objects);
    objects.into_iter().map(|object| search.result(object)).collect()
}

impl Search<'_> {
    /// Explains objects away until `wanted` of them are found, or no place is worth a look.
    fn fill(&mut self, wanted: usize) -> Result<()> {
        let mut found = 0;
        for object in &self.objects {
            found += usize::from(self.fit(object)?.found);
        }
        while found < wanted
            && let Some(place) = self.attention.next()
        {
            let near = self.attention.area(place);
            let mut colors = self.colors_in(near).into_iter();
            match colors.find_map(|color| self.look(near, color, None).transpose()).transpose()? {
                Some(object) => {
                    self.add(-1.0, &object);
                    found += usize::from(self.fit(&object)?.found);
                    self.objects.push(object);
                }
                None => self.attention.dismiss(place),
            }
        }
        Ok(())
    }

    /// The colours of the ink that is left in an area, the commonest first.
    fn colors_in(&self, area: Area) -> Vec<usize> {
        let (Account { residual, noise, .. }, tints) = (&*self.account, &self.palette.tints);
        // Three deviations of the noise, and more than rounding leaves.
        let least_square = 9.0 * noise + 1e-6;
        let mut energies = vec![0.0; tints.len()];
        area.runs(residual.size(), |_, pixels| {
            for pixel in residual.run(&pixels) {
                if grid::square(pixel) > least_square {
                    let color = ink::nearest_tint(pixel, tints.iter().copied());
                    let ink = grid::dot(pixel, tints[color]).max(0.0) / grid::square(tints[color]);
                    energies[color] += ink * ink;
                }
            }
        });
        let is_enough = |&color: &usize| energies[color] > self.least_energy / 2.0;
        let mut colors = Vec::from_iter((0..tints.len()).filter(is_enough));
        colors.sort_by(|&a, &b| energies[b].total_cmp(&energies[a]));
        colors.truncate(MAX_TRIES);
        colors
    }

    /// An object that reaches into an area, in about this colour. It has to beat an `earlier` one.
    fn look(
        &mut self,
        near: Area,
        color: usize,
        earlier: Option<&Object>,
    ) -> Result<Option<Object>> {
        checkpoint()?;
        let (figures, [low, high]) = (self.figures, near.corners());
        let (radii, peak) = (figures.radii(), figures.range(|it| it.peak).0);
        let area = near.grown((2.0 * radii.1) as usize);
        let view = View::new(self.account, area, self.palette.tints[color], radii, peak)?;
        let middle = [0, 1].map(|side| low[side].midpoint(high[side]));
        let least_energy = self.least_energy;
        let blobs = view.blobs(near).into_iter().filter(|blob| blob.energy > least_energy);
        for blob in blobs.take(MAX_TRIES) {
            self.looks += 1;
            let mut seeker = Seeker::new(figures, &view);
            if let Some(earlier) = earlier {
                seeker.consider(Guess { run: None, ..earlier.guess })?;
            }
            let key = seeds::stream(self.options.seed, self.looks);
            let Some((guess, matched)) = seeker.seek(&blob, middle, key)? else { continue };
            let ink = figures.stencil(guess.template).stamp(guess.frame)?;
            let color = self.color_of(&ink);
            if matched.edges >= LEAST_EDGES && self.is_there(&ink, color)? {
                let trace =
                    match guess.run.map(|run| &seeker.runs[run]).filter(|_| self.options.trace) {
                        Some(run) => run.iter().map(|each| self.settling(each, &ink)).collect(),
                        None => earlier.map(|earlier| earlier.trace.clone()).unwrap_or_default(),
                    };
                return Ok(Some(Object { guess, color, ink, trace }));
            }
        }
        Ok(None)
    }

    /// How much the energy of the residual would fall if some ink were explained away in each colour.
    fn gains(&self, ink: &Patch) -> Vec<f32> {
        let (seen, energy) = (self.account.residual.by_channel(ink), ink.energy());
        let gain = |&tint| 2.0 * grid::dot(seen, tint) - energy * grid::square(tint);
        self.palette.tints.iter().map(gain).collect()
    }

    fn color_of(&self, ink: &Patch) -> usize {
        greatest(self.gains(ink))
    }

    /// Whether more than half of an object is in the residual, and more than noise would put there.
    fn is_there(&self, ink: &Patch, color: usize) -> Result<bool> {
        let (Figures { all, angles, scales, .. }, tints) = (self.figures, &self.palette.tints);
        let amount = self.account.amount(ink, tints[color]);
        let (pixels, explained) = (self.account.residual.pixels(), amount * amount * ink.energy());
        let space = [pixels, all.len(), angles.len(), scales.len(), tints.len()];
        let surprise = surprise_needed(space.iter().map(|&len| len as f64).product()) as f32;
        let noise = self.account.noise / grid::square(tints[color]);
        let is_there =
            amount > LEAST_AMOUNT && explained > (2.0 * surprise * noise).max(self.least_energy);
        if is_there {
            account::check_amount(amount)?;
        }
        Ok(is_there)
    }

    /// Looks again at each object that fits loosely, and says whether there was one.
    fn revise(&mut self) -> Result<bool> {
        let mut any = false;
        for old in std::mem::take(&mut self.objects) {
            // A second look is wasted on a close fit, and on most of a picture's clutter.
            if !(LOOSE_MISFIT..=2.0 * self.most_misfit).contains(&self.fit(&old)?.misfit) {
                self.objects.push(old);
                continue;
            }
            self.add(1.0, &old);
            let new = self.look(old.ink.area, old.color, Some(&old))?;
            any |= new.as_ref().is_none_or(|new| new.guess.run.is_some());
            if let Some(new) = new {
                self.add(-1.0, &new);
                self.objects.push(new);
            }
        }
        Ok(any)
    }

    /// Puts back the clutter, and all but the `wanted` number of objects that fit best.
    fn keep_best(&mut self, wanted: usize) -> Result<()> {
        let mut ranked = Vec::new();
        for object in std::mem::take(&mut self.objects) {
            ranked.push((self.fit(&object)?.misfit, object));
        }
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (rank, (misfit, object)) in ranked.into_iter().enumerate() {
            if rank < wanted && misfit <= self.most_misfit {
                self.objects.push(object);
            } else {
                self.add(1.0, &object);
            }
        }
        Ok(())
    }

    /// Explains an object away with -1, and puts it back with 1.
    fn add(&mut self, times: f32, object: &Object) {
        self.account.add(times, &object.ink, self.palette.tints[object.color]);
        self.attention.update(&self.account.residual, object.ink.area);
    }

    fn fit(&self, object: &Object) -> Result<Fit> {
        self.account.fit(&object.ink.trimmed()?, self.palette.tints[object.color])
    }

    /// The scene's column and row that are nearest to a point.
    fn pixel(&self, [x, y]: Point) -> (usize, usize) {
        let (height, width) = self.account.residual.size();
        let wrapped = |at: f32, len: usize| (at.round() as isize).rem_euclid(len as isize) as usize;
        (wrapped(x, width), wrapped(y, height))
    }

    /// The similarities of an iteration that led to some ink, over the scene's places.
    fn settling(&self, iteration: &Iteration, ink: &Patch) -> Settling {
        let (height, width) = self.account.residual.size();
        let (mut columns, mut rows) = (vec![0.0_f32; width], vec![0.0_f32; height]);
        for &(corner, similarity) in &iteration.corners {
            let (x, y) = self.pixel(corner);
            (columns[x], rows[y]) = (columns[x].max(similarity), rows[y].max(similarity));
        }
        let shares = |values: &[f32]| {
            let most = values[greatest(values)].max(f32::MIN_POSITIVE);
            Vec::from_iter(values.iter().map(|value| (value / most).max(-1.0)))
        };
        let Poses { rotate, scales } = self.figures.poses;
        Settling {
            template: shares(&iteration.templates),
            color: self.palette.spread(&shares(&self.gains(ink))),
            x: shares(&columns),
            y: shares(&rows),
            angle: if rotate { shares(&iteration.angles) } else { Vec::new() },
            scale: scales.map_or_default(|_| shares(&iteration.scales)),
        }
    }

    fn result(&self, object: Object) -> Result<SceneObject> {
        let Guess { template, frame: frame @ Frame { angle, scale, .. }, .. } = object.guess;
        let corner = self.figures.stencil(template).corner(frame);
        let ((x, y), [right, down]) = (self.pixel(corner), corner.map(|at| at - at.round()));
        let (low, high) = self.figures.poses.scale_range();
        Ok(SceneObject {
            placement: Placement { template, color: self.palette.indices[object.color], x, y },
            pose: Pose {
                angle: angle.to_degrees().into(),
                scale: f64::from(scale).clamp(low, high),
                offset: (right.into(), down.into()),
            },
            score: 1.0 + self.account.amount(&object.ink, self.palette.tints[object.color]),
            found: self.fit(&object)?.found,
            trace: object.trace,
        })
    }
}
