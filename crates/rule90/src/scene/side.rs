//! How windows and cells divide one side of a scene.

use std::ops::Range;

/// The fewest pixels along a cell.
const LEAST_CELL: usize = 6;
/// Windows are multiples of this, which suits the Fourier transform and the SIMD registers.
const WINDOW_STEP: usize = 16;

/// The width or the height of a scene. A *place* on it is that of a template's corner.
#[derive(Clone, Copy)]
pub(super) struct Side {
    /// Pixels along the scene.
    pub len: usize,
    /// Pixels along a window: room for an object, and for those that overlap it.
    pub window: usize,
    /// Blank pixels before the ink of any template.
    pub margin: usize,
    /// Pixels from there to the last ink of any template.
    pub reach: usize,
    /// Cells along the scene. One is about half as long as the reach.
    pub cells: usize,
}

impl Side {
    pub fn new(len: usize, ink: Range<usize>) -> Self {
        let (reach, cell) = (ink.len(), ink.len().div_ceil(2).max(LEAST_CELL));
        let side = Self { len, window: len, margin: ink.start, reach, cells: (len / cell).max(1) };
        let room = (reach + 2 * (side.sight() + side.rim()) + 1).max(3 * reach);
        Self { window: room.next_multiple_of(WINDOW_STEP).min(len), ..side }
    }

    /// The distance from the middle of a cell to the far ends of those next to it.
    fn sight(&self) -> usize {
        (3 * self.len.div_ceil(self.cells)).div_ceil(2)
    }

    /// Ink keeps this far from where a window is cut, as the cut would pass for its edge.
    fn rim(&self) -> usize {
        self.reach.div_ceil(8)
    }

    /// Whether a window is as long as the scene, and so wraps around as the scene does.
    fn is_whole(&self) -> bool {
        self.window == self.len
    }

    /// The pixels of a cell.
    pub fn cell(&self, index: usize) -> Range<usize> {
        index * self.len / self.cells..(index + 1) * self.len / self.cells
    }

    /// The cell in which the ink of an object at `place` starts.
    pub fn cell_at(&self, place: usize) -> usize {
        self.cell_of((place + self.margin) as isize)
    }

    /// The cell that holds a pixel.
    pub fn cell_of(&self, pixel: isize) -> usize {
        ((pixel.rem_euclid(self.len as isize) as usize + 1) * self.cells - 1) / self.len
    }

    /// The middle one of the places whose ink starts in a cell.
    pub fn place_in(&self, cell: usize) -> usize {
        let Range { start, end } = self.cell(cell);
        (start.midpoint(end) + self.len - self.margin) % self.len
    }

    /// How many cells the ink of an object can touch.
    pub fn span(&self) -> usize {
        self.cells_over(self.reach)
    }

    /// How many cells a run of so many pixels can touch.
    pub fn cells_over(&self, pixels: usize) -> usize {
        (1 + (pixels - 1).div_ceil(self.len / self.cells)).min(self.cells)
    }

    /// `count` cells, from `back` before `cell` on.
    pub fn cells_around(
        &self,
        cell: usize,
        back: usize,
        count: usize,
    ) -> impl Iterator<Item = usize> + Clone + use<> {
        let cells = self.cells;
        (0..count.min(cells)).map(move |step| (cell + cells - back + step) % cells)
    }

    /// The places in a window at which an object is wholly inside.
    pub fn places(&self) -> Range<usize> {
        if self.is_whole() {
            0..self.len
        } else {
            self.rim()..self.window - self.reach - self.rim() + 1
        }
    }

    /// Whether a place is the first or the last of a window that is cut from a longer scene.
    pub fn is_at_cut(&self, place: usize) -> bool {
        !self.is_whole() && (place == self.places().start || place + 1 == self.places().end)
    }

    /// The middle one of the places.
    pub fn middle(&self) -> usize {
        self.places().start.midpoint(self.places().end)
    }

    /// The scene's place at the start of a window that is centred on `place`.
    pub fn origin(&self, place: usize) -> usize {
        (place + self.len - self.middle()) % self.len
    }

    /// The places in a window that lie in the middle cell or next to it.
    pub fn in_sight(&self) -> Range<usize> {
        let (Range { start, end }, middle) = (self.places(), self.middle());
        middle.saturating_sub(self.sight()).max(start)..end.min(middle + self.sight() + 1)
    }

    /// The places in a window that are up to `radius` from one, from left to right.
    pub fn near(&self, place: usize, radius: usize) -> impl Iterator<Item = usize> + use<> {
        let (window, Range { start, end }) = (self.window, self.places());
        let span = if self.is_whole() {
            let first = place + window - radius.min(window / 2);
            first..first + window.min(2 * radius + 1)
        } else {
            place.saturating_sub(radius).max(start)..end.min(place + radius + 1)
        };
        span.map(move |at| at % window)
    }

    /// The distance between two places in a window.
    pub fn distance(&self, a: usize, b: usize) -> usize {
        let straight = a.abs_diff(b);
        if self.is_whole() { straight.min(self.len - straight) } else { straight }
    }
}
