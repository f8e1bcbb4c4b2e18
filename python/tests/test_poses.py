"""Turned and scaled objects, which Pillow draws."""

import _thread
import copy
import pickle
import threading

import numpy as np
import pytest
import rule90 as r9
from PIL import Image
from test_scenes import COLORS, EXAMPLE, clutter, listed

SIDE, SCALES = 96, (0.67, 1.5)


def strokes(*boxes):
    """A shape of bars, each from a top to a bottom and a left to a right, in a box of 24 by 20."""
    ink = np.zeros((24, 20))
    for top, bottom, left, right in boxes:
        ink[top:bottom, left:right] = 1
    return ink


STEM, TOP, MIDDLE, FOOT = (3, 21, 3, 5), (3, 5, 3, 15), (11, 13, 3, 12), (19, 21, 3, 15)
#: E, F, L, P, T, h and i: several are parts of others, and the last has two parts.
LETTERS = [
    strokes(STEM, TOP, MIDDLE, FOOT),
    strokes(STEM, TOP, MIDDLE),
    strokes(STEM, FOOT),
    strokes(STEM, TOP, (11, 13, 3, 15), (3, 13, 13, 15)),
    strokes(TOP, (3, 21, 8, 10)),
    strokes(STEM, MIDDLE, (11, 21, 10, 12)),
    strokes((3, 6, 8, 11), (9, 21, 8, 11)),
]
SHAPES = dict(zip(*r9.read_templates(EXAMPLE / "templates"), strict=True))


def model_of(templates=LETTERS, colors=COLORS, side=SIDE, rotate=True, scales=SCALES):
    return r9.SceneModel(templates, colors, (side, side), rotate=rotate, scales=scales)


MODEL = model_of()
TRIO = [(0, 0, 8, 10, 30, 1.4), (3, 5, 40, 60, -100, 0.8), (5, 3, 65, 12, 170, 1.1)]


def layer(ink, x, y, angle, scale, side=SIDE):
    half, cos, sin = np.array(ink.shape[::-1]) / 2, *np.cos(np.radians([angle, angle - 90]))
    back = np.array([[cos, -sin], [sin, cos]]) / scale
    matrix = np.column_stack([back, half + 2 - back @ (half + np.array([x, y]))])
    picture = Image.fromarray(np.pad(ink, 2).astype(np.float32))
    drawn = picture.transform((side, side), Image.AFFINE, matrix.flat, Image.BICUBIC)
    return np.clip(drawn, 0, 1)


def draw(objects, background=0.0, templates=LETTERS, colors=COLORS, side=SIDE):
    image = np.full((side, side, 3), background)
    for template, color, *pose in objects:
        image += layer(templates[template], *pose, side)[..., None] * (colors[color] - image)
    return image


def is_right(seen, true, pixels=1, degrees=3, share=0.04):
    template, color, x, y, angle, scale = true
    return (
        (seen.template, seen.color) == (template, color)
        and max(abs(seen.x - x), abs(seen.y - y)) <= pixels
        and abs((seen.angle - angle + 180) % 360 - 180) <= degrees
        and abs(seen.scale / scale - 1) <= share
    )


def assert_read(scene, objects, **tolerances):
    assert len(scene) == len(objects), scene
    for seen, true in zip(scene, sorted(objects, key=lambda it: it[2:4]), strict=True):
        assert seen.found and is_right(seen, true, **tolerances), (seen, true)


def random_objects(rng, count, colors, overlap):
    objects, taken = [], np.zeros((SIDE, SIDE), bool)
    while len(objects) < count:
        pose = *rng.uniform(6, 66, 2), rng.uniform(0, 360), 1.45 ** rng.uniform(-1, 1)
        template, color = rng.integers([len(LETTERS), colors])
        ink = layer(LETTERS[template], *pose) > 0
        if not objects or (taken & ink).any() == overlap:
            objects.append((template, color, *pose))
            taken |= ink
    return objects


@pytest.mark.parametrize(
    ("count", "noise", "colors", "overlap", "goal"),
    [
        (1, 0, 7, False, 0.98),
        (3, 0, 7, False, 0.97),
        (3, 0.1, 7, False, 0.97),
        (3, 0, 1, False, 0.95),
        (2, 0, 7, True, 0.85),
    ],
)
def test_recall_and_precision(count, noise, colors, overlap, goal):
    rng, right, listed = np.random.default_rng(count), 0, 0
    for _ in range(60):
        truth = random_objects(rng, count, colors, overlap)
        scene = MODEL.decompose(draw(truth) + rng.normal(0, noise, (SIDE, SIDE, 3)))
        right += sum(any(is_right(it, true, 2, 10, 0.12) for it in scene) for true in truth)
        listed += len(scene)
    assert right >= goal * 60 * count and right >= goal * listed


def test_a_pose_is_refined_between_the_steps():
    for step in range(8):
        true = (step % 7, 2, 30 + step / 8, 41 - step / 8, 41 + step, 1 + step / 60)
        (seen,) = MODEL.decompose(draw([true]))
        assert is_right(seen, true, degrees=0.7, share=0.015)
        assert np.add((seen.x, seen.y), seen.offset) == pytest.approx(true[2:4], abs=0.15)


def test_angles_are_anticlockwise_about_the_centre_of_the_box():
    image = np.zeros((SIDE, SIDE))
    image[32:52, 38:62] = np.rot90(LETTERS[1])
    assert_read(MODEL.decompose(image), [(1, 6, 40, 30, 90, 1)], pixels=0)
    np.testing.assert_allclose(MODEL.render([(1, 6, 40, 30, 90)])[..., 0], image, atol=1e-4)


def test_rendering_follows_the_pose():
    image = draw(TRIO)
    scene = MODEL.decompose(image)
    for objects in (TRIO, scene):
        assert ((MODEL.render(objects) - image) ** 2).sum() < 0.02 * (image**2).sum()
    left = image - MODEL.render(scene)
    assert scene.residual == pytest.approx((left**2).sum() / (image**2).sum(), rel=0.01)


def test_each_setting_works_alone():
    turned, scaled = [(0, 0, 8, 10, 130, 1)], [(0, 0, 8, 10, 0, 1.4)]
    turning, scaling = model_of(scales=None), model_of(rotate=False)
    assert_read(turning.decompose(draw(turned)), turned, share=0)
    assert_read(scaling.decompose(draw(scaled)), scaled, degrees=0)
    assert not any(it.found for it in turning.decompose(draw(scaled)))
    assert not any(it.found for it in scaling.decompose(draw(turned)))


def test_a_scale_stays_in_its_range():
    (seen,) = model_of(scales=(0.9, 1.1)).decompose(draw([(0, 0, 30, 30, 20, 1.15)]))
    assert seen.scale == pytest.approx(1.1) and seen.scale <= 1.1


def test_a_wide_range_of_scales_and_large_templates():
    large = [np.kron(ink, np.ones((3, 3))) for ink in LETTERS]
    objects = [(1, 0, 20, 10, 75, 0.3), (3, 1, 150, 140, -20, 2.7), (0, 1, 30, 190, 5, 0.9)]
    model = model_of(large, side=300, scales=(0.25, 3))
    assert_read(model.decompose(draw(objects, templates=large, side=300)), objects)


@pytest.mark.parametrize("background", [1.0, (0.2, 0.4, 0.6)])
def test_backgrounds_and_shades(background):
    greys = np.array([[0.0] * 3, [0.7] * 3, [0.8, 0, 0]])
    objects = [(template, at, *pose) for at, (template, _, *pose) in enumerate(TRIO)]
    assert_read(model_of(colors=greys).decompose(draw(objects, background, colors=greys)), objects)


def test_objects_on_a_picture():
    assert_read(MODEL.decompose(draw(TRIO, clutter(SIDE))), TRIO)


def test_the_vector_alone_is_enough_and_wraps_around():
    x, y, _ = MODEL.axes
    moved = [
        (t, c, (left - 17) % SIDE, (top + 25) % SIDE, *pose) for t, c, left, top, *pose in TRIO
    ]
    assert_read(MODEL.decompose(MODEL.encode(draw(TRIO)) * x**-17 * y**25), moved)


@pytest.mark.parametrize(
    ("ink", "smallest"),
    [
        (SHAPES["cross"], 20),
        (SHAPES["star"], -16),
        (SHAPES["triangle"], -40),
        (SHAPES["ring"], 0),
        (SHAPES["heart"], -160),
        (np.ones((3, 16)), 20),
        (np.hypot(*np.mgrid[-10:11, -10:11]) < 10, 0),
    ],
)
def test_a_symmetric_template_has_its_smallest_angle(ink, smallest):
    model, image = model_of([ink], [1]), layer(ink, 30, 40, 200, 1.2)
    (seen,) = scene = model.decompose(image)
    assert seen.angle == pytest.approx(smallest, abs=2)
    assert ((model.render(scene)[..., 0] - image) ** 2).sum() < 0.04 * (image**2).sum()


def test_a_small_notch_breaks_a_symmetry():
    ink = np.ones((20, 20))
    ink[:3, 8:12] = 0
    (seen,) = model_of([ink], [1]).decompose(layer(ink, 30, 40, 200, 1.2))
    assert seen.angle == pytest.approx(-160, abs=2)


def test_templates_that_a_pose_makes_the_same_are_refused():
    ink, others = SHAPES["moon"], [SHAPES["star"], SHAPES["heart"]]
    turned, grown = layer(ink, 10, 10, 50, 1, 40), layer(ink, 10, 10, 0, 1.7, 40)
    for twin, allowed, refused in [
        (turned, {"rotate": False}, {"scales": None}),
        (grown, {"scales": (0.9, 1.1)}, {"rotate": False}),
    ]:
        model_of([ink, *others, twin], **allowed)
        with pytest.raises(ValueError, match=r"template (0 is template 3|3 is template 0) at"):
            model_of([ink, *others, twin], **refused)
    model_of([LETTERS[1], LETTERS[1][::-1]])


def test_a_poor_fit_is_not_found():
    upright = model_of(rotate=False, scales=None)
    for template in range(6):
        (seen,) = upright.decompose(draw([(template, 0, 30.5, 30.5, 0, 1)]))
        assert (seen.template, seen.found, seen.angle, seen.scale) == (template, True, 0, 1)
    turned = [upright.decompose(draw([(at, 0, 30, 30, 20, 1)])) for at in range(6)]
    strangers = [MODEL.decompose(layer(SHAPES[name], 30, 30, 20, 1)) for name in ("ring", "star")]
    for scenes in (turned, strangers):
        assert any(scenes) and not any(it.found for scene in scenes for it in scene)


@pytest.mark.parametrize("name", ["triangle", "heart", "diamond"])
def test_a_solid_shape_is_not_found_as_one_other(name):
    model = model_of([ink for other, ink in SHAPES.items() if other != name])
    poses = [(0, 1), (30, 1.3), (100, 0.9)]
    scenes = [model.decompose(layer(SHAPES[name], 30, 30, *pose)) for pose in poses]
    alone = [scene[0] for scene in scenes if len(scene) == 1]
    assert alone and not any(it.found for it in alone)


def test_noise_and_patches_hold_nothing():
    noise = np.random.default_rng(0).normal(size=(SIDE, SIDE, 3))
    for image in (0 * noise, 0.1 * noise, noise, np.pad(np.ones((40, 40)), 28)):
        assert MODEL.decompose(image) == []


def test_options_are_honoured():
    image = draw(TRIO)
    assert [len(MODEL.decompose(image, max_objects=most)) for most in (0, 2, 9)] == [0, 2, 3]
    assert MODEL.decompose(image)[0].trace is None
    for seen in MODEL.decompose(image, trace=True):
        best = {name: rows[-1].argmax() for name, rows in seen.trace.items()}
        assert (best["template"], best["color"]) == (seen.template, seen.color)
        assert abs(best["x"] - seen.x) <= 1 and abs(best["y"] - seen.y) <= 1
        assert abs(7.5 * best["angle"] - seen.angle % 360) < 7.5
        assert 0.67 * 1.12 ** best["scale"] == pytest.approx(seen.scale, rel=0.12)
    assert "scale" not in model_of(scales=None).decompose(image, trace=True)[-1].trace


def test_saving_keeps_the_poses(tmp_path):
    path, scene = tmp_path / "model.r9", MODEL.decompose(draw(TRIO))
    MODEL.save(path)
    for twin in (r9.load(path), pickle.loads(pickle.dumps(MODEL)), copy.deepcopy(MODEL)):
        assert (twin, twin.rotate, twin.scales) == (MODEL, True, SCALES)
        assert twin.decompose(draw(TRIO)) == scene
    assert model_of(rotate=False) != MODEL != model_of(scales=None)
    assert pickle.loads(pickle.dumps(scene)) == scene
    assert repr(MODEL).endswith("rotate=True, scales=(0.67, 1.5))")


def test_an_object_that_was_pickled_without_a_pose_is_upright():
    old = object.__new__(r9.SceneObject)
    vars(old).update(template=1, color=2, x=3, y=4, score=1.0, trace=None)
    scene = MODEL.decompose(MODEL.render([pickle.loads(pickle.dumps(old))]))
    assert listed(scene) == [(1, 2, 3, 4)] and abs(scene[0].angle) < 0.1


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (2, 2), (5, 3)])
def test_the_smallest_scenes(shape):
    model, image = r9.SceneModel([np.ones(shape)], [1], shape, rotate=True), np.ones(shape)
    assert model.decompose(image, background=0).residual <= 1


def test_another_thread_can_interrupt_a_long_search():
    model, image = model_of(side=1024), np.random.default_rng(0).integers(2, size=(512, 512))
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        model.decompose(np.kron(image, np.ones((2, 2))), background=0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: model_of(scales=2), r"a pair \(low, high\), not 2"),
        (lambda: model_of(scales=(1, 2, 3)), "a pair"),
        (lambda: model_of(scales=(2, 1)), "2 is more than 1"),
        (lambda: model_of(scales=(0, 1)), "from 0.0625 to 16, not 0"),
        (lambda: model_of(scales=(1, np.nan)), "not NaN"),
        (lambda: model_of(scales=(1, 6)), "at scale 6, template 0 is larger than the scene"),
        (lambda: model_of(scales=(0.1, 1)), "template 0 is less than 3 pixels"),
        (lambda: MODEL.render([(0, 0, 0, 0, np.inf)]), "finite"),
        (lambda: MODEL.render([(0, 0, 0, 0, 0, -1)]), "not -1"),
        (lambda: MODEL.render([(0, 0, 0, 0, 0, 9)]), "larger than the scene"),
        (lambda: MODEL.decompose(255 * MODEL.encode(draw(TRIO)).to_array()), "times as bright"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
