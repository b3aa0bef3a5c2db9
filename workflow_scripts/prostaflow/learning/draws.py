"""The random numbers of one batch, drawn on the host. Their shapes are the same at every step."""

import numpy as np

from prostaflow.learning.settings import Augmentation

_NEAR_THE_MIDDLE = 0.12
_BANDS_IN_FRONT, _COARSEST_GRAIN_PX, _FAR_OUTSIDE = 0.7, 1.5, 100
Draws = dict[str, np.ndarray]


def draw_places(settings: Augmentation, count: int, size: int, side: int, random: np.random.Generator) -> Draws:
    """Where each of `count` crops of `side` pixels lies in a frame of `size`."""
    angle = np.radians(random.uniform(-1, 1, count) * settings.rotation_deg)
    zoom = settings.zoom ** (0.75 * random.uniform(-1, 1, count) + 0.25 * random.uniform(-1, 1, (2, count)))
    if settings.flip:
        zoom[1] *= random.choice([-1, 1], count)
    linear = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * zoom
    overhang = round(settings.shift * size)
    corner = random.integers(-overhang, size - side + overhang, (2, 1, count), endpoint=True)
    centre = corner + (side - 1) / 2
    if settings.focus:
        near = (size - 1) / 2 + random.uniform(-1, 1, centre.shape) * _NEAR_THE_MIDDLE * side
        centre = np.where(random.random(count) < settings.focus, near, centre)
    draws = {"affine": np.concatenate([linear, centre], axis=1)[..., None, None, None]}
    if settings.swell:
        draws["swell"] = random.uniform(-0.3, 1, (count, 1, 1, 1)) * settings.swell
    if settings.bend:
        draws["bend"] = random.uniform(-1, 1, (2, 3, count, 1, 1, 1)) * settings.bend * 4 / side
    return draws


def draw_stacks(
    settings: Augmentation, chosen: np.ndarray, stack: int, case_starts: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Slices' numbers as [stack, slice]. A stack stays within its case, and repeats the ends of a short one."""
    if stack == 1:
        return chosen[:, None]
    case = np.searchsorted(case_starts, chosen, side="right") - 1
    first, last = case_starts[case, None], case_starts[case + 1, None] - 1
    step = settings.slice_zoom ** random.uniform(-1, 1, (len(chosen), 1))
    reach = np.minimum(step * (stack - 1), last - first) / 2
    middle = np.clip(chosen[:, None] + random.uniform(-0.5, 0.5, step.shape), first + reach, last - reach)
    places = middle + step * (np.arange(stack) - (stack - 1) / 2)
    return np.asarray(np.clip(np.floor(places + 0.5), first, last).astype(int))


def draw_intensities(settings: Augmentation, count: int, side: int, random: np.random.Generator) -> Draws:
    def uniform(*ranges: tuple[float, float]) -> np.ndarray:
        return np.array([random.uniform(low, high, (count, 1, 1, 1)) for low, high in ranges])

    draws = {}
    if settings.contrast:
        draws["contrast"] = uniform((0.7, 2), (0, 2 * np.pi), (-1, 1))
    if settings.bias_field:
        draws["bias_field"] = random.uniform(-settings.bias_field, settings.bias_field, (2, 6, count, 1, 1, 1))
    if settings.coil:
        draws["coil"] = uniform((-0.6, 0.8), (-0.6, 0.6), (0.15, 0.5), (-settings.coil, settings.coil))
    if settings.noise:
        draws["grain"] = random.standard_normal((count, side, side, 1), np.float32)
        draws["noise"] = uniform((0, 1))
    return draws


def draw_field(settings: Augmentation, count: int, side: int, random: np.random.Generator) -> Draws:
    """1 in the rows and the columns of each crop that stay within the scan."""
    if not settings.narrow_field:
        return {}
    widths = random.uniform(0, side / 4, (4, count, 1)) * (random.random((4, count, 1)) < settings.narrow_field)
    pixels = np.arange(side)
    rows, columns = ((pixels >= low) & (pixels[::-1] >= high) for low, high in (widths[:2], widths[2:]))
    return {"rows": rows[:, :, None, None], "columns": columns[:, None, :, None]}


def draw_band(settings: Augmentation, count: int, size: int, side: int, random: np.random.Generator) -> Draws:
    """Each stack's band: its edge, as a plane over the frame that is positive within it, and what it shows."""
    if not settings.saturation_band:
        return {}

    def uniform(low: float, high: float) -> np.ndarray:
        return random.uniform(low, high, (count, 1, 1, 1))

    backwards, sideways = np.where(uniform(0, 1) < _BANDS_IN_FRONT, -1, 1), uniform(-0.3, 0.3)
    from_middle = np.where(uniform(0, 1) < settings.saturation_band, uniform(0.21, 0.31), _FAR_OUTSIDE) * size
    pixels = (np.arange(side) / random.uniform(1, _COARSEST_GRAIN_PX)).astype(int)
    radius, angle = random.random((2, count, side, side, 1), np.float32)[:, :, pixels][:, :, :, pixels]
    return {
        "band edge": np.array([backwards, sideways, -(backwards + sideways) * size / 2 - from_middle]),
        "band level": uniform(-2, 0.5),
        "band contrast": uniform(0, 0.5),
        "band noise": uniform(0, 0.7) * np.sqrt(-2 * np.log1p(-radius)),
        "band angle": 2 * np.pi * angle,
    }
