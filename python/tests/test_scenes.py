"""Scenes that NumPy draws, and picture files that Pillow writes."""

import _thread
import copy
import gzip
import pickle
import struct
import threading
import time
import zlib
from pathlib import Path

import numpy as np
import pytest
import rule90 as r9
from PIL import Image, ImageFilter

COLORS = np.array([[number >> bit & 1 for bit in range(3)] for number in range(1, 8)], float)
EXAMPLE = Path(__file__).parents[2] / "examples" / "scene"


def glyphs():
    """26 shapes that share strokes as letters do: each has a few of the same eight."""
    strokes = np.zeros((8, 13, 9))
    strokes[0, :2] = strokes[1, 6:8] = strokes[2, -2:] = 1
    strokes[3, :, :2] = strokes[4, :, -2:] = strokes[5, :, 4] = 1
    strokes[6, np.arange(13), np.arange(13) * 9 // 13] = 1
    strokes[7] = strokes[6, ::-1]
    picks = [(a, b, c) for a in range(3) for b in range(3, 8) for c in range(b + 1, 8)]
    return np.array([strokes[list(pick)].max(0) for pick in picks[:26]])


GLYPHS = glyphs()
MODEL = r9.SceneModel(GLYPHS, COLORS, size=(64, 64))
TRIO = [(3, 0, 5, 8), (17, 5, 22, 30), (8, 3, 40, 11)]


def draw(objects, size=(64, 64), background=0.0, templates=GLYPHS, colors=COLORS):
    image = np.full((*size, 3), background)
    for template, color, x, y in objects:
        ink = templates[template]
        ink = np.pad(ink, [(0, size[0] - len(ink)), (0, size[1] - len(ink.T))])
        image += np.roll(ink, (y, x), (0, 1))[..., None] * (colors[color] - image)
    return image


def listed(scene):
    return [(each.template, each.color, each.x, each.y) for each in scene]


@pytest.mark.parametrize("size", [(13, 9), (14, 16), (17, 10)])
def test_the_vector_is_the_sum_of_bound_powers(size):
    model, image = r9.SceneModel(GLYPHS, COLORS, size), np.random.default_rng(0).random((*size, 3))
    x, y, z = model.axes.to_array().astype(complex)
    np.testing.assert_allclose(np.abs([x, y, z]), 1, atol=1e-6)
    plain = sum(image[r, c, k] * x**c * y**r * z**k for r, c, k in np.ndindex(image.shape))
    np.testing.assert_allclose(model.encode(image), plain, atol=2e-3)


@pytest.mark.parametrize(
    ("count", "noise", "goal"), [(1, 0, 1), (3, 0, 0.99), (5, 0, 0.97), (3, 0.1, 0.97)]
)
def test_recall_and_precision(count, noise, goal):
    rng, right, found = np.random.default_rng(count), 0, 0
    for _ in range(200):
        truth = rng.integers([26, 7, 64, 64], size=(count, 4)).tolist()
        objects = listed(MODEL.decompose(draw(truth) + rng.normal(0, noise, (64, 64, 3))))
        right, found = right + len({*objects} & {*map(tuple, truth)}), found + len(objects)
    assert right >= goal * 200 * count and right >= goal * found


@pytest.mark.parametrize("size", [(301, 197), (40, 700)])
def test_a_large_scene_is_read_across_its_windows_and_edges(size):
    rng = np.random.default_rng(0)
    truth = rng.integers([26, 7, *size[::-1]], size=(60, 4)).tolist()
    truth += [[4, 1, size[1] - 4, size[0] - 6], [9, 2, 0, size[0] // 2]]
    image = draw(truth, size) + rng.normal(0, 0.1, (*size, 3))
    scene = model_of(size=size).decompose(image, background=0)
    right = {*listed(scene)} & {*map(tuple, truth)}
    assert len(right) >= 0.97 * max(len(truth), len(scene))
    assert {*map(tuple, truth[-2:])} <= right
    left = image - sum(draw([each], size) for each in listed(scene))
    assert scene.residual == pytest.approx((left**2).sum() / (image**2).sum(), rel=1e-3)


def test_a_crowd_of_small_objects_in_a_quiet_scene_is_not_taken_for_noise():
    model = model_of([[[0, 1, 0], [1, 1, 1], [0, 1, 0]]], [1], (200, 200))
    crowd = [(0, 0, x, y) for x in range(50, 100, 5) for y in range(20, 70, 5)]
    assert listed(model.decompose(model.render(crowd))) == crowd


def test_blank_margins_of_templates_count_in_a_place():
    padded, objects = np.pad(GLYPHS, [(0, 0), (30, 2), (21, 0)]), [(3, 0, 5, 8), (8, 3, 90, 79)]
    image = draw(objects, (100, 120), templates=padded)
    scene = model_of(padded, size=(100, 120)).decompose(image, trace=True)
    assert listed(scene) == objects
    for each in scene:
        assert each.trace["x"].shape[1] == 120 and abs(each.trace["x"][-1].argmax() - each.x) < 9
        assert each.trace["y"].shape[1] == 100 and abs(each.trace["y"][-1].argmax() - each.y) < 13


def test_just_over_half_of_the_faintest_object_is_found():
    faintest = (int((GLYPHS**2).sum((1, 2)).argmin()), 0, 70, 33)
    model, image = model_of(size=(99, 99)), draw([faintest], (99, 99))
    assert listed(model.decompose(0.51 * image)) == [faintest]
    assert model.decompose(0.49 * image) == []


def test_small_shapes_are_found_beside_large_ones_in_noise():
    inks = [np.kron(GLYPHS[at], np.ones((zoom, zoom))) for at, zoom in [(0, 1), (9, 1), (20, 5)]]
    model, rng = model_of(inks, size=(200, 200)), np.random.default_rng(0)
    for step in range(0, 40, 4):
        objects = [(2, 0, 10, 70), (0, 1, 60, 30 + step), (1, 3, 70 + step, 120)]
        image = draw(objects, (200, 200), templates=inks) + rng.normal(0, 0.15, (200, 200, 3))
        assert listed(model.decompose(image)) == objects


def clutter(side, channels=1):
    """As in a photograph, the amplitude of each frequency falls with it."""
    noise = np.random.default_rng(0).normal(size=(channels, side, side))
    frequency = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side))
    values = np.fft.irfft2(np.fft.rfft2(noise) / (frequency + 0.02)).transpose(1, 2, 0)
    return np.clip(0.4 + 0.25 * values / values.std(), 0, 1) * np.ones(3)


@pytest.mark.parametrize("background", [None, 0.4])
def test_clutter_holds_few_objects_and_hides_none(background):
    model, size = model_of(size=(128, 128)), (128, 128)
    assert len(model.decompose(clutter(128), background=background)) <= 2
    assert {*TRIO} <= {
        *listed(model.decompose(draw(TRIO, size, clutter(128)), background=background))
    }


def test_objects_are_lifted_off_a_picture():
    # A pale sky holds every white shape, if it is taken for ink over the dark ground.
    backdrop, size = 0.6 * clutter(128, 3), (128, 128)
    backdrop[:50] = (0.8, 0.85, 0.95)
    objects = [
        (x // 4 % 26, 6 if y < 50 else x % 7, x, y)
        for x in range(4, 120, 23)
        for y in (9, 31, 70, 99)
    ]
    image, model = draw(objects, size, backdrop), model_of(size=size)
    scene = model.decompose(image)
    assert listed(scene) == objects and all(each.found for each in scene)
    assert 0.5 < scene.residual < 1 and listed(model.decompose(model.encode(image))) == objects
    assert len({*listed(model.decompose(image, max_objects=3))} & {*objects}) == 3


def test_a_blank_image_holds_nothing():
    noise = np.random.default_rng(0).normal(size=(64, 64, 3))
    for image in (0 * noise, 0 * noise + 1, 0 * noise + 0.4, 0.1 * noise, 3 * noise):
        assert MODEL.decompose(image) == []
    assert MODEL.decompose(0 * noise).residual == 0


def test_the_vector_alone_is_enough_and_obeys_the_algebra():
    vector, (x, y, _) = MODEL.encode(draw(TRIO[:2])), MODEL.axes
    assert listed(MODEL.decompose(vector.to_array())) == TRIO[:2]
    assert listed(MODEL.decompose(vector + MODEL.encode(draw(TRIO[2:])))) == TRIO
    assert listed(MODEL.decompose(vector * x**2 * y**-3)) == [(3, 0, 7, 5), (17, 5, 24, 27)]


@pytest.mark.parametrize("size", [(64, 64), (45, 51)])
@pytest.mark.parametrize("background", [0.0, 1.0, (0.2, 0.4, 0.6)])
def test_a_vector_tells_its_background(background, size):
    model, image = model_of(size=size), draw(TRIO, size, background)
    scene = model.decompose(model.encode(image))
    assert listed(scene) == TRIO and scene.residual < 1e-6
    assert scene.background == model.decompose(image).background


def test_even_patches_and_smooth_shading_hold_nothing():
    model, wave = model_of(colors=None), (1 + np.sin(np.arange(64) * np.pi / 32)) / 2
    assert model.decompose(np.tile(wave, (64, 1))) == []
    assert model.decompose(np.ones((64, 64)), background=0) == []


def test_solid_tiles_may_touch():
    model, tiles = model_of([np.ones((6, 6))]), [(0, 0, x, 12) for x in range(0, 60, 6)]
    assert model.decompose(model.render(tiles)).residual < 0.1
    block = [(0, 0, x, y) for x in range(0, 24, 6) for y in range(0, 24, 6)]
    assert len(model.decompose(model.render(block))) >= 15


def test_dark_and_light_objects_do_not_undo_each_other_without_end():
    model = model_of([np.ones((2, 14)), np.ones((14, 2))], None, (32, 64))
    start = time.process_time()
    assert model.decompose(np.tile(np.linspace(0, 1, 64), (32, 1))).residual < 1
    assert time.process_time() - start < 5  # It takes a tenth of a second.


def test_a_blurred_object_is_still_found():
    large = np.kron(GLYPHS, np.ones((4, 4)))
    image = picture(draw(TRIO[:1], templates=large)).filter(ImageFilter.GaussianBlur(2.5))
    assert listed(model_of(large).decompose(image)) == TRIO[:1]


def test_scores_and_the_residual_say_how_much_is_there():
    image = draw(TRIO[:1]) + 0.75 * draw(TRIO[1:2])
    scene = MODEL.decompose(image)
    assert [each.score for each in scene] == pytest.approx([1, 0.75], abs=1e-4)
    left = image - draw(TRIO[:2])
    assert scene.residual == pytest.approx((left**2).sum() / (image**2).sum(), rel=1e-3)


@pytest.mark.parametrize(
    "objects",
    [
        [(4, 2, x, 20) for x in (1, 15, 29, 43)],
        [(2, 6, 10, 10), (20, 6, 14, 13)],
        [(9, 1, 0, 0), (11, 4, 59, 58)],
    ],
    ids=["repeated", "overlapping", "at the edge"],
)
def test_awkward_layouts(objects):
    scene = MODEL.decompose(draw(objects))
    assert listed(scene) == objects and all(each.found for each in scene)
    np.testing.assert_allclose(MODEL.render(objects), draw(objects), atol=1e-6)


def test_a_diamond_is_not_left_a_diagonal_step_off():
    diamond = [np.abs(np.mgrid[-6:7, -6:7]).sum(0) < 7]
    model = r9.SceneModel(diamond, COLORS, (48, 70))
    for y in range(48):
        assert listed(model.decompose(model.render([(0, 2, 9, y)]))) == [(0, 2, 9, y)]


@pytest.mark.parametrize("size", [(45, 51), (43, 200), (256, 256)])
def test_grey_images_of_any_size(size):
    model, objects = r9.SceneModel(GLYPHS, None, size), [(3, 0, 5, 8), (17, 0, 22, 30)]
    grey = draw(objects, size, colors=np.ones((1, 3)))[..., 0]
    assert listed(model.decompose(grey)) == objects
    assert listed(model.decompose(1 - grey[..., None])) == [(3, 1, 5, 8), (17, 1, 22, 30)]


def test_the_smallest_scenes():
    assert listed(r9.SceneModel([[[1]]], [1], (1, 1)).decompose([[1]], background=0)) == [(0,) * 4]
    ragged = r9.SceneModel([[[1]], [[1, 1, 1]]], [1], (1, 9))
    assert listed(ragged.decompose([[0, 1, 1, 1, 0, 0, 1, 0, 0]])) == [(1, 0, 1, 0), (0, 0, 6, 0)]


def test_array_types_and_backgrounds():
    image = draw(TRIO)
    alpha = np.dstack([image, image.max(2)])
    forms = [np.uint8(255 * image), np.uint16(65535 * image), image > 0, image.astype(">f2")]
    for form in [*forms, np.asfortranarray(image), image.tolist(), alpha]:
        assert listed(MODEL.decompose(form)) == TRIO
    light = draw(TRIO, background=1.0)
    scene = MODEL.decompose(light)
    assert listed(scene) == TRIO and scene.background == (1, 1, 1)
    assert listed(MODEL.decompose(MODEL.encode(light), background=1)) == TRIO
    np.testing.assert_allclose(MODEL.render(scene), light, atol=1e-6)


def test_options_are_honoured():
    image = draw(TRIO)
    assert [len(MODEL.decompose(image, max_objects=most)) for most in (0, 2, 9)] == [0, 2, 3]
    assert MODEL.decompose(image)[0].trace is None
    first, again, other = (MODEL.decompose(image, trace=True, seed=seed)[0] for seed in (1, 1, 2))
    for name, items in [("template", 26), ("color", 7), ("x", 64), ("y", 64)]:
        assert first.trace[name].shape[1] == items
    assert np.array_equal(first.trace["x"], again.trace["x"])
    assert not np.array_equal(first.trace["x"], other.trace["x"])


def test_the_resonator_settles_on_most_objects_before_refinement():
    objects = [
        each for seed in range(30) for each in MODEL.decompose(draw(TRIO), trace=True, seed=seed)
    ]
    settled = [
        all(rows[-1].argmax() == getattr(each, name) for name, rows in each.trace.items())
        for each in objects
    ]
    assert len(objects) == 90 and sum(settled) > 45


def test_saving_loses_nothing(tmp_path):
    path, scene = tmp_path / "model.r9", MODEL.decompose(draw(TRIO))
    MODEL.save(path)
    saved = path.read_bytes()
    for twin in (r9.load(path), pickle.loads(pickle.dumps(MODEL)), copy.deepcopy(MODEL)):
        assert twin.decompose(draw(TRIO)) == scene
        twin.save(path)
        assert path.read_bytes() == saved
    twin = pickle.loads(pickle.dumps(scene))
    assert (twin, twin.residual) == (scene, scene.residual)


def test_another_thread_can_interrupt_a_long_search():
    model, image = r9.SceneModel(GLYPHS, COLORS, (2048, 2048)), np.tile(draw(TRIO), (32, 32, 1))
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        model.decompose(image + 0.25, background=0)


def model_of(templates=GLYPHS, colors=COLORS, size=(64, 64)):
    return r9.SceneModel(templates, colors, size)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: model_of(size=(12, 64)), "template 0 is larger than the scene"),
        (lambda: model_of([GLYPHS[0], 0 * GLYPHS[0]]), "template 1 is empty"),
        (lambda: model_of(GLYPHS[[0, 1, 0]]), "template 2 is a duplicate of template 0"),
        (lambda: model_of([GLYPHS[0], np.pad(GLYPHS[0], 2)]), "duplicate"),
        (lambda: model_of(255 * GLYPHS), "value 255 in row 0, column 0"),
        (lambda: model_of(GLYPHS[0]), "each template must have the shape"),
        (lambda: model_of([]), "templates must be from 1 to 1024, not 0"),
        (lambda: model_of(colors=COLORS[[0, 0]]), "colours 0 and 1 are the same"),
        (lambda: model_of(colors=[[255, 0, 0]]), "from 0 to 1"),
        (lambda: model_of(colors=np.ones((2, 4))), "shape"),
        (lambda: model_of(size=(10**6, 10**6)), "4194304 pixels"),
        (lambda: model_of(size=(-1, 5)), "negative"),
        (lambda: MODEL.decompose(np.zeros((64, 65, 3))), "65 wide, but the model"),
        (lambda: MODEL.decompose(np.zeros((3, 64, 64))), "shape"),
        (lambda: MODEL.decompose(np.full((64, 64), np.nan)), "NaN in row 0"),
        (lambda: MODEL.decompose(255 * draw(TRIO)), "value 255 in row 8, column 5"),
        (lambda: MODEL.decompose(draw([]), background=2), "background"),
        (lambda: MODEL.decompose(r9.Phasor.random(None, 100)), "differ: 6336 and 100"),
        (lambda: MODEL.decompose(255 * MODEL.encode(draw(TRIO)).to_array()), "times as bright"),
        (lambda: MODEL.decompose(MODEL.axes), "one vector, not 3"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def picture(values):
    return Image.fromarray(np.uint8(np.round(255 * values)))


def test_scene_files_in_every_form(tmp_path):
    image, upright = draw(TRIO), Image.Exif()
    upright[0x0112] = 6  # Turn clockwise to view.
    for name, form, settings in [
        ("plain.png", picture(image), {}),
        ("palette.png", picture(image).quantize(), {}),
        ("clear.png", picture(np.dstack([image, image.max(2)])), {}),
        ("light.png", picture(draw(TRIO, background=1.0)), {}),
        ("photo.jpg", picture(image), {"quality": 90, "subsampling": 0}),
        ("cmyk.jpg", picture(image).convert("CMYK"), {"quality": 95}),
        ("turned.jpg", picture(np.rot90(image)), {"subsampling": 0, "exif": upright}),
        ("misnamed.jpg", picture(image), {"format": "png"}),
    ]:
        form.save(tmp_path / name, **settings)
        assert listed(MODEL.decompose(r9.read_image(tmp_path / name))) == TRIO, name
    deep = np.random.default_rng(0).integers(65536, size=(5, 7), dtype=np.uint16)
    Image.fromarray(deep).save(tmp_path / "deep.png")
    np.testing.assert_allclose(
        r9.read_image(tmp_path / "deep.png")[..., 1], deep / 65535, atol=1e-7
    )


def test_pillow_images_of_any_mode():
    for mode in ("RGB", "P", "CMYK", "YCbCr", "HSV"):
        assert listed(MODEL.decompose(picture(draw(TRIO)).convert(mode))) == TRIO, mode
    white = [(3, 6, 5, 8)]
    assert listed(MODEL.decompose(picture(draw(white)).convert("LA"))) == white


@pytest.mark.parametrize("progressive", [False, True])
def test_only_its_own_end_marker_makes_a_jpeg_whole(progressive, tmp_path):
    path, form = tmp_path / "image.jpg", picture(draw(TRIO))
    form.save(path, progressive=progressive)
    plain, start, end = r9.read_image(path), b"\xff\xd8\xff", b"\xff\xd9"
    form.save(path, progressive=progressive, comment=start)
    path.write_bytes(path.read_bytes() + b"a phone's video" + start)
    assert np.array_equal(r9.read_image(path), plain)
    form.save(path, progressive=progressive, comment=end)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(OSError, match="cut short"):
        r9.read_image(path)


def test_template_files_in_every_form(tmp_path):
    ink = np.pad(GLYPHS[0], 2) * np.linspace(0.6, 1, 13)
    ink /= ink.max()
    forms = {
        "bright": picture(ink),
        "clear": picture(np.dstack([0 * ink] * 3 + [ink])),
        "dark": picture(0.9 - 0.8 * ink),
        "deep": Image.fromarray(np.uint16(65535 * ink)),
        "red": picture(1 - ink[..., None] * [0, 1, 1]),
    }
    for name, form in forms.items():
        form.save(tmp_path / f"{name}.PNG")
    for other in ("notes.txt", "._bright.png"):
        (tmp_path / other).write_text("no image")
    names, templates = r9.read_templates(tmp_path)
    assert names == list(forms)
    np.testing.assert_allclose(templates, [ink] * 5, atol=0.01)


@pytest.mark.parametrize("paper", [0, 1])
def test_templates_that_are_cropped_to_their_ink(paper, tmp_path):
    _, inks = r9.read_templates(EXAMPLE / "templates")
    inks = [ink[ink.any(1)][:, ink.any(0)] for ink in inks]
    inks.append(GLYPHS[0])
    for at, ink in enumerate(inks):
        picture(abs(paper - ink)).save(tmp_path / f"{at}.png")
    for at, template in enumerate(r9.read_templates(tmp_path)[1]):
        np.testing.assert_allclose(template, inks[at], atol=0.01, err_msg=str(at))


@pytest.mark.parametrize("paper", [0, 1])
def test_cropped_templates_with_soft_edges(paper, tmp_path):
    ink = np.ones((9, 9))
    ink[0], ink[-1], ink[1:-1, 0], ink[1:-1, -1] = 0, 0.4, 0.6, 0.8
    ink[-1, 0] = 0
    picture(abs(paper - ink)).save(tmp_path / "bold.png")
    np.testing.assert_allclose(r9.read_templates(tmp_path)[1], [ink], atol=0.01)


def test_unreadable_and_huge_files_are_refused(tmp_path):
    path, whole = tmp_path / "image.png", (EXAMPLE / "scene.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 40_000, 30_000) + whole[24:29]
    huge = whole[:12] + header + struct.pack(">I", zlib.crc32(header)) + whole[33:]
    for contents, message in [
        (b"", "not a readable"),
        (b"GIF89a and more", "not a readable"),
        (whole[: len(whole) // 2], "not a readable"),
        (huge, "30000 high and 40000 wide"),
    ]:
        path.write_bytes(contents)
        with pytest.raises(OSError, match=message):
            r9.read_image(path)
    Image.open(EXAMPLE / "scene.png").save(path, format="jpeg")
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(OSError, match="not a readable"):
        r9.read_image(path)
    with pytest.raises(FileNotFoundError):
        r9.read_image(tmp_path / "missing.png")


def test_digits_are_read_as_by_trying_every_place(data):
    def read(name, header):
        packed = (data / "mnist" / f"t10k-{name}-ubyte.gz").read_bytes()
        return np.frombuffer(gzip.decompress(packed), np.uint8, offset=header)

    images, labels = read("images-idx3", 16).reshape(-1, 28, 28) / 255, read("labels-idx1", 8)
    means = np.array([images[:5000][labels[:5000] == digit].mean(0) for digit in range(10)])
    model, spectra = r9.SceneModel(means, [1], (48, 48)), np.fft.rfft2(means, (48, 48)).conj()
    ours = plain = 0
    for image, label in zip(
        np.pad(images[-500:], [(0, 0), (10, 10), (10, 10)]), labels[-500:], strict=True
    ):
        gains = 2 * np.fft.irfft2(np.fft.rfft2(image) * spectra).max((1, 2)) - (means**2).sum(
            (1, 2)
        )
        plain += gains.argmax() == label
        ours += [each.template for each in model.decompose(image, max_objects=1)] == [label]
    assert ours >= 0.97 * plain > 250


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("most", [1, 2, 5])
def test_clutter_does_not_use_up_max_objects(most, seed):
    model, letter = r9.SceneModel(GLYPHS, COLORS, size=(128, 128)), (3, 0, 30, 10)
    image = draw([letter], (128, 128))
    image[70:100, 60:100] = np.random.default_rng(seed).integers(2, size=(30, 40, 1))
    everything = listed(model.decompose(image))
    found = listed(model.decompose(image, max_objects=most))
    assert letter in everything and min(most, len(everything)) <= len(found) <= most
    assert letter in found or len(found) == most
