"""Draw the manual's pictures of denoising and inpainting. Needs Pillow and `realbm`."""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import realbm

SIDE, GAP, CAPTION = 200, 4, 22
# Captions and pictures, from the top.
Column = list[tuple[str, np.ndarray]]


def crop(file: Path, left: int, top: int) -> np.ndarray:
    return np.asarray(Image.open(file).convert("RGB"))[top : top + SIDE, left : left + SIDE]


def scribble() -> np.ndarray:
    mask = Image.new("1", (SIDE, SIDE))
    draw = ImageDraw.Draw(mask)
    for line in [(0, 30, 199, 75), (20, 199, 130, 0), (199, 120, 60, 199)]:
        draw.line(line, 1, 4)
    draw.text((12, 105), "Boltzmann", 1, ImageFont.load_default(34))
    draw.ellipse((160, 20, 182, 42), 1)
    return np.asarray(mask)


def restorations(photographs: Path) -> list[Column]:
    rng = np.random.default_rng(0)
    face = crop(photographs / "astronaut.png", 130, 30)
    noisy = (face + rng.normal(0, 25, face.shape)).round().clip(0, 255).astype("u1")
    columns = [[("Noise of 25 levels", noisy), ("realbm denoise", realbm.denoise(noisy))]]
    for caption, clean, mask, paint in [
        (
            "70% missing",
            crop(photographs / "chelsea.png", 130, 70),
            rng.random((SIDE, SIDE)) < 0.7,
            0,
        ),
        ("Scratches", crop(photographs / "coffee.png", 250, 130), scribble(), 255),
    ]:
        spoiled = np.where(mask[:, :, None], np.uint8(paint), clean)
        filled, deviations = realbm.inpaint(spoiled, mask, texture=False, return_std=True)
        columns.append([(caption, spoiled), ("realbm inpaint", filled)])
    shown = (8 * deviations.mean(2)).clip(0, 255).astype("u1")
    columns.append([("The original", clean), ("--uncertainty, times 8", shown)])
    return columns


def holes(photographs: Path) -> list[Column]:
    """A hole of 40 pixels each way in the whole photograph, shown at twice its size."""
    columns = []
    for name, left, top in [
        ("brick", 236, 236),
        ("grass", 236, 236),
        ("coffee", 60, 320),
        ("chelsea", 100, 200),
    ]:
        image = Image.open(photographs / f"{name}.png")
        spoiled, mask = np.array(image), np.zeros((image.height, image.width), bool)
        mask[top : top + 40, left : left + 40] = True
        spoiled[mask] = 255
        stages = {
            "A hole": spoiled,
            "realbm inpaint": realbm.inpaint(spoiled, mask),
            "--no-texture": realbm.inpaint(spoiled, mask, texture=False),
        }
        around = np.s_[top - 30 : top + 70, left - 30 : left + 70]
        columns.append(
            [(caption, pixels[around].repeat(2, 0).repeat(2, 1)) for caption, pixels in stages.items()]
        )
    return columns


def draw(columns: list[Column], file: Path) -> None:
    sheet = Image.new("RGB", (len(columns) * (SIDE + GAP) - GAP, len(columns[0]) * (SIDE + CAPTION)), "white")
    for across, column in enumerate(columns):
        for down, (caption, pixels) in enumerate(column):
            left, top = across * (SIDE + GAP), down * (SIDE + CAPTION)
            ImageDraw.Draw(sheet).text((left + 2, top + 3), caption, "black", ImageFont.load_default(14))
            sheet.paste(Image.fromarray(pixels), (left, top + CAPTION))
    sheet.save(file, optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", type=Path, help="scikit-image's data folder")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs", help="a folder")
    arguments = parser.parse_args()
    for picture in (restorations, holes):
        draw(picture(arguments.photographs), arguments.out / f"{picture.__name__}.png")


if __name__ == "__main__":
    main()
