//! The search through a scene, one window at a time.
//!
//! A window is a small scene with a vector of its own. So an object takes the same time in a scene
//! of any size, and no time goes where nothing is left.

use super::attention::Attention;
use super::canvas::Canvas;
use super::grid::{self, Image};
use super::residual::{Palette, Residual};
use super::shapes::Shapes;
use super::side::Side;
use super::window::{Found, Window};
use super::{Placement, Scene, SceneModel, SceneObject, SceneOptions, Settling, check_color};
use crate::error::check_same_dim;
use crate::model::phasor::Phasor;
use crate::runtime::checkpoint;
use crate::{Result, limits};

/// An object fits badly if its score is this far from one.
const MISFIT: f32 = 0.1;
/// The most times that a window moves on after one object.
const MAX_MOVES: usize = 8;
/// The two canvases, and working memory.
const BYTES_A_PIXEL: usize = 32;

impl SceneModel {
    /// The objects in an image. It is encoded, and the search is given only the vector.
    pub fn decompose(&self, image: &Image, options: &SceneOptions) -> Result<Scene> {
        let vector = self.encode(image)?;
        limits::check_memory(image.pixels.len(), size_of::<f32>())?;
        let background = options.background.unwrap_or_else(|| grid::median(&image.pixels));
        self.decompose_vector(&vector, &options.with_background(background))
    }

    /// The objects in one vector that [`Self::encode`] made, or in a sum of such vectors.
    pub fn decompose_vector(&self, vector: &Phasor, options: &SceneOptions) -> Result<Scene> {
        check_same_dim(self.dim(), vector.dim())?;
        require!(vector.len() == 1, "a scene is one vector, not {}", vector.len());
        limits::check_memory(self.torus.pixels(), BYTES_A_PIXEL)?;
        let mut canvas = Canvas::read_out(self, vector.components())?;
        let background = options.background.unwrap_or_else(|| canvas.median());
        check_color("the background", &background)?;
        canvas.subtract(background);

        let (whole, noise) = (canvas.energy(), 1e-9 * self.torus.pixels() as f32);
        let share = |left: f32| if whole > noise { left / whole } else { 0.0 };
        let Some(palette) = &Palette::new(&self.colors, background)? else {
            return Ok(Scene { objects: Vec::new(), background, residual: share(whole) });
        };
        let mut search = Search {
            shapes: &self.shapes,
            palette,
            options,
            attention: Attention::new(&self.shapes, &palette.tints, &canvas)?,
            explained: Canvas::blank(self)?,
            residual: canvas,
            rows: vec![Vec::new(); self.size().0],
            power: whole / self.torus.pixels() as f32,
            count: 0,
            starts: 0,
        };
        search.find(options.max_objects.unwrap_or(usize::MAX))?;
        let residual = share(search.residual.energy());
        Ok(Scene { objects: search.results(), background, residual })
    }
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
    palette: &'a Palette,
    options: &'a SceneOptions,
    residual: Canvas<'a>,
    /// The sum of the objects.
    explained: Canvas<'a>,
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
        let mut objects: Vec<_> = self.rows.iter().flatten().map(|found| found.0).collect();
        if objects.len() > wanted {
            objects.sort_by_cached_key(|&object| (self.score(object) - 1.0).abs().to_bits());
            for object in objects.split_off(wanted) {
                self.rows[object.y].extract_if(.., |found| found.0 == object).next();
                self.add(1.0, object);
            }
        }
        Ok(())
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
        for object in self.rows.iter().flatten().map(|found| found.0).collect::<Vec<_>>() {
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

        let residual = Residual { shapes, palette, channels: self.residual.cut(origin) };
        let window = Window::new(residual, &self.explained.cut(origin), objects, self.power);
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
        let tint = self.palette.tints[object.color].map(|value| times * value);
        self.residual.add(object, tint);
        self.explained.add(object, tint.map(|value| -value));
        self.attention.update(&self.residual, object);
    }

    /// How much of an object is there, once the others are explained away.
    fn score(&self, object: Placement) -> f32 {
        let tint = self.palette.tints[object.color];
        let energy = self.shapes.energy(object.template, tint);
        1.0 + grid::dot(self.residual.by_channel(object), tint) / energy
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
            let mut color = vec![0.0; palette.colors];
            palette.indices.iter().zip(visible).for_each(|(&at, &each)| color[at] = each);
            let (x, y) = (spread(x, columns, left), spread(y, rows, top));
            Settling { template: template.into(), color, x, y }
        };
        let width = x.window + y.window + palette.tints.len() + energies.len();
        trace.chunks_exact(width).map(settling).collect()
    }

    fn results(mut self) -> Vec<SceneObject> {
        let found = std::mem::take(&mut self.rows).into_iter().flatten();
        let result = |(object, trace): Found| SceneObject {
            placement: Placement { color: self.palette.indices[object.color], ..object },
            score: self.score(object),
            trace,
        };
        let mut objects: Vec<_> = found.map(result).collect();
        objects.sort_by_key(|&SceneObject { placement, .. }| (placement.x, placement.y, placement));
        objects
    }
}
