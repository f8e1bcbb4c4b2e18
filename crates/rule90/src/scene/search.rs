//! The search through a scene, one window at a time.
//!
//! A window is a small scene with a vector of its own. So an object takes the same time in a scene
//! of any size, and no time goes where nothing is left.

use super::account::{Account, Fit, PICTURE_MISFIT};
use super::attention::Attention;
use super::patch::Patch;
use super::residual::{Palette, Residual};
use super::shapes::Shapes;
use super::side::Side;
use super::window::{Found, Window};
use super::{Placement, Pose, SceneObject, SceneOptions, Settling};
use crate::Result;
use crate::runtime::checkpoint;

/// An object fits badly if its score is this far from one.
const MISFIT: f32 = 0.1;
/// A picture has specks that pass for up to this much of the template with least ink.
const SPECK: f32 = 0.6;
/// The most times that a window moves on after one object.
const MAX_MOVES: usize = 8;

/// The upright objects in a scene, which are explained away in its account.
pub(super) fn find(
    shapes: &Shapes,
    inks: &[Patch],
    palette: &Palette,
    account: &mut Account,
    is_lifted: bool,
    options: &SceneOptions,
) -> Result<Vec<SceneObject>> {
    let sums = Vec::from_iter(shapes.energies.iter().zip(&shapes.masses).map(|(&a, &b)| [a, b]));
    let mut search = Search {
        attention: Attention::new([shapes.x, shapes.y], &sums, &palette.tints, &account.residual)?,
        rows: vec![Vec::new(); shapes.y.len],
        power: account.residual.energy() / account.residual.pixels() as f32,
        shapes,
        inks,
        palette,
        options,
        account,
        is_lifted,
        count: 0,
        starts: 0,
    };
    search.find(options.max_objects.unwrap_or(usize::MAX))?;
    search.results()
}

/// A row and a column.
type Place = (usize, usize);

/// What it takes to close a window again.
struct Opening {
    /// The scene's place at the window's start.
    origin: Place,
    /// The objects that it was opened with.
    before: Vec<Placement>,
}

/// The `color` of a placement is an index into the palette here.
struct Search<'a> {
    shapes: &'a Shapes,
    inks: &'a [Patch],
    palette: &'a Palette,
    options: &'a SceneOptions,
    account: &'a mut Account,
    /// Whether the scene was lifted off a picture.
    is_lifted: bool,
    attention: Attention,
    /// What was explained away, by its row.
    rows: Vec<Vec<Found>>,
    count: usize,
    /// The mean energy of a pixel, before anything was explained away.
    power: f32,
    /// How often the resonator was started.
    starts: u64,
}

impl<'a> Search<'a> {
    /// Finds the objects, or the `wanted` number of them.
    fn find(&mut self, wanted: usize) -> Result<()> {
        // Clutter is told apart only at the end, and must not take the place of an object.
        let mut room = wanted;
        loop {
            self.fill(room)?;
            self.reconsider()?;
            self.fill(room)?;
            let was_full = self.count >= room;
            self.drop_clutter()?;
            if !was_full || self.count >= wanted {
                break;
            }
            room = room.saturating_mul(2);
        }
        let mut objects = self.objects();
        if objects.len() > wanted {
            objects.sort_by_cached_key(|&object| (self.score(object) - 1.0).abs().to_bits());
            objects[wanted..].iter().for_each(|&object| self.remove(object));
        }
        Ok(())
    }

    fn objects(&self) -> Vec<Placement> {
        self.rows.iter().flatten().map(|found| found.0).collect()
    }

    fn remove(&mut self, object: Placement) {
        self.rows[object.y].extract_if(.., |found| found.0 == object).next();
        self.count -= 1;
        self.add(1.0, object);
    }

    /// Explains objects away until there are `most`, or no place is worth a look.
    fn fill(&mut self, most: usize) -> Result<()> {
        // Each object lowers the cost, but revisions can drop objects, so the count is no bound.
        let mut rounds = 0..2 * self.shapes.x.len * self.shapes.y.len;
        while rounds.next().is_some()
            && self.count < most
            && let Some(place) = self.attention.next()
        {
            if !self.find_near(place)? {
                self.attention.dismiss(place);
            }
        }
        Ok(())
    }

    /// Explains away one object in sight of a place, and says whether there was one.
    fn find_near(&mut self, place: Place) -> Result<bool> {
        let (mut opening, mut window) = self.open(place)?;
        let is_above_noise = self.attention.is_above_noise(place);
        let proposal = window.propose(self.options, is_above_noise, &mut self.starts)?;
        let trace = proposal.as_ref().map(|(_, trace)| self.settling(trace, opening.origin));
        let mut object = proposal.map(|(object, _)| object);
        // Where a window ends, an object may only be the nearest to a better one beyond.
        let Shapes { x, y, .. } = self.shapes;
        for _ in 0..MAX_MOVES {
            let at_cut = |it: &Placement| x.is_at_cut(it.x) || y.is_at_cut(it.y);
            let Some(last) = object.filter(at_cut) else { break };
            let moved = self.in_scene(last, opening.origin);
            self.close(opening, window);
            (opening, window) = self.open((moved.y, moved.x))?;
            object = window.confirm(self.in_middle(moved))?;
        }
        if let Some(found) = object.zip(trace) {
            window.accept(found)?;
        }
        self.close(opening, window);
        Ok(object.is_some())
    }

    /// An object of a window, at its place in the scene.
    fn in_scene(&self, object: Placement, (top, left): Place) -> Placement {
        let Shapes { x, y, .. } = self.shapes;
        Placement { x: (object.x + left) % x.len, y: (object.y + top) % y.len, ..object }
    }

    /// An object of the scene, at its place in a window that is centred on it.
    fn in_middle(&self, object: Placement) -> Placement {
        Placement { x: self.shapes.x.middle(), y: self.shapes.y.middle(), ..object }
    }

    /// Gives each object that fits badly a second look.
    fn reconsider(&mut self) -> Result<()> {
        let fits_badly = |search: &Self, object| (search.score(object) - 1.0).abs() >= MISFIT;
        self.revisit(fits_badly, Window::reconsider)
    }

    fn drop_clutter(&mut self) -> Result<()> {
        if self.is_lifted {
            let energies = &self.shapes.energies;
            let speck = SPECK * SPECK * energies.iter().copied().fold(f32::MAX, f32::min);
            for object in self.objects() {
                let is_speck = self.score(object).powi(2) * energies[object.template] < speck;
                if is_speck || self.fit(object)?.misfit > PICTURE_MISFIT {
                    self.remove(object);
                }
            }
        }
        self.revisit(
            |search, object| search.attention.is_unexplained(object),
            |window, object| {
                window.drop_if_clutter(object);
                Ok(())
            },
        )
    }

    /// Runs `visit` on a window around each object that is `wanted`.
    fn revisit(
        &mut self,
        wanted: impl Fn(&Self, Placement) -> bool,
        visit: impl Fn(&mut Window<'a>, Placement) -> Result<()>,
    ) -> Result<()> {
        for object in self.objects() {
            let remains = self.rows[object.y].iter().any(|found| found.0 == object);
            if remains && wanted(self, object) {
                let (opening, mut window) = self.open((object.y, object.x))?;
                visit(&mut window, self.in_middle(object))?;
                self.close(opening, window);
            }
        }
        Ok(())
    }

    /// The window that is centred on a place, with the objects inside it.
    fn open(&mut self, place: Place) -> Result<(Opening, Window<'a>)> {
        checkpoint()?;
        let (shapes @ Shapes { x, y, .. }, palette) = (self.shapes, self.palette);
        let origin @ (top, left) = (y.origin(place.0), x.origin(place.1));
        let local = |object: Placement| Placement {
            x: (object.x + x.len - left) % x.len,
            y: (object.y + y.len - top) % y.len,
            ..object
        };
        let mut objects = Vec::new();
        for row in y.places() {
            let is_inside = |found: &mut Found| x.places().contains(&local(found.0).x);
            objects.extend(self.rows[(top + row) % y.len].extract_if(.., is_inside));
        }
        let before = objects.iter().map(|found| found.0).collect();
        objects.iter_mut().for_each(|found| found.0 = local(found.0));

        let Account { residual, explained, .. } = &*self.account;
        let residual = Residual { shapes, palette, channels: residual.cut(shapes, origin) };
        let window = Window::new(residual, &explained.cut(shapes, origin), objects, self.power);
        Ok((Opening { origin, before }, window))
    }

    /// Takes a window's objects back, and enters those that came or went.
    fn close(&mut self, Opening { origin, mut before }: Opening, window: Window) {
        self.count = self.count + window.objects.len() - before.len();
        for (local, trace) in window.objects {
            let object = self.in_scene(local, origin);
            match before.iter().position(|&old| old == object) {
                Some(at) => drop(before.swap_remove(at)),
                None => self.add(-1.0, object),
            }
            self.rows[object.y].push((object, trace));
        }
        before.into_iter().for_each(|object| self.add(1.0, object));
    }

    /// Explains an object away with -1, and puts it back with 1.
    fn add(&mut self, times: f32, object: Placement) {
        let ink = self.inks[object.template].placed(object);
        self.account.add(times, &ink, self.palette.tints[object.color]);
        self.attention.update(&self.account.residual, ink.area);
    }

    /// How much of an object is there, once the others are explained away.
    fn score(&self, object: Placement) -> f32 {
        let ink = self.inks[object.template].placed(object);
        1.0 + self.account.amount(&ink, self.palette.tints[object.color])
    }

    fn fit(&self, object: Placement) -> Result<Fit> {
        let ink = self.inks[object.template].placed(object);
        self.account.fit(&ink, self.palette.tints[object.color])
    }

    /// A resonator's similarities, from the places of a window to those of the scene.
    fn settling(&self, trace: &[f32], (top, left): Place) -> Vec<Settling> {
        let (Shapes { x, y, energies, .. }, palette) = (self.shapes, self.palette);
        let spread = |side: &Side, similarities: &[f32], origin: usize| {
            let mut all = similarities.to_vec();
            all.resize(side.len, 0.0);
            all.rotate_right(origin);
            all
        };
        let settling = |row: &[f32]| {
            let (columns, rest) = row.split_at(x.window);
            let (rows, rest) = rest.split_at(y.window);
            let (visible, template) = rest.split_at(palette.tints.len());
            let (x, y) = (spread(x, columns, left), spread(y, rows, top));
            let (template, color) = (template.into(), palette.spread(visible));
            Settling { template, color, x, y, angle: Vec::new(), scale: Vec::new() }
        };
        let width = x.window + y.window + palette.tints.len() + energies.len();
        trace.chunks_exact(width).map(settling).collect()
    }

    fn results(mut self) -> Result<Vec<SceneObject>> {
        let found = std::mem::take(&mut self.rows).into_iter().flatten();
        let result = |(object, trace): Found| {
            Ok(SceneObject {
                placement: Placement { color: self.palette.indices[object.color], ..object },
                pose: Pose::default(),
                score: self.score(object),
                found: self.fit(object)?.found,
                trace,
            })
        };
        found.map(result).collect()
    }
}
