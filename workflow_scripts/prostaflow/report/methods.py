"""A methods paragraph, from the settings that the study really ran with."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from prostaflow.study.roles import left_out_notes

Rows = Sequence[Mapping[str, Any]]
_TASKS = {
    "gland": "The whole prostate gland was segmented on T2-weighted MRI.",
    "zones": "A given gland mask was divided into central gland (CG) and peripheral zone (PZ) on T2-weighted MRI.",
    "cascade": "One network found the prostate gland on T2-weighted MRI, and a second divided it into central gland "
    "(CG) and peripheral zone (PZ).",
}
_NETWORKS = {
    "compact": "a small U-Net",
    "segnet": "SegNet",
    "unet": "a U-Net",
    "pix2pix": "pix2pix",
    "znet": "Z-net",
}
_OPTIMISERS = {"sgd": "SGD", "adam": "Adam", "adamw": "AdamW", "muon": "Muon"}
_SCALINGS = {
    "zscore": "z-scored by scan",
    "unit": "scaled to 0 to 1",
    "slice_zscore": "z-scored by slice",
    "local": "scaled by their local mean",
}
_AUGMENTATIONS = {
    "flips": ("flip",),
    "rotation": ("rotation_deg",),
    "distortion": ("bend", "swell"),
    "intensity changes": ("bias_field", "coil", "contrast", "noise"),
}
_SCORING = (
    "The last weights were kept, with no early stopping. Predictions were scored in 3D on each scan's own "
    "grid by the Dice similarity coefficient (DSC), Hausdorff distance (HD) and its 95th percentile (HD95), average "
    "symmetric surface distance (ASSD) and relative absolute volume difference (RAVD). An empty prediction counted as "
    "DSC 0. Scores were averaged within each patient, and 95% intervals of their mean span both Student's t interval "
    "and that of a BCa bootstrap with 9,999 resamples."
)
_TESTS = " Models were compared by Wilcoxon's signed-rank test with Holm's correction"


def methods(study: Mapping[str, Any], cases: Rows, splits: Rows) -> tuple[str, list[str]]:
    """The paragraph, and the references that it numbers. `cases` is the check's table, with each `patient`."""
    references: list[str] = []

    def cite(reference: str | None) -> str:
        if reference and reference not in references:
            references.append(reference)
        return f" [{references.index(reference) + 1}]" if reference else ""

    cohorts = [_cohort(cohort, cases) + cite(cohort["citation"]) for cohort in study["cohorts"]]
    sentences = [_TASKS[study["task"]], f"The data were {_listed(cohorts)}."]
    sentences += [note.partition(". ")[0] + "." for note in left_out_notes(splits)]
    sentences += [_setup(setup) for setup in study["setups"]]
    for model in study["models"]:
        sentences += _model(model, cite(model["citation"]))
    count = len(study["models"])
    sentences.append(_SCORING + (_TESTS + ", and ranked by Friedman's test" * (count > 2) + ".") * (count > 1))
    sentences.append(f"The study ran in prostaflow {study['version']} with the seed {study['seed']}.")
    return " ".join(sentences), references


def _listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def _span(values: Sequence[float]) -> str:
    return " to ".join(dict.fromkeys(f"{value:.3g}" for value in (min(values), max(values))))


def _cohort(cohort: Mapping[str, Any], cases: Rows) -> str:
    own = [case for case in cases if case["cohort"] == cohort["name"]]
    patients = len({case["patient"] for case in own})
    pixels, slices = (_span([float(case[column]) for case in own]) for column in ("column_mm", "slice_mm"))
    return (
        f"the {'synthetic ' * cohort['synthetic']}cohort {cohort['name']} ({len(own)} scans of {patients} "
        f"patients; pixels of {pixels} mm, slices {slices} mm apart)"
    )


def _setup(setup: Mapping[str, Any]) -> str:
    how = {
        "folds": f" with {setup['folds']}-fold cross-validation by patient",
        "holdout": " with named patients held out",
        "leave_one_out": ", leaving out one cohort at a time",
        "none": " with no case held out",
    }[setup["split"]]
    tested = f"tested on {_listed(setup['test'])}" if setup["test"] else "not tested"
    return f"In the setup {setup['name']}, models were trained on {_listed(setup['train'])}{how}, and {tested}."


def _model(model: Mapping[str, Any], citation: str) -> Iterator[str]:
    if not model["stages"]:
        yield f"The control {model['name']} called the whole gland CG."
    source = citation and f" as in{citation}"
    for task, architecture, settings in model["stages"]:
        subject = f"The model {model['name']}" if len(model["stages"]) == 1 else f"The {task} stage of {model['name']}"
        stacks = f", stacks of {settings['stack']} slices" * (settings["stack"] > 1)
        yield (
            f"{subject} was {_NETWORKS.get(architecture, architecture)}{source} ({settings['width']} channels at "
            f"the first level, {settings['depth']} halvings{stacks}), which saw {_inputs(settings)}."
        )
        yield _training(settings, architecture)


def _inputs(settings: Mapping[str, Any]) -> str:
    if settings["gland_use"] == "only":
        return "only the gland mask"
    seen = f"{settings['size']}-pixel slices"
    if settings["frame"] == "scan":
        spacing = (
            "a spacing taken from its training cases" if settings["fit_to_cohort"] else f"{settings['pixel_mm']} mm"
        )
        seen = f"whole slices at {spacing}"
    gland = {"blank": ", blanked outside the gland", "input": ", and the gland mask"}.get(settings["gland_use"], "")
    return f"{seen}, {'equalised by CLAHE and ' * bool(settings['clahe'])}{_SCALINGS[settings['intensity']]}{gland}"


def _training(settings: Mapping[str, Any], architecture: str) -> str:
    steps = settings["steps_per_epoch"]
    length = f"{settings['epochs'] * steps:,} steps" if steps else f"{settings['epochs']} epochs"
    loss = (
        "Dice"
        + " and cross-entropy" * bool(settings["cross_entropy"])
        + " and adversarial" * (architecture == "pix2pix")
    )
    changes = [name for name, keys in _AUGMENTATIONS.items() if any(settings[key] for key in keys)]
    changes += ["zoom"] * (settings["zoom"] > 1) + ["crops"] * (settings["crop"] < 1 or settings["frame"] == "scan")
    start = f"pre-trained on the gland in {settings['pretrain']}, then " if settings["pretrain"] else ""
    return (
        f"It was {start}trained for {length} in batches of {settings['batch_size']} slices, with "
        f"{_OPTIMISERS[settings['optimiser']]} at a learning rate of up to {settings['learning_rate']:g}, "
        f"on a {loss} loss"
        + (f", with random {_listed(changes)}" if changes else "")
        + "."
        + " Predictions were averaged with those for the mirrored scan." * bool(settings["mirror_at_test"])
    )
