"""DSC, HD, HD95, surface Dice, average boundary distance and RAVD of two masks, by one library.

Arguments: the library, the prediction, the reference, and how often to score. It prints the median time.
"""

import sys
import time
from statistics import median
from typing import Any

import nibabel
import numpy as np

Mask = np.ndarray
TOLERANCE_MM = 2


def surface_distance(predicted: Mask, true: Mask, spacing_mm: list[float]) -> Any:
    import surface_distance as library

    distances = library.compute_surface_distances(true, predicted, spacing_mm)
    return (
        library.compute_dice_coefficient(true, predicted),
        [library.compute_robust_hausdorff(distances, percent) for percent in (100, 95)],
        library.compute_average_surface_distance(distances),
        library.compute_surface_dice_at_tolerance(distances, TOLERANCE_MM),
    )


def monai(predicted: Mask, true: Mask, spacing_mm: list[float]) -> Any:
    import torch
    from monai.metrics import compute_dice
    from monai.metrics.utils import get_edge_surface_distance

    pair = [torch.from_numpy(mask) for mask in (predicted, true)]
    # Its public functions would each find the distances again.
    _, distances, _ = get_edge_surface_distance(*pair, spacing=spacing_mm, symmetric=True)
    return (
        compute_dice(*(mask[None, None] for mask in pair)),
        [max(each.quantile(share) for each in distances) for share in (1, 0.95)],
        torch.cat(distances).mean(),
        (torch.cat(distances) <= TOLERANCE_MM).float().mean(),
    )


def medpy(predicted: Mask, true: Mask, spacing_mm: list[float]) -> Any:
    from medpy.metric import binary

    return binary.dc(predicted, true), [f(predicted, true, spacing_mm) for f in (binary.hd, binary.hd95, binary.assd)]


def prostaflow(predicted: Mask, true: Mask, spacing_mm: list[float]) -> Any:
    from prostaflow.scoring.metrics import score_region

    return score_region(predicted, true, np.array(spacing_mm), TOLERANCE_MM)


if __name__ == "__main__":
    score = {each.__name__: each for each in (surface_distance, monai, medpy, prostaflow)}[sys.argv[1]]
    images: list[Any] = [nibabel.load(path) for path in sys.argv[2:4]]
    predicted, true = (np.asanyarray(image.dataobj).T != 0 for image in images)
    spacing_mm, times = [float(mm) for mm in images[1].header.get_zooms()[::-1]], []
    for _ in range(int(sys.argv[4])):
        started = time.perf_counter()
        scores = score(predicted, true, spacing_mm), abs(np.count_nonzero(predicted) / np.count_nonzero(true) - 1)
        times.append(time.perf_counter() - started)
    print(median(times))
