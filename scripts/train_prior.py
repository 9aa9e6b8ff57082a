"""Train the prior that `realbm denoise` and `realbm inpaint` have built in. Needs Pillow and `realbm`."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

PHOTOGRAPHS = "astronaut.png chelsea.png coffee.png rocket.jpg camera.png brick.png grass.png gravel.png"
# Smaller copies are sharper, and have more edges in a patch.
SCALES = [1, 0.7, 0.5]
# Levels of added noise, which keep the filters from being spent on detail too faint to recover.
GRAIN = 3.0
MODEL = "--kind mpot --patch 10 --n-factors 256 --n-cov 256 --n-components 16"
TRAINING = "--updates 22000 --no-early-stopping --no-estimate-log-z"
BUILT_IN = Path(__file__).parents[1] / "crates/realbm/priors/photographs.safetensors"


def variants(image: Image.Image) -> list[Image.Image]:
    """Every flip and turn at each scale, so that a few photographs do not teach a direction."""
    sizes = [(round(image.width * scale), round(image.height * scale)) for scale in SCALES]
    scaled = [image.resize(size, Image.Resampling.LANCZOS) for size in sizes]
    return scaled + [each.transpose(turn) for turn in Image.Transpose for each in scaled]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", type=Path, help="scikit-image's data folder")
    parser.add_argument("--out", type=Path, default=BUILT_IN)
    arguments, rng = parser.parse_args(), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for file in PHOTOGRAPHS.split():
            for index, image in enumerate(variants(Image.open(arguments.photographs / file).convert("L"))):
                grainy = np.asarray(image) + rng.normal(0, GRAIN, np.shape(image))
                Image.fromarray(grainy.round().clip(0, 255).astype("u1")).save(
                    f"{folder}/{file}-{index:02}.tif"
                )
        subprocess.run(
            ["realbm", "fit", folder, "-o", arguments.out, *MODEL.split(), *TRAINING.split()], check=True
        )


if __name__ == "__main__":
    main()
