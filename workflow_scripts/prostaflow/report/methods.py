"""A methods paragraph, from the settings that the study really ran with: data, partitions, models and evaluation."""

from collections.abc import Iterator, Sequence

from prostaflow.report.design import CohortEntry, MethodEntry, SetupEntry, StudyDesign
from prostaflow.report.network_prose import describe_network
from prostaflow.report.roles import KEPT_OUT, VALIDATION
from prostaflow.report.wording import counted, listed, span
from prostaflow.scoring.columns import GLAND_VOLUME, Row, case_key
from prostaflow.scoring.summary import grouped

Rows = Sequence[Row]


class _References(list[str]):
    def mark(self, reference: str | None) -> str:
        if reference and reference not in self:
            self.append(reference)
        return f" [{self.index(reference) + 1}]" if reference else ""


def methods(study: StudyDesign, scans: Rows, splits: Rows, trainings: Rows) -> tuple[str, list[str]]:
    """The paragraph, and the references that it numbers.

    `scans` is the check's table, with each `patient`. `trainings` has each one's environment.json.
    """
    references = _References()
    cohorts = [_cohort(cohort, scans) + references.mark(cohort.citation) for cohort in study.cohorts]
    sentences = [study.task.description, f"We used {listed(cohorts)}.", *_partitions(study, splits)]
    for method in study.methods:
        sentences += _method(method, study, references)
    sentences += [*_selection(study), *_evaluation(study), _software(study, trainings)]
    return " ".join(sentences), list(references)


def _cohort(cohort: CohortEntry, scans: Rows) -> str:
    own = [scan for scan in scans if scan["cohort"] == cohort.name]
    patients = counted([len({scan["patient"] for scan in own})], "patient")
    pixels, slices = (span(float(scan[column]) for scan in own) for column in ("column_mm", "slice_mm"))
    return (
        f"the {'synthetic cohort' if cohort.is_synthetic else 'cohort'} {cohort.name} ({counted([len(own)], 'scan')} "
        f"of {patients}; pixels of {pixels} mm, slices {slices} mm apart)"
    )


def _partitions(study: StudyDesign, splits: Rows) -> Iterator[str]:
    if excluded := {case_key(row) for row in splits if row["role"] == "excluded"}:
        yield f"We excluded {counted([len(excluded)], 'further scan')} beforehand."
    if any(setup.train for setup in study.setups):
        yield "Training and test sets were disjoint at the level of the patient, and the same for all models."
    if kept_out := {case_key(row) for row in splits if row["reason"] == KEPT_OUT}:
        yield f"We kept {counted([len(kept_out)], 'duplicate')} of tested scans out of training."
    if any(setup.train and setup.split == "folds" for setup in study.setups):
        given = listed(cohort.name for cohort in study.cohorts if cohort.has_given_folds)
        yield (
            f"Folds were as the table of {given} gave them, and otherwise {study.fold_rule}."
            if given
            else f"Folds were {study.fold_rule}."
        )
    for setup in study.setups:
        yield from _setup(setup, study.folds, [row for row in splits if row["setup"] == setup.name])


def _setup(setup: SetupEntry, folds: int, splits: Rows) -> Iterator[str]:
    def patients(role: str) -> str:
        by_fold = grouped(splits, "fold").values()
        return counted((len({row["patient"] for row in own if row["role"] == role}) for own in by_fold), "patient")

    if not setup.train:
        yield f"In the setup {setup.name}, methods that need no training were tested on {listed(setup.test)}."
        return
    how = {
        "folds": f"used {folds}-fold cross-validation; in each fold, models",
        "holdout": "held out named patients; models",
        "leave_one_out": "left out one cohort at a time; each time, models",
        "none": "had one partition; models",
    }[setup.split]
    tests = f"tested on {patients('test')} from {listed(setup.test)}" if setup.test else "not tested"
    yield f"The setup {setup.name} {how} were trained on {patients('train')} from {listed(setup.train)}, and {tests}."
    if setup.train_fraction < 1:
        yield f"The training patients were a random {100 * setup.train_fraction:.3g}% of those available, rounded up."
    if setup.validation:
        yield f"A further {patients(VALIDATION)} served only to draw a validation curve."
    learned = {*setup.train, *(row["cohort"] for row in splits if row["role"] == "pretrain")}
    if external := [cohort for cohort in setup.test if cohort not in learned]:
        yield f"There, {listed(external)} took no part in training."


def _method(method: MethodEntry, study: StudyDesign, references: _References) -> Iterator[str]:
    if method.description:
        yield method.description.removesuffix(".") + references.mark(method.citation) + "."
    variant = next((each for each in study.variants if each.name == method.name), None)
    if (
        variant
        and method.networks
        and variant != (first := next(each for each in study.variants if each.sweep == variant.sweep))
    ):
        yield f"The model {method.name} was as {first.name}, but with {listed(map(' '.join, variant.values))}."
        return
    if len(method.networks) > 1:
        yield f"The model {method.name} was a cascade: one network found the gland, and a second divided it."
    for entry in method.networks:
        stage = f"The {entry.model.task.name} stage of" if len(method.networks) > 1 else "The model"
        yield from describe_network(f"{stage} {method.name}", entry, references.mark(entry.model.recipe.citation))


def _selection(study: StudyDesign) -> Iterator[str]:
    if any(method.trains for method in study.methods):
        times = "once" if study.repeats == 1 else f"{study.repeats} times, from other random seeds"
        yield f"Each fold was trained {times}. The last weights were used, with no early stopping and no ensembling."
    yield from study.caveats


def _evaluation(study: StudyDesign) -> Iterator[str]:
    yield (
        "Masks were scored in 3D on each scan's own grid by the Dice similarity coefficient (DSC), the Hausdorff "
        f"distance and its 95th percentile, the surface Dice at a tolerance of {study.tolerance_mm:g} mm, the average "
        "symmetric surface distance and the relative absolute volume difference. An empty prediction counted as a DSC "
        "of 0. Scores were averaged within each patient, and the 95% interval of a mean spans both Student's t "
        "interval and that of a BCa bootstrap with 9,999 resamples."
    )
    compared = [name for name, count in (("models", len(study.methods)), ("setups", len(study.setups))) if count > 1]
    if compared:
        yield (
            f"We compared {listed(compared)} on the same patients by Wilcoxon's two-sided signed-rank test on the DSC, "
            "with Holm's correction within each region and a significance level of 0.05."
        )
    if compared and study.repeats > 1:
        yield "A difference also had to pass a t test on the summed variances between patients and between trainings."
    if len(study.methods) > 2:
        yield "Friedman's test compared the models' ranks."
    yield (
        "Agreement of volumes was described by Bland and Altman's bias and 95% limits, and by the intraclass "
        "correlation for absolute agreement of single measurements, ICC(A,1)."
    )
    if study.subgroups:
        columns = [name for name in study.subgroups if name != GLAND_VOLUME]
        volume = [] if study.task.own_regions else ["thirds of gland volume"]
        yield f"Results were broken down by {listed([*columns, *volume]) or 'gland volume'}, with no tests."


def _software(study: StudyDesign, trainings: Rows) -> str:
    names = {"torch": "PyTorch", "tensorflow": "TensorFlow", "keras": "Keras", "jax": "JAX", "nnunetv2": "nnU-Net"}
    versions = (item for each in trainings for item in each["versions"].items())
    libraries = dict.fromkeys(f"{names[name]} {version}" for name, version in versions if name in names)
    devices = dict.fromkeys("a CPU" if each["device"] == "cpu" else each["device"] for each in trainings)
    trained = f", and trained with {listed(libraries)} on {listed(devices)}" if trainings else ""
    return f"The study ran in prostaflow {study.version} with the seed {study.seed}{trained}."
