"""Synthetic T2-like pelvic scans with known zones, from two imaginary scanners."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from prostaflow.imaging.labels import zone_labels
from prostaflow.imaging.volume import Volume, affine_from


@dataclass(frozen=True)
class _Scanner:
    shape: tuple[int, int, int]
    spacing_mm: tuple[float, float, float]
    tilt_deg: float
    gain: float
    gamma: float
    noise: float
    rear_coil: float
    """How much brighter the back of the image is."""


_SCANNERS = {
    "a": _Scanner((14, 96, 96), (4.0, 1.25, 1.25), tilt_deg=12, gain=600, gamma=1.0, noise=0.05, rear_coil=0.1),
    "b": _Scanner((16, 104, 112), (3.5, 1.0, 1.0), tilt_deg=0, gain=1900, gamma=1.3, noise=0.07, rear_coil=0.5),
}


def make_phantom(scanner_name: str, number: int) -> tuple[Volume, Volume]:
    """The image, and its zones (1 = PZ, 2 = CG). The same arguments give the same phantom."""
    scanner = _SCANNERS[scanner_name]
    random = np.random.default_rng([ord(scanner_name), number])
    spacing_mm = np.array(scanner.spacing_mm)
    centre_index = (np.array(scanner.shape) - 1) / 2
    # Millimetres towards superior, posterior and left.
    position_mm = (np.moveaxis(np.indices(scanner.shape), 0, -1) - centre_index) * spacing_mm

    def texture(scale_mm: float) -> np.ndarray:
        field = ndimage.gaussian_filter(random.standard_normal(scanner.shape), scale_mm / spacing_mm)
        return np.asarray(field / field.std())

    def blob(centre_mm: np.ndarray, radii_mm: np.ndarray | list[float]) -> np.ndarray:
        return np.asarray(np.linalg.norm((position_mm - centre_mm) / radii_mm, axis=-1) + 0.04 * texture(8) < 1)

    centre, radii = random.uniform(-1, 1, 3) * [3, 6, 6], np.array([19, 17, 23]) * random.uniform(0.8, 1.2, 3)
    rectum = blob(centre + np.array([0, radii[1] + 10, 0]), [200, 11, 13])
    bladder = blob(centre + np.array([radii[0] + 12, -10, 0]), [16, 22, 28])
    gland = blob(centre, radii) & ~rectum
    cg = gland & blob(centre + radii * [0.15, -0.3, random.uniform(-0.08, 0.08)], radii * random.uniform(0.65, 0.85))
    tissue = np.select(
        [cg, gland, rectum, bladder],
        [0.42 + 0.09 * texture(2), 0.8 + 0.07 * texture(3), 0.1, 1.0],
        0.35 + 0.2 * np.tanh(2 * texture(5)),
    )
    signal = ndimage.gaussian_filter(tissue.clip(0), 0.7 / spacing_mm) ** scanner.gamma
    signal *= np.exp(scanner.rear_coil * position_mm[..., 1] / 50)
    magnitude = np.hypot(
        signal + random.normal(0, scanner.noise, signal.shape), random.normal(0, scanner.noise, signal.shape)
    )
    axes_mm = Rotation.from_euler("x", scanner.tilt_deg, degrees=True).as_matrix()[:, ::-1] * spacing_mm
    image = Volume(np.rint(magnitude * scanner.gain).astype(np.int16), affine_from(axes_mm, -axes_mm @ centre_index))
    return image, image.holding(zone_labels(gland, cg))


def make_adc(zones: Volume, number: int) -> Volume:
    """A phantom's ADC map, with coarser pixels and a narrower field of view."""
    random = np.random.default_rng([0, number])
    tissue = np.array([900.0, 1700, 1300])[zones.voxels]
    blurred = ndimage.gaussian_filter(tissue, (0, 1, 1))[:, 4:-4:2, 4:-4:2]
    affine = zones.affine @ affine_from(np.diag([1.0, 2, 2]), np.array([0, 4, 4]))
    return Volume(np.rint(blurred + random.normal(0, 120, blurred.shape)).astype(np.int16), affine)


def make_second_reading(zones: Volume, number: int) -> Volume:
    """A phantom's zones with every border moved by a millimetre or two."""
    random = np.random.default_rng([1, number])
    places = np.indices(zones.voxels.shape, float)
    for axis in (1, 2):
        field = ndimage.gaussian_filter(random.standard_normal(zones.voxels.shape), 6 / zones.spacing_mm)
        places[axis] += 1.2 / zones.spacing_mm[axis] * field / field.std()
    return zones.holding(ndimage.map_coordinates(zones.voxels, places, order=0))
