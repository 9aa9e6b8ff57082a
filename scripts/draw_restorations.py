"""Draw the README's picture of denoising and inpainting. Needs Pillow and `realbm`."""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import realbm

SIDE, GAP, CAPTION = 200, 4, 22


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", type=Path, help="scikit-image's data folder")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs/restorations.png")
    arguments, rng = parser.parse_args(), np.random.default_rng(0)
    face = crop(arguments.photographs / "astronaut.png", 130, 30)
    noisy = (face + rng.normal(0, 25, face.shape)).round().clip(0, 255).astype("u1")
    columns = [[("Noise of 25 levels", noisy), ("realbm denoise", realbm.denoise(noisy))]]
    for caption, clean, mask, paint in [
        (
            "70% missing",
            crop(arguments.photographs / "chelsea.png", 130, 70),
            rng.random((SIDE, SIDE)) < 0.7,
            0,
        ),
        ("Scratches", crop(arguments.photographs / "coffee.png", 250, 130), scribble(), 255),
    ]:
        spoiled = np.where(mask[:, :, None], np.uint8(paint), clean)
        filled, deviations = realbm.inpaint(spoiled, mask, return_std=True)
        columns.append([(caption, spoiled), ("realbm inpaint", filled)])
    shown = (8 * deviations.mean(2)).clip(0, 255).astype("u1")
    columns.append([("The original", clean), ("--uncertainty, times 8", shown)])

    sheet = Image.new("RGB", (len(columns) * (SIDE + GAP) - GAP, 2 * (SIDE + CAPTION)), "white")
    for across, column in enumerate(columns):
        for down, (caption, pixels) in enumerate(column):
            left, top = across * (SIDE + GAP), down * (SIDE + CAPTION)
            ImageDraw.Draw(sheet).text((left + 2, top + 3), caption, "black", ImageFont.load_default(14))
            sheet.paste(Image.fromarray(pixels), (left, top + CAPTION))
    sheet.save(arguments.out, optimize=True)


if __name__ == "__main__":
    main()
