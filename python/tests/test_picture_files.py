"""Pictures between Python, Pillow and the command line."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps, ImageSequence

import realbm

pytestmark = [
    pytest.mark.usefixtures("scratch_folder"),
    pytest.mark.filterwarnings("ignore:log Z is uncertain"),
]

LEVELS = np.random.default_rng(0).integers(20, 240, (3, 12, 14), dtype=np.uint8)
SMALL = {"n_components": 2, "kernel_size": 3, "n_updates": 10, "random_state": 0}


def command(line):
    subprocess.run([sys.executable, "-m", "realbm", *line.split()], check=True)


def as_files(images):
    for index, image in enumerate(images):
        Image.fromarray(image).save(f"{index}.png")
    return " ".join(f"{index}.png" for index in range(len(images)))


@pytest.mark.parametrize("scaled", [lambda levels: levels, lambda levels: levels / 255])
def test_files_score_as_the_arrays_that_a_model_was_fitted_to(scaled):
    model, images = realbm.ConvSpikeSlabRBM(**SMALL).fit(scaled(LEVELS)), [*LEVELS, LEVELS[0, :9, :10]]
    model.save("model")
    command(f"score model {as_files(images)} -o scores.npy")
    assert_allclose(np.load("scores.npy")[:, 0], model.score_samples([*map(scaled, images)]), rtol=1e-6)


def test_arrays_score_as_the_files_that_a_model_was_fitted_to():
    files = as_files(LEVELS)
    command(f"fit {files} -o model --kind conv-ssrbm --kernel 3 --n-components 2 --updates 10")
    command(f"score model {files} -o scores.npy")
    model = realbm.load("model")
    assert_array_equal(model.score_samples(LEVELS), np.load("scores.npy")[:, 0])
    assert_array_equal(model.grad_log_density(LEVELS), model.grad_log_density((LEVELS + 0.5) / 256) / 256)


def test_floats_from_0_to_255_are_the_same_picture_as_levels():
    floats = LEVELS.astype(float)
    assert_allclose(realbm.denoise(floats[0], 30), realbm.denoise(LEVELS[0], 30), atol=0.51)
    model = realbm.GaussianRBM(2, n_updates=10, estimate_log_z=False, early_stopping=False)
    features = realbm.PatchFeatures(model, patch_size=3, random_state=0)
    assert_array_equal(features.fit_transform(floats), features.fit_transform(LEVELS))


def test_a_restored_stack_opens_as_a_stack():
    first, *rest = map(Image.fromarray, LEVELS)
    first.save("in.tif", save_all=True, append_images=rest, compression="tiff_lzw")
    command("denoise in.tif --sigma 30 -o out.tif")
    with Image.open("out.tif") as stack:
        pages = [np.array(page) for page in ImageSequence.Iterator(stack)]
    assert_array_equal(pages, [realbm.denoise(page, 30) for page in LEVELS])


def test_what_alpha_hides_stays_hidden_in_a_jpeg():
    pixels = np.zeros((16, 32, 4), np.uint8)
    pixels[:, 16:] = [90, 90, 90, 255]
    pixels[::2, :16, :3] = 200
    Image.fromarray(pixels).save("in.png")
    command("denoise in.png --sigma 0 -o out.jpg")
    with Image.open("out.jpg") as shown:
        assert_allclose(shown, np.where(pixels[..., 3:], pixels[..., :3], 255), atol=2)


@pytest.mark.parametrize(
    ("source", "target"), [("jpg", "png"), ("png", "tif"), ("tif", "jpg"), ("exif.jpg", "jpg")]
)
def test_the_resolution_is_kept_and_turns_with_the_picture(source, target):
    exif = Image.Exif()
    exif[0x0112] = 6
    if source == "exif.jpg":
        exif.update({0x011A: 300.0, 0x011B: 150.0, 0x0128: 2})
    Image.fromarray(LEVELS[0]).save(f"in.{source}", exif=exif, **{} if len(exif) > 1 else {"dpi": (300, 150)})
    command(f"denoise in.{source} --sigma 0 -o out.{target}")
    with Image.open(f"out.{target}") as result:
        assert result.size == (12, 14)
        assert_allclose(np.array(result.info["dpi"], float), [150, 300], atol=0.02)


def test_every_orientation_is_turned_upright():
    pages, exif = [], Image.Exif()
    for code in range(1, 9):
        exif[0x0112] = code
        Image.fromarray(LEVELS[0]).save(f"{code}.png", exif=exif)
        with Image.open(f"{code}.png") as image:
            pages.append(np.array(ImageOps.exif_transpose(image)))
    model = realbm.ConvSpikeSlabRBM(**SMALL, estimate_log_z=False).fit(LEVELS)
    model.save("model")
    command(f"score model {' '.join(f'{code}.png' for code in range(1, 9))} -o scores.npy")
    assert_allclose(np.load("scores.npy")[:, 0], model.score_samples(pages))
