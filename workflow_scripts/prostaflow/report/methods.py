"""A methods paragraph, from the settings that the study really ran with."""

from collections.abc import Callable, Iterator, Sequence

from prostaflow.imaging.settings import Preparation
from prostaflow.learning.models import Model
from prostaflow.report.design import CohortEntry, MethodEntry, SetupEntry, StudyDesign
from prostaflow.report.roles import left_out_notes
from prostaflow.scoring.columns import Row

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
_SCORING = (
    "The last weights were kept, with no early stopping. Predictions were scored in 3D on each scan's own "
    "grid by the Dice similarity coefficient (DSC), Hausdorff distance (HD) and its 95th percentile (HD95), average "
    "symmetric surface distance (ASSD) and relative absolute volume difference (RAVD). An empty prediction counted as "
    "DSC 0. Scores were averaged within each patient, and 95% intervals of their mean span both Student's t interval "
    "and that of a BCa bootstrap with 9,999 resamples."
)
_TESTS = "Models were compared by Wilcoxon's signed-rank test with Holm's correction"


def methods(study: StudyDesign, cases: Sequence[Row], splits: Sequence[Row]) -> tuple[str, list[str]]:
    """The paragraph, and the references that it numbers. `cases` is the check's table, with each `patient`."""
    references: list[str] = []

    def cite(reference: str | None) -> str:
        if reference and reference not in references:
            references.append(reference)
        return f" [{references.index(reference) + 1}]" if reference else ""

    cohorts = [_cohort(cohort, cases) + cite(cohort.citation) for cohort in study.cohorts]
    sentences = [study.task.description, f"The data were {_listed(cohorts)}."]
    sentences += [note.partition(". ")[0] + "." for note in left_out_notes(splits)]
    sentences += [_setup(setup, study.folds) for setup in study.setups]
    for method in study.methods:
        sentences += _method(method, cite)
    sentences.append(_SCORING)
    if len(study.methods) > 1:
        sentences.append(f"{_TESTS}, and ranked by Friedman's test." if len(study.methods) > 2 else f"{_TESTS}.")
    sentences.append(f"The study ran in prostaflow {study.version} with the seed {study.seed}.")
    return " ".join(sentences), references


def _listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def _span(values: Sequence[float]) -> str:
    return " to ".join(dict.fromkeys(f"{value:.3g}" for value in (min(values), max(values))))


def _cohort(cohort: CohortEntry, cases: Sequence[Row]) -> str:
    own = [case for case in cases if case["cohort"] == cohort.name]
    patients = len({case["patient"] for case in own})
    pixels, slices = (_span([float(case[column]) for case in own]) for column in ("column_mm", "slice_mm"))
    return (
        f"the {'synthetic cohort' if cohort.is_synthetic else 'cohort'} {cohort.name} ({len(own)} scans of {patients} "
        f"patients; pixels of {pixels} mm, slices {slices} mm apart)"
    )


def _setup(setup: SetupEntry, folds: int) -> str:
    how = {
        "folds": f" with {folds}-fold cross-validation by patient",
        "holdout": " with named patients held out",
        "leave_one_out": ", leaving out one cohort at a time",
        "none": " with no case held out",
    }[setup.split]
    tested = f"tested on {_listed(setup.test)}" if setup.test else "not tested"
    return f"In the setup {setup.name}, models were trained on {_listed(setup.train)}{how}, and {tested}."


def _method(method: MethodEntry, cite: Callable[[str | None], str]) -> Iterator[str]:
    if method.description:
        yield method.description
    for model in method.networks:
        is_stage = len(method.networks) > 1
        subject = f"The {model.task.name} stage of {method.name}" if is_stage else f"The model {method.name}"
        network, architecture = model.network, model.recipe.architecture
        source = f" as in{cite(model.recipe.citation)}" if model.recipe.citation else ""
        stacks = f", stacks of {network.stack} slices" if network.stack > 1 else ""
        yield (
            f"{subject} was {_NETWORKS.get(architecture, architecture)}{source} ({network.width} channels at "
            f"the first level, {network.depth} halvings{stacks}), which saw {_inputs(model.preparation)}."
        )
        yield _training(model)
        if model.augmentation.mirror_at_test:
            yield "Predictions were averaged with those for the mirrored scan."


def _inputs(preparation: Preparation) -> str:
    if preparation.gland_use == "only":
        return "only the gland mask"
    spacing = "a spacing taken from its training cases" if preparation.fit_to_cohort else f"{preparation.pixel_mm} mm"
    seen = f"whole slices at {spacing}" if preparation.frame == "scan" else f"{preparation.size}-pixel slices"
    gland = {"blank": ", blanked outside the gland", "input": ", and the gland mask"}.get(preparation.gland_use, "")
    return f"{seen}, {'equalised by CLAHE and ' if preparation.clahe else ''}{_SCALINGS[preparation.intensity]}{gland}"


def _training(model: Model) -> str:
    training, augmentation, cohort = model.training, model.augmentation, model.pretraining.pretrain
    steps = training.steps_per_epoch
    length = f"{training.epochs * steps:,} steps" if steps else f"{training.epochs} epochs"
    losses = {
        "Dice": True,
        "cross-entropy": training.cross_entropy,
        "adversarial": model.recipe.architecture == "pix2pix",
    }
    changes = {
        "flips": augmentation.flip,
        "rotation": augmentation.rotation_deg,
        "distortion": augmentation.bend or augmentation.swell,
        "intensity changes": augmentation.bias_field
        or augmentation.coil
        or augmentation.contrast
        or augmentation.noise,
        "zoom": augmentation.zoom > 1,
        "crops": augmentation.crop < 1 or model.preparation.frame == "scan",
    }
    loss = " and ".join(name for name, is_used in losses.items() if is_used)
    random = _listed([name for name, is_used in changes.items() if is_used])
    start = f"pre-trained on the gland in {cohort}, then " if cohort else ""
    return (
        f"It was {start}trained for {length} in batches of {training.batch_size} slices, with "
        f"{_OPTIMISERS[training.optimiser]} at a learning rate of up to {training.learning_rate:g}, on a "
        f"{loss} loss{f', with random {random}' if random else ''}."
    )
