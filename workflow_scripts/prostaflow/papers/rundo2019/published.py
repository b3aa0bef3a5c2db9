"""The values that Rundo et al. publish, and how they describe their data."""

from prostaflow.papers.faithfulness import Span

# (trained on, recipe, pre-trained, region): DSC % as mean and deviation over folds, on dataset 1 and on dataset 2.
TABLE_1 = {
    ("dataset1", "rundo-segnet", False, "cg"): {"dataset1": (80.20, 3.28), "dataset2": (74.48, 5.82)},
    ("dataset1", "rundo-segnet", False, "pz"): {"dataset1": (80.66, 11.51), "dataset2": (59.57, 12.68)},
    ("dataset1", "rundo-segnet", True, "cg"): {"dataset1": (83.38, 3.22), "dataset2": (72.75, 2.80)},
    ("dataset1", "rundo-segnet", True, "pz"): {"dataset1": (87.39, 3.90), "dataset2": (66.20, 5.64)},
    ("dataset1", "rundo-unet", False, "cg"): {"dataset1": (84.33, 2.37), "dataset2": (74.18, 3.77)},
    ("dataset1", "rundo-unet", False, "pz"): {"dataset1": (88.98, 2.98), "dataset2": (66.63, 1.93)},
    ("dataset1", "rundo-unet", True, "cg"): {"dataset1": (86.88, 1.60), "dataset2": (70.11, 5.31)},
    ("dataset1", "rundo-unet", True, "pz"): {"dataset1": (90.38, 3.38), "dataset2": (58.89, 7.06)},
    ("dataset1", "rundo-pix2pix", False, "cg"): {"dataset1": (82.35, 2.09), "dataset2": (76.61, 2.17)},
    ("dataset1", "rundo-pix2pix", False, "pz"): {"dataset1": (87.09, 2.72), "dataset2": (73.20, 2.62)},
    ("dataset1", "rundo-pix2pix", True, "cg"): {"dataset1": (80.38, 2.81), "dataset2": (76.19, 5.77)},
    ("dataset1", "rundo-pix2pix", True, "pz"): {"dataset1": (83.53, 5.65), "dataset2": (73.73, 2.40)},
    ("dataset2", "rundo-segnet", False, "cg"): {"dataset1": (76.04, 2.05), "dataset2": (87.07, 2.41)},
    ("dataset2", "rundo-segnet", False, "pz"): {"dataset1": (77.25, 3.09), "dataset2": (82.45, 1.77)},
    ("dataset2", "rundo-segnet", True, "cg"): {"dataset1": (77.99, 2.15), "dataset2": (87.75, 2.83)},
    ("dataset2", "rundo-segnet", True, "pz"): {"dataset1": (76.51, 2.70), "dataset2": (82.26, 2.09)},
    ("dataset2", "rundo-unet", False, "cg"): {"dataset1": (78.88, 0.88), "dataset2": (88.21, 2.10)},
    ("dataset2", "rundo-unet", False, "pz"): {"dataset1": (74.52, 1.85), "dataset2": (83.03, 2.46)},
    ("dataset2", "rundo-unet", True, "cg"): {"dataset1": (79.82, 1.11), "dataset2": (88.66, 2.28)},
    ("dataset2", "rundo-unet", True, "pz"): {"dataset1": (74.56, 5.12), "dataset2": (82.48, 2.47)},
    ("dataset2", "rundo-pix2pix", False, "cg"): {"dataset1": (77.90, 0.73), "dataset2": (86.95, 2.93)},
    ("dataset2", "rundo-pix2pix", False, "pz"): {"dataset1": (66.09, 3.07), "dataset2": (81.33, 0.90)},
    ("dataset2", "rundo-pix2pix", True, "cg"): {"dataset1": (77.21, 1.02), "dataset2": (85.94, 4.31)},
    ("dataset2", "rundo-pix2pix", True, "pz"): {"dataset1": (67.39, 5.04), "dataset2": (80.07, 0.84)},
    ("mixed", "rundo-segnet", False, "cg"): {"dataset1": (84.28, 3.12), "dataset2": (87.92, 2.80)},
    ("mixed", "rundo-segnet", False, "pz"): {"dataset1": (87.74, 1.66), "dataset2": (82.21, 0.79)},
    ("mixed", "rundo-segnet", True, "cg"): {"dataset1": (86.08, 1.92), "dataset2": (87.78, 2.75)},
    ("mixed", "rundo-segnet", True, "pz"): {"dataset1": (89.53, 3.28), "dataset2": (82.39, 1.50)},
    ("mixed", "rundo-unet", False, "cg"): {"dataset1": (86.34, 2.10), "dataset2": (88.12, 2.34)},
    ("mixed", "rundo-unet", False, "pz"): {"dataset1": (90.74, 2.40), "dataset2": (83.04, 2.30)},
    ("mixed", "rundo-unet", True, "cg"): {"dataset1": (85.82, 1.98), "dataset2": (87.42, 1.89)},
    ("mixed", "rundo-unet", True, "pz"): {"dataset1": (91.44, 2.15), "dataset2": (82.17, 2.11)},
    ("mixed", "rundo-pix2pix", False, "cg"): {"dataset1": (83.07, 3.39), "dataset2": (86.39, 3.16)},
    ("mixed", "rundo-pix2pix", False, "pz"): {"dataset1": (83.53, 2.36), "dataset2": (80.40, 1.80)},
    ("mixed", "rundo-pix2pix", True, "cg"): {"dataset1": (82.08, 4.37), "dataset2": (85.96, 5.40)},
    ("mixed", "rundo-pix2pix", True, "pz"): {"dataset1": (83.04, 4.20), "dataset2": (80.60, 1.49)},
}

DATA_SETS = {
    "dataset1": [
        Span("cases", 21, 21),
        Span("slices with gland", 193, 193),
        Span("image side", 288, 288),
        Span("slice count", 18, 18),
    ],
    "dataset2": [
        Span("cases", 19, 19),
        Span("slices with gland", 503, 503),
        Span("image side", 308, 448),
        Span("slice count", 64, 64),
    ],
}
