"""The cases of a folder that describes itself in a dataset.json."""

from pathlib import Path

from prostaflow.drafting.meanings import Labels
from prostaflow.drafting.pairing import Pair
from prostaflow.drafting.survey import Found
from prostaflow.imaging.labels import IGNORE, names_lesion
from prostaflow.study.layouts import decathlon, nnunet


def described_folder(root: Path) -> Path | None:
    """`root` or one folder in it."""
    found = [
        folder
        for folder in (root, *root.iterdir())
        if (folder / "dataset.json").is_file() and (folder / "imagesTr").is_dir()
    ]
    return found[0] if len(found) == 1 else None


def described_cases(folder: Path) -> tuple[dict[str, Pair], Labels, int | None]:
    """By their ids; with the labels, and the T2's channel in a 4D image."""
    listing = (nnunet if any(folder.glob("imagesTr/*_0000.*")) else decathlon)(folder, None)
    pairs = {
        row.cells["case"]: Pair(
            Found(folder / row.cells["image"], False, ""), {"mask": Found(folder / row.cells["mask"], True, "")}
        )
        for row in listing.rows
    }
    labels: Labels = dict(listing.labels)
    if not labels:
        next(iter(pairs.values())).doubts.append("dataset.json names no gland or zone. Check the study's `labels`")
    # A lesion's voxels are the gland's too, so the check is left to ask about them.
    declared = {value for values in labels.values() for value in values}
    if labels and (
        organs := {number for name, number in listing.other_labels.items() if not names_lesion(name)} - declared
    ):
        labels[IGNORE] = [*sorted(organs)]
    return pairs, labels or {"gland": [1]}, listing.channel
