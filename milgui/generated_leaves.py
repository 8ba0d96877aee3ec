"""Made-up pictures of leaves, on which a few spots decide the label."""

from dataclasses import replace

import numpy as np

from engine.data.bags import BagSet
from engine.formats import load
from engine.runtime.arrays import Array, Floats
from engine.runtime.errors import DataError
from engine.runtime.safe_write import replacing
from engine.sources.cache import cache_folder
from engine.sources.pictures.declaration import PICTURES
from engine.sources.pictures.settings import STATISTICS
from engine.sources.registry import require_libraries

_WIDTH, _HEIGHT = 320, 160
_N_LEAVES = 40
_RIM, _CORE = (205, 150, 45), (135, 70, 25)  # the colours of a spot


def generated_leaves() -> BagSet:
    """Read from files, like anyone's pictures. They are written once, beside the cache."""
    require_libraries(PICTURES)
    from PIL import Image

    if (cache := cache_folder()) is None:
        raise DataError("There is no folder in which the sample's pictures could be kept.")
    folder = cache / "leaves"
    for number in range(1, _N_LEAVES + 1):
        has_rust = number % 2 == 1
        path = folder / ("rust" if has_rust else "healthy") / f"leaf-{number:02}.png"
        if not path.is_file():
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                Image.fromarray(leaf(number, has_rust)).save(file, "PNG", compress_level=1)
    return replace(load(folder, encoder=STATISTICS), warnings=())


def leaf(seed: int, has_rust: bool) -> Array:
    """Height x width x 3. Every leaf has a shape, a green and harmless pale specks of its own."""
    random = np.random.RandomState(seed)  # unlike a Generator's, its stream never changes
    y, x = np.indices((_HEIGHT, _WIDTH), np.float32)
    x, y, tilt = x - _WIDTH / 2, y - _HEIGHT / 2, random.uniform(-0.15, 0.15)
    along, across = x + tilt * y, y - tilt * x
    length, breadth = random.uniform(125, 150), random.uniform(50, 66)
    inside = breadth * (1 - (along / length) ** 2) - np.abs(across)
    pixels = np.full((_HEIGHT, _WIDTH, 3), random.uniform(215, 240), np.float32)

    def paint(depth: Floats, colour: tuple[float, ...], strength: float = 1) -> None:
        """Where `depth` is positive, and only on the leaf."""
        share = strength * np.minimum(depth, inside).clip(0, 1)
        pixels[:] += share[..., None] * (np.array(colour, np.float32) - pixels)

    def distance_from_a_point() -> Floats:
        point = random.uniform(-0.65, 0.65) * length, random.uniform(-0.45, 0.45) * breadth
        return np.asarray(np.hypot(along - point[0], across - point[1]))

    paint(inside, (random.uniform(45, 85), random.uniform(105, 145), random.uniform(35, 60)))
    side_veins = np.abs((along - 1.2 * np.abs(across)) % 30 - 15)
    paint(1.6 - np.minimum(np.abs(across), side_veins), (150, 185, 110), 0.6)
    for _ in range(random.randint(1, 5)):
        paint(random.uniform(2, 4) - distance_from_a_point(), (195, 215, 180), 0.8)
    for _ in range(random.randint(1, 4) * has_rust):
        distance, radius = distance_from_a_point(), random.uniform(4, 7)
        paint(radius - distance, _RIM, 0.85)
        paint(radius / 2 - distance, _CORE)
    if random.uniform() < 0.3:  # a crumb beside the leaf, so that colour alone misleads
        distance = np.hypot(x - random.choice([-140, 140]), y - random.choice([-65, 65]))
        pixels[distance < 5], pixels[distance < 2.5] = _RIM, _CORE
    return np.asarray((pixels + random.normal(0, 3, x.shape)[..., None]).clip(0, 255), np.uint8)
