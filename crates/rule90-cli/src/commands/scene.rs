//! `rule90 scene`.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Result, ensure};
use clap::Args;
use rule90::io::write_atomically;
use rule90::scene::{self, Color, Placement, Pose, Poses, SceneModel, SceneOptions};
use serde_json::json;

use crate::inputs::protect;
use crate::report::{Report, verdict};
use crate::settling;

/// The corners of the colour cube.
const COLORS: [(&str, Color); 8] = [
    ("red", [1.0, 0.0, 0.0]),
    ("green", [0.0, 1.0, 0.0]),
    ("blue", [0.0, 0.0, 1.0]),
    ("yellow", [1.0, 1.0, 0.0]),
    ("magenta", [1.0, 0.0, 1.0]),
    ("cyan", [0.0, 1.0, 1.0]),
    ("white", [1.0, 1.0, 1.0]),
    ("black", [0.0, 0.0, 0.0]),
];

/// Find the shape, colour, position and pose of each object in an image
#[derive(Args)]
#[command(after_help = "\
Examples:
  rule90 scene examples/scene/scene.png --templates examples/scene/templates
  rule90 scene page.jpg --templates glyphs --colors black,orange=#ff8000 --picture found.png
  rule90 scene examples/scene/turned.png --templates examples/scene/templates --rotate --scales 0.7,1.6

x and y are the template's top left corner, before it is turned and scaled about its centre.
An image wraps around at its edges. Angles are in degrees, anticlockwise.
The exit status is 1 when the image holds no object.")]
pub struct Arguments {
    /// A PNG or JPEG file of up to 2048x2048 pixels
    image: PathBuf,
    /// A folder with a PNG or JPEG file for each shape, at its size in the image
    #[arg(long, value_name = "FOLDER")]
    templates: PathBuf,
    /// The objects' colours: these names, #rrggbb or NAME=#rrggbb
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        default_value = "red,green,blue,yellow,magenta,cyan,white,black"
    )]
    colors: Vec<NamedColor>,
    /// The colour behind the objects [default: the image's median colour, or its picture]
    #[arg(long, value_name = "COLOR")]
    background: Option<NamedColor>,
    /// Objects may be turned by any angle
    #[arg(long)]
    rotate: bool,
    /// Objects may have any size from LOW to HIGH times their template's
    #[arg(long, value_name = "LOW,HIGH", value_parser = scale_range)]
    scales: Option<(f64, f64)>,
    /// Stop at this many objects [default: when nothing is left]
    #[arg(long, value_name = "N")]
    max_objects: Option<usize>,
    /// Seeds the resonator's starts
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Write the image, what was found and what is left, side by side
    #[arg(long, value_name = "FILE.png")]
    picture: Option<PathBuf>,
    /// Write a plot of the estimates settling, for the first eight objects
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
}

#[derive(Clone)]
struct NamedColor(String, Color);

impl FromStr for NamedColor {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text.rsplit_once('=').unwrap_or((text, text));
        let known = COLORS.iter().find(|(known, _)| known.eq_ignore_ascii_case(value.trim()));
        let digits = value.trim().trim_start_matches('#');
        let is_hex = digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        let color = match (known, u32::from_str_radix(digits, 16)) {
            (Some(&(_, color)), _) => color,
            (_, Ok(rgb)) if is_hex => {
                [16, 8, 0].map(|shift| f32::from((rgb >> shift) as u8) / 255.0)
            }
            _ => {
                let names = COLORS.map(|(name, _)| name).join(", ");
                return Err(format!("give #rrggbb, NAME=#rrggbb or one of {names}"));
            }
        };
        Ok(Self(name.trim().into(), color))
    }
}

fn scale_range(text: &str) -> Result<(f64, f64), &'static str> {
    let number = |text: &str| text.trim().parse().ok();
    let range = text.split_once(',').and_then(|(low, high)| number(low).zip(number(high)));
    range.ok_or("give the least and the greatest scale, such as 0.7,1.5")
}

/// A number with so many decimals, and no sign if that makes it zero.
fn rounded(value: f64, decimals: i32) -> f64 {
    let unit = 10_f64.powi(decimals);
    (unit * value).round() / unit + 0.0
}

impl Arguments {
    pub fn run(self, report: &mut Report) -> Result<()> {
        self.check_outputs()?;
        let image = scene::read_image(&self.image)?;
        let (shapes, templates) = scene::read_templates(&self.templates)?;
        let (hues, colors): (Vec<_>, Vec<_>) =
            self.colors.into_iter().map(|NamedColor(name, color)| (name, color)).unzip();
        let label = |index: usize| format!("{:?}", shapes[index]);
        let poses = Poses::default().with_rotate(self.rotate).with_scales(self.scales);
        let model =
            SceneModel::posed_and_labelled(&templates, label, &colors, image.size(), poses)?;
        let options = SceneOptions::default()
            .with_background(self.background.map(|NamedColor(_, color)| color))
            .with_max_objects(self.max_objects)
            .with_seed(self.seed)
            .with_trace(self.plot.is_some());
        let scene = model.decompose(&image, &options)?;

        if let Some(path) = self.picture {
            scene::write_png(path, &model.picture(&image, &scene)?)?;
        }
        if let Some(path) = self.plot {
            let plot = settling::plot(&model, &scene, &shapes, &hues);
            write_atomically(&path, |stream| stream.write_all(plot.as_bytes()))?;
        }
        report.missed = scene.objects.is_empty();
        let shown = [true, true, true, true, poses.rotate, poses.scales.is_some(), true, true];
        let columns = |cells: [String; 8]| {
            Vec::from_iter(
                cells.into_iter().zip(shown).filter_map(|(cell, shown)| shown.then_some(cell)),
            )
        };
        let names = ["template", "color", "x", "y", "angle", "scale", "score", "verdict"];
        report.heading(columns(names.map(String::from)));
        for object in &scene.objects {
            let Placement { template, color, x, y } = object.placement;
            let Pose { angle, scale, offset, .. } = object.pose;
            let (shape, hue, found) = (&shapes[template], &hues[color], object.found);
            let score = rounded(object.score.into(), 4);
            let object = || {
                json!({
                    "template": template, "color": color, "x": x, "y": y, "score": score, "names": [shape, hue],
                    "angle": rounded(angle, 2), "scale": rounded(scale, 4),
                    "offset": [rounded(offset.0, 2), rounded(offset.1, 2)], "found": found,
                })
            };
            let cells = || {
                [
                    shape.clone(),
                    hue.clone(),
                    x.to_string(),
                    y.to_string(),
                    rounded(angle, 0).to_string(),
                    format!("{scale:.2}"),
                    format!("{score:.2}"),
                    verdict(found, false),
                ]
            };
            report.result(object, || [columns(cells())])?;
        }
        Ok(())
    }

    /// A file must not be named for another format than it gets, nor replace the input.
    fn check_outputs(&self) -> Result<()> {
        for (option, path, format) in
            [("--picture", &self.picture, "png"), ("--plot", &self.plot, "svg")]
        {
            let Some(path) = path else { continue };
            let fits = path.extension().is_none_or(|ending| ending.eq_ignore_ascii_case(format));
            ensure!(fits, "{option} writes a .{format} file, not {}", path.display());
            protect(&self.image, "an input", path)?;
            if let ("png", Some(name)) = (format, path.file_name()) {
                protect(&self.templates.join(name), "an input", path)?;
            }
        }
        Ok(())
    }
}
