//! PNG and JPEG files, as scenes and as templates.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use image::codecs::png::PngEncoder;
use image::{DynamicImage, ExtendedColorType, ImageDecoder, ImageEncoder, ImageReader};

use super::MAX_TEMPLATES;
use super::grid::{self, Color, Grid, Image, Template};
use crate::codebook::Names;
use crate::error::check_range;
use crate::file::write_atomically;
use crate::runtime::checkpoint;
use crate::{Error, Result, limits};

/// What shows through a transparent scene: black, white and any pure colour stand out on it.
const BACKDROP: Color = [0.5; 3];
/// A template file whose pixels all lie this near its background is blank, but for noise.
const LEAST_CONTRAST: f32 = 0.05;
/// A border is a margin if it varies less than this, as JPEG's ripples do.
const MARGIN_CONTRAST: f32 = 0.25;
/// The most megabytes in a file. The largest image takes half as many, even uncompressed.
const MAX_MB: usize = 64;

/// Red, green, blue and opacity.
type Layer = Grid<[f32; 4]>;

fn read_layer(path: &Path) -> Result<Layer> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take((MAX_MB << 20) as u64 + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::Io { path: path.into(), cause })?;
    decode(&bytes).map_err(|error| error.in_file(path))
}

fn decode(bytes: &[u8]) -> Result<Layer> {
    require!(bytes.len() <= MAX_MB << 20, "an image file can have at most {MAX_MB} MB");
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(unreadable)?;
    let mut decoder = reader.into_decoder().map_err(unreadable)?;
    let (width, height) = decoder.dimensions();
    grid::check_size((height as usize, width as usize))?;
    limits::check_memory(height as usize * width as usize, 2 * size_of::<[f32; 4]>())?;
    (!is_cut_jpeg(bytes)).ok_or_else(|| unreadable("it is cut short"))?;
    let orientation = decoder.orientation().map_err(unreadable)?;
    let mut image = DynamicImage::from_decoder(decoder).map_err(unreadable)?;
    image.apply_orientation(orientation);
    let image = image.into_rgba16();
    let pixels = image.pixels().map(|pixel| pixel.0.map(|value| f32::from(value) / 65_535.0));
    Layer::new(pixels.collect(), (image.height() as usize, image.width() as usize))
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    invalid!("it is not a readable PNG or JPEG image: {cause}")
}

/// The JPEG decoder silently fills in what is missing, so a file must reach its end marker.
/// Segments are skipped by their length: a thumbnail or a profile can hold any bytes.
fn is_cut_jpeg(bytes: &[u8]) -> bool {
    let Some(mut rest) = bytes.strip_prefix(b"\xff\xd8") else { return false };
    loop {
        let step = match *rest {
            [] => return true,
            [0xff, 0xd9, ..] => return false,
            [0xff, 0xc0..=0xcf | 0xda..=0xfe, high, low, ..] => {
                2 + usize::from(u16::from_be_bytes([high, low]))
            }
            _ => 1,
        };
        rest = rest.get(step..).unwrap_or_default();
    }
}

impl Image {
    /// An image from red, green, blue and opacity. Mid grey shows through it.
    pub fn from_layer(layer: &Grid<[f32; 4]>) -> Self {
        let flatten = |&[r, g, b, alpha]: &[f32; 4]| grid::blend(BACKDROP, alpha, [r, g, b]);
        let pixels = layer.pixels.iter().map(flatten).collect();
        Self { pixels, height: layer.height, width: layer.width }
    }
}

/// Reads a PNG or JPEG file, upright and from 0 to 1. Mid grey shows through transparent pixels.
///
/// An image of more than [`MAX_PIXELS`](super::MAX_PIXELS) is refused before it is decoded.
pub fn read_image(path: impl AsRef<Path>) -> Result<Image> {
    read_layer(path.as_ref()).map(|layer| Image::from_layer(&layer))
}

/// Reads the PNG and JPEG files of a folder as templates, and names each after its file.
///
/// The ink is the opacity of a file that has transparent pixels, and else the contrast with its
/// background, be that dark or light. It is scaled so that the most is 1.
pub fn read_templates(folder: impl AsRef<Path>) -> Result<(Vec<String>, Vec<Template>)> {
    let folder = folder.as_ref();
    let paths = image_files(folder).map_err(|cause| Error::Io { path: folder.into(), cause })?;
    check_range("the number of PNG or JPEG files", paths.len(), 1..=MAX_TEMPLATES)
        .map_err(|error| error.in_file(folder))?;
    let stems = paths.iter().filter_map(|path| path.file_stem()).map(|stem| stem.to_string_lossy());
    let names = Names::new(stems).map_err(|error| error.in_file(folder))?;

    let (mut layers, mut pixels) = (Vec::new(), 0);
    for path in &paths {
        checkpoint()?;
        let layer = read_layer(path)?;
        pixels += layer.pixels.len();
        if pixels > 16 * grid::MAX_PIXELS {
            return Err(invalid!("its images are too large to be templates").in_file(folder));
        }
        layers.push(layer);
    }
    let templates = std::iter::zip(&layers, backgrounds(&layers)).map(ink);
    Ok((names.iter().map(String::from).collect(), templates.collect::<Result<_>>()?))
}

fn image_files(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        let ending = path.extension().unwrap_or_default();
        let is_image =
            ["png", "jpg", "jpeg"].iter().any(|known| ending.eq_ignore_ascii_case(known));
        let hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        paths.extend((is_image && !hidden && !path.is_dir()).then_some(path));
    }
    paths.sort();
    Ok(paths)
}

fn border(layer: &Layer) -> Vec<Color> {
    let (bottom, right) = (layer.height - 1, layer.width - 1);
    let edge = layer.places().filter(|&(y, x, _)| y == 0 || x == 0 || y == bottom || x == right);
    edge.map(|(.., [red, green, blue, _])| [red, green, blue]).collect()
}

/// The middle of the largest group of similar colours. A median would fall among the soft edges of
/// bold shapes.
fn commonest(pixels: &[Color]) -> Color {
    let mut groups = BTreeMap::<_, Vec<Color>>::new();
    for &pixel in pixels {
        groups.entry(pixel.map(|value| (8.0 * value).round() as u8)).or_default().push(pixel);
    }
    let largest = groups.values().rev().max_by_key(|group| group.len());
    largest.map_or([0.0; 3], |group| grid::median(group))
}

/// A file's background is the colour of its margin. If it has none, or most files have none and so
/// are cropped to their ink, it is the commonest colour of all their borders.
fn backgrounds(layers: &[Layer]) -> Vec<Color> {
    let borders: Vec<Vec<Color>> = layers.iter().map(border).collect();
    let margin = |border: &Vec<Color>| {
        let color = grid::median(border);
        border.iter().all(|&pixel| grid::contrast(pixel, color) < MARGIN_CONTRAST).then_some(color)
    };
    let (margins, common): (Vec<_>, _) =
        (borders.iter().map(margin).collect(), commonest(&borders.concat()));
    let cropped = 2 * margins.iter().flatten().count() < layers.len();
    margins.into_iter().map(|margin| margin.filter(|_| !cropped).unwrap_or(common)).collect()
}

fn ink((layer, background): (&Layer, Color)) -> Result<Template> {
    let transparent = layer.pixels.iter().any(|pixel| pixel[3] < 0.5);
    let amount = |&[red, green, blue, alpha]: &[f32; 4]| {
        if transparent { alpha } else { grid::contrast([red, green, blue], background) }
    };
    let most = layer.pixels.iter().map(amount).fold(0.0, f32::max);
    layer.map(|pixel| if most < LEAST_CONTRAST { 0.0 } else { amount(pixel) / most })
}

/// Writes an image as a PNG file of 8 bits a channel, whole or not at all.
pub fn write_png(path: impl AsRef<Path>, image: &Image) -> Result<()> {
    let bytes: Vec<u8> =
        image.pixels.as_flattened().iter().map(|value| (255.0 * value).round() as u8).collect();
    write_atomically(path.as_ref(), |stream| {
        PngEncoder::new(stream)
            .write_image(&bytes, image.width as u32, image.height as u32, ExtendedColorType::Rgb8)
            .map_err(std::io::Error::other)
    })
}
