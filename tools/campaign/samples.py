"""Pictures and texts. Those that calibrate a quantiser are never those given to the diff."""

import random
from pathlib import Path
from typing import Literal

import numpy as np

Use = Literal["diff", "calibration", "unseen"]
CALIBRATION_COUNT = 16


def texts(use: Use) -> list[str]:
    if use == "unseen":
        return Path(__file__).with_name("unseen_texts.txt").read_text().splitlines()
    lines = Path(__file__).with_name("texts.txt").read_text().splitlines()
    return lines[-CALIBRATION_COUNT:] if use == "calibration" else lines[:-CALIBRATION_COUNT]


def crops(use: Use, count: int, side: int) -> np.ndarray:
    """Square parts of real photographs that show one of ImageNet's classes, as bytes with channels last."""
    from PIL import Image, ImageOps
    from skimage import data
    from sklearn.datasets import load_sample_images

    photographs = [data.chelsea(), data.coffee(), data.rocket(), data.stereo_motorcycle()[0]]
    photographs += [*load_sample_images().images, data.camera()]
    rng, pictures = random.Random(use), []
    for index in range(count):
        photograph = Image.fromarray(photographs[index % len(photographs)]).convert("RGB")
        extent = int(min(photograph.size) * rng.uniform(0.7, 1))
        left, top = (rng.randint(0, size - extent) for size in photograph.size)
        picture = photograph.crop((left, top, left + extent, top + extent)).resize((side, side))
        pictures.append(np.asarray(ImageOps.mirror(picture) if rng.random() < 0.5 else picture))
    return np.stack(pictures)


def crowds(use: Use, count: int) -> np.ndarray:
    """Pictures of 320 by 240 that hold twelve faces each, as bytes with channels last."""
    from PIL import Image, ImageEnhance, ImageOps
    from skimage import data

    portrait, face_x, face_y, tile = Image.fromarray(data.astronaut()), 224, 120, 80
    rng, pictures = random.Random(use), []
    for _ in range(count):
        picture = Image.new("RGB", (4 * tile, 3 * tile))
        for place in range(12):
            x, y, reach = face_x + rng.randint(-15, 15), face_y + rng.randint(-10, 10), rng.randint(70, 110)
            face = portrait.rotate(rng.uniform(-15, 15), center=(x, y))
            face = face.crop((x - reach, y - reach, x + reach, y + reach)).resize((tile, tile))
            face = ImageEnhance.Brightness(face).enhance(rng.uniform(0.6, 1.2))
            picture.paste(ImageOps.mirror(face) if rng.random() < 0.5 else face, (place % 4 * tile, place // 4 * tile))
        pictures.append(np.asarray(picture))
    return np.stack(pictures)
