//! What a decomposition takes and gives.

use super::{Color, Placement, Pose};

/// The settings of a decomposition.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SceneOptions {
    /// The colour behind the objects. The default is the scene's median colour, or the picture that
    /// lies there if it is not even.
    pub background: Option<Color>,
    /// The most objects to find. The default is to go on until nothing is left.
    pub max_objects: Option<usize>,
    /// Seeds the resonator's starts.
    pub seed: u64,
    /// Whether to keep the resonator's similarities at every iteration.
    pub trace: bool,
}

setters!(SceneOptions {
    with_background: background = impl Into<Option<Color>>,
    with_max_objects: max_objects = impl Into<Option<usize>>,
    with_seed: seed = u64,
    with_trace: trace = bool,
});

/// An object that was found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SceneObject {
    /// What it is, and where.
    pub placement: Placement,
    /// How it is turned and scaled.
    pub pose: Pose,
    /// How much of it is there once the others are explained away: 1 for a whole copy, and less
    /// for one that is faint, hidden or of another shape.
    pub score: f32,
    /// Whether it fits closely. If not, it is only the nearest of the templates to what is there.
    pub found: bool,
    /// If asked for: the iterations of the resonator that proposed it. Refinement may have
    /// corrected its last guess.
    pub trace: Vec<Settling>,
}

/// The similarity of every item at one iteration, as a share of the factor's greatest.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settling {
    /// One for each template.
    pub template: Vec<f32>,
    /// One for each colour.
    pub color: Vec<f32>,
    /// One for each column.
    pub x: Vec<f32>,
    /// One for each row.
    pub y: Vec<f32>,
    /// One for each of the model's [angles](super::SceneModel::angle_steps).
    pub angle: Vec<f32>,
    /// One for each of its [scales](super::SceneModel::scale_steps).
    pub scale: Vec<f32>,
}

/// What a scene holds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scene {
    /// The objects, from left to right.
    pub objects: Vec<SceneObject>,
    /// The colour behind them.
    pub background: Color,
    /// The share of the scene's energy, apart from the background, that they do not explain.
    pub residual: f32,
}

impl Scene {
    /// What each object is, and where.
    pub fn placements(&self) -> Vec<Placement> {
        self.objects.iter().map(|object| object.placement).collect()
    }

    /// The same, with each object's pose.
    pub fn posed(&self) -> Vec<(Placement, Pose)> {
        self.objects.iter().map(|object| (object.placement, object.pose)).collect()
    }
}
