//! The class `SceneModel`, and images as arrays.

use std::collections::BTreeMap;
use std::path::PathBuf;

use numpy::{PyArray1, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use rule90::Dtype;
use rule90::any::ModelName;
use rule90::io::Save;
use rule90::scene::{
    self, Color, Grid, Image, Placement, Pose, Poses, SceneObject, SceneOptions, Settling,
};

use crate::arguments::{self, Array, Int, optional};
use crate::batch::Batch;
use crate::call::{OrRaise, collect, room_for, run};
use crate::models::model_of;
use crate::models::phasor::Phasor;
use crate::results::Axes;
use crate::{files, results};

/// The shape and the values of an array. Unsigned values of 8 and 16 bits are scaled from their full
/// range, unless they are a mask of zeros and ones.
fn intensities(array: Array) -> PyResult<(Vec<usize>, Vec<f32>)> {
    let mut values = array.values::<f32>()?;
    if let Dtype::Unsigned(bytes @ (1 | 2)) = array.dtype()?
        && values.iter().any(|&value| value > 1.0)
    {
        let full = ((1 << (8 * bytes)) - 1) as f32;
        values.iter_mut().for_each(|value| *value /= full);
    }
    Ok((array.shape().to_vec(), values))
}

/// The same for rows and columns of pixels, which are counted before they are read.
fn pixels(object: &Bound<PyAny>) -> PyResult<(Vec<usize>, Vec<f32>)> {
    let array = Array::new(object)?;
    if let [height, width, ..] = *array.shape() {
        scene::check_size((height, width)).or_raise()?;
    }
    intensities(array)
}

pub fn wrong_shape<T>(what: &str, wanted: &str, shape: &[usize]) -> PyResult<T> {
    Err(PyValueError::new_err(format!("{what} must have the shape {wanted}, not {shape:?}")))
}

/// Colours from three values each, or from one for grey.
fn widened(values: Vec<f32>, channels: usize) -> Vec<Color> {
    if channels == 3 {
        values.as_chunks().0.to_vec()
    } else {
        values.into_iter().map(|grey| [grey; 3]).collect()
    }
}

/// As arrays, Pillow's images of these modes hold palette indices or other channels than ours.
const FOREIGN_MODES: [&str; 7] = ["P", "PA", "LA", "CMYK", "YCbCr", "LAB", "HSV"];

fn image(object: &Bound<PyAny>) -> PyResult<Image> {
    let mode = object.getattr("mode").and_then(|mode| mode.extract::<String>());
    let (shape, values) = if mode.is_ok_and(|mode| FOREIGN_MODES.contains(&&*mode)) {
        pixels(&object.call_method1("convert", ("RGBA",))?)?
    } else {
        pixels(object)?
    };
    room_for(shape.iter().take(2).product(), size_of::<[f32; 4]>() + size_of::<Color>())?;
    let image = match shape[..] {
        [height, width] | [height, width, 1] => Image::new(widened(values, 1), (height, width)),
        [height, width, 3] => Image::new(widened(values, 3), (height, width)),
        [height, width, 4] => Grid::new(values.as_chunks().0.to_vec(), (height, width))
            .map(|layer| Image::from_layer(&layer)),
        _ => return wrong_shape("an image", "(height, width) or (height, width, 3 or 4)", &shape),
    };
    image.or_raise()
}

fn color(object: &Bound<PyAny>) -> PyResult<Color> {
    let (shape, values) = intensities(Array::new(object)?)?;
    match values[..] {
        [grey] => Ok([grey; 3]),
        [red, green, blue] => Ok([red, green, blue]),
        _ => wrong_shape("the background", "() or (3,)", &shape),
    }
}

fn template(object: &Bound<PyAny>) -> PyResult<scene::Template> {
    let (shape, values) = pixels(object)?;
    match shape[..] {
        [height, width] => Grid::new(values, (height, width)).or_raise(),
        _ => wrong_shape("each template", "(height, width)", &shape),
    }
}

/// A `SceneObject`, or a sequence of its fields. The angle and the scale may be left out.
fn posed(object: &Bound<PyAny>, (height, width): (usize, usize)) -> PyResult<(Placement, Pose)> {
    // Asking a tuple for what it lacks takes longer than drawing it.
    let tuple = object.cast_exact::<PyTuple>().ok();
    let named = |name: &str| tuple.is_none().then(|| object.getattr(name).ok()).flatten();
    let field = |at: usize, name: &str| match tuple {
        Some(tuple) if at >= tuple.len() => None,
        _ => named(name).or_else(|| object.get_item(at).ok()),
    };
    let whole = |at: usize, name: &str| -> PyResult<Int> {
        field(at, name).map_or_else(|| object.get_item(at), Ok)?.extract()
    };
    let placement = Placement {
        template: whole(0, "template")?.get("the template")?,
        color: whole(1, "color")?.get("the colour")?,
        x: whole(2, "x")?.0.rem_euclid(width as i128) as usize,
        y: whole(3, "y")?.0.rem_euclid(height as i128) as usize,
    };
    let real = |at, name, default| field(at, name).map_or(Ok(default), |it| it.extract());
    let offset = named("offset").map_or(Ok([0.0; 2]), |offset| offset.extract())?;
    let pose =
        Pose::default().with_angle(real(4, "angle", 0.0)?).with_scale(real(5, "scale", 1.0)?);
    Ok((placement, pose.with_offset(offset.into())))
}

fn scale_range(object: &Bound<PyAny>) -> PyResult<(f64, f64)> {
    let wrong =
        |_| PyValueError::new_err(format!("scales must be a pair (low, high), not {object:?}"));
    object.extract::<[f64; 2]>().map(Into::into).map_err(wrong)
}

fn image_array<'py>(py: Python<'py>, image: &Image) -> PyResult<Bound<'py, PyAny>> {
    let (height, width) = image.size();
    room_for(height * width, size_of::<Color>())?;
    let values = PyArray1::from_slice(py, image.pixels().as_flattened());
    Ok(values.reshape([height, width, 3])?.into_any())
}

fn template_arrays<'py>(
    py: Python<'py>,
    templates: &[scene::Template],
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let array = |each: &scene::Template| {
        room_for(each.pixels().len(), size_of::<f32>())?;
        Axes::flat(py).rows(each.pixels().to_vec(), each.size().1)
    };
    templates.iter().map(array).collect()
}

fn found_object<'py>(py: Python<'py>, object: &SceneObject) -> PyResult<Bound<'py, PyAny>> {
    let Placement { template, color, x, y } = object.placement;
    let mut trace = BTreeMap::new();
    if let Some(first) = object.trace.first() {
        let factors: fn(&Settling) -> [&[f32]; 6] =
            |it| [&it.template, &it.color, &it.x, &it.y, &it.angle, &it.scale];
        for (at, name) in ["template", "color", "x", "y", "angle", "scale"].into_iter().enumerate()
        {
            let values = object.trace.iter().flat_map(|each| factors(each)[at]).copied();
            if let width @ 1.. = factors(first)[at].len() {
                trace.insert(name, Axes::flat(py).rows(values.collect(), width)?);
            }
        }
    }
    let (trace, Pose { angle, scale, offset, .. }) =
        ((!trace.is_empty()).then_some(trace), object.pose);
    let fields = (template, color, x, y, object.score, trace, angle, scale, offset, object.found);
    results::instance(py, "SceneObject", fields.into_pyobject(py)?.iter().collect())
}

/// Finds the shape, colour and position of each object in a scene, from one vector for the scene.
///
/// ``templates`` is an array ``(T, h, w)`` from 0 to 1, or a list of such that differ in size.
/// ``colors`` is ``(C, 3)``, or ``(C,)`` for shades of grey; ``None`` is white and black. ``size`` is
/// the scenes' ``(height, width)``. Arrays of ``uint8`` and ``uint16`` are scaled from their range.
///
/// With ``rotate``, objects may be turned by any angle. With ``scales=(low, high)``, they may have any
/// size from ``low`` to ``high`` times their template's.
#[pyclass(module = "rule90", frozen, eq)]
#[derive(PartialEq)]
pub struct SceneModel(pub scene::SceneModel);

#[pymethods]
impl SceneModel {
    #[new]
    #[pyo3(signature = (templates, colors, size, *, rotate=false, scales=None))]
    fn new(
        py: Python,
        templates: &Bound<PyAny>,
        colors: Option<&Bound<PyAny>>,
        size: [Int; 2],
        rotate: bool,
        scales: Option<&Bound<PyAny>>,
    ) -> PyResult<Self> {
        let templates = arguments::at_most(scene::MAX_TEMPLATES, "templates", templates)?;
        let templates = collect(templates.iter().map(template))?;
        let colors = colors.map(Array::new).transpose()?;
        let (shape, values) = colors.map_or(Ok((vec![2], vec![1.0, 0.0])), intensities)?;
        room_for(values.len(), size_of::<Color>())?;
        let colors = match shape[..] {
            [_] => widened(values, 1),
            [_, channels @ (1 | 3)] => widened(values, channels),
            _ => return wrong_shape("the colours", "(C, 3), or (C,) for grey", &shape),
        };
        let size = (size[0].get("the height")?, size[1].get("the width")?);
        let poses =
            Poses::default().with_rotate(rotate).with_scales(scales.map(scale_range).transpose()?);
        run(py, || scene::SceneModel::posed(&templates, &colors, size, poses)).map(Self)
    }

    /// The templates, as a list of arrays.
    #[getter]
    fn templates<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        template_arrays(py, self.0.templates())
    }

    /// The colours, ``(C, 3)``.
    #[getter]
    fn colors<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Axes::flat(py).rows(self.0.colors().as_flattened().to_vec(), 3)
    }

    /// The height and the width of a scene.
    #[getter]
    fn size(&self) -> (usize, usize) {
        self.0.size()
    }

    /// Whether objects may be turned.
    #[getter]
    fn rotate(&self) -> bool {
        self.0.poses().rotate
    }

    /// The least and the greatest scale of an object, if they were given.
    #[getter]
    fn scales(&self) -> Option<(f64, f64)> {
        self.0.poses().scales
    }

    /// Components in a scene's vector.
    #[getter]
    fn dim(&self) -> usize {
        self.0.dim()
    }

    /// The three vectors ``X``, ``Y`` and ``Z``, whose powers stand for a column, a row and a channel.
    #[getter]
    fn axes(&self, py: Python) -> PyResult<Phasor> {
        Ok(Phasor::new(run(py, || self.0.axes())?, Batch::Flat))
    }

    /// One vector for an image: the sum of ``image[y, x, c] * X**x * Y**y * Z**c``.
    fn encode(&self, py: Python, image: &Bound<PyAny>) -> PyResult<Phasor> {
        let image = self::image(image)?;
        Ok(Phasor::new(run(py, || self.0.encode(&image))?, Batch::Single))
    }

    /// The objects in an image, or in its vector, as a ``Scene``: a list of ``SceneObject``.
    ///
    /// The search is given only the vector, and goes on until nothing is left or it has ``max_objects``.
    /// ``background`` is a colour or a shade of grey: by default the scene's median colour, or the
    /// picture that lies behind the objects if it is not even.
    /// ``trace`` keeps the resonator's similarities at every iteration.
    #[pyo3(
        signature = (image, *, background=None, max_objects=None, seed=Some(Int(0)), trace=false),
        text_signature = "($self, image, *, background=None, max_objects=None, seed=0, trace=False)"
    )]
    fn decompose<'py>(
        &self,
        py: Python<'py>,
        image: &Bound<PyAny>,
        background: Option<&Bound<PyAny>>,
        max_objects: Option<Int>,
        seed: Option<Int>,
        trace: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let options = SceneOptions::default()
            .with_background(background.map(color).transpose()?)
            .with_max_objects(optional(max_objects, "max_objects")?)
            .with_seed(arguments::seed_or_fresh(seed)?)
            .with_trace(trace);
        let scene = if model_of(image) == Some(ModelName::Phasor) {
            let vector = Phasor::from_array(image)?;
            run(py, || self.0.decompose_vector(&vector.inner, &options))?
        } else {
            let image = self::image(image)?;
            run(py, || self.0.decompose(&image, &options))?
        };
        let objects = scene.objects.iter().map(|object| found_object(py, object));
        let objects = objects.collect::<PyResult<Vec<_>>>()?;
        let fields = (objects, <(f32, f32, f32)>::from(scene.background), scene.residual);
        results::instance(py, "Scene", fields.into_pyobject(py)?.iter().collect())
    }

    /// An image of ``objects``, each painted over those before it, and wrapped around at the edges.
    ///
    /// An object is a ``SceneObject`` or ``(template, color, x, y)``, which an angle and a scale
    /// may follow. The ``background`` is by default that of a ``Scene``, and else black.
    #[pyo3(signature = (objects, background=None))]
    fn render<'py>(
        &self,
        py: Python<'py>,
        objects: &Bound<'py, PyAny>,
        background: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let background = background.or_else(|| objects.getattr("background").ok());
        let background = background.as_ref().map(color).transpose()?.unwrap_or_default();
        let objects = collect(objects.try_iter()?.map(|object| posed(&object?, self.0.size())))?;
        image_array(py, &run(py, || self.0.render_posed(&objects, background))?)
    }

    /// Write the model to one file, which ``load`` opens.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        run(py, || self.0.save(path))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<files::Reduced<'py>> {
        files::reduce(py, &self.0)
    }

    fn __repr__(&self) -> String {
        let (templates, colors) = (self.0.templates().len(), self.0.colors().len());
        let (size, rotate) = (self.size(), if self.rotate() { ", rotate=True" } else { "" });
        let scales = self.scales().map_or_default(|scales| format!(", scales={scales:?}"));
        format!("SceneModel(templates={templates}, colors={colors}, size={size:?}{rotate}{scales})")
    }
}

/// A PNG or JPEG file as an array ``(height, width, 3)`` from 0 to 1.
///
/// Mid grey shows through transparent pixels. A file of more than 2,048 by 2,048 pixels is refused.
#[pyfunction]
pub fn read_image(py: Python<'_>, path: PathBuf) -> PyResult<Bound<'_, PyAny>> {
    image_array(py, &run(py, || scene::read_image(path))?)
}

/// The names and the templates of a folder's PNG and JPEG files, in the order of the file names.
///
/// The ink is the opacity of a file with transparent pixels, and else the contrast with its border.
#[pyfunction]
pub fn read_templates(
    py: Python<'_>,
    folder: PathBuf,
) -> PyResult<(Vec<String>, Vec<Bound<'_, PyAny>>)> {
    let (names, templates) = run(py, || scene::read_templates(folder))?;
    Ok((names, template_arrays(py, &templates)?))
}
