"""The study file's keys."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from prostaflow.scoring.columns import DEFAULT_TOLERANCE_MM
from prostaflow.study.fields import AnyTexts, Columns, Keys, Labels, Lower, MaskGaps, MaskGrid, Name, Regions, Texts
from prostaflow.study.validation import explain, suggest
from prostaflow.study.yaml_text import read_yaml


class ChannelSettings(Keys):
    series: str | None = None
    """Its DICOM series' number or description, unless a column `NAME_series` gives one."""
    volume: Annotated[int, Field(ge=0)] | None = None
    """Which volume of a 4D file it is, from 0."""
    b_value: Annotated[float, Field(ge=0)] | None = None
    """Which b-value of a DICOM series it is."""


class CohortSettings(Keys):
    cases: str | None = None
    """A case table. Give this or `layout`."""
    layout: Literal["promise12", "i2cvb", "decathlon", "nnunet", "prostate158", "nci-isbi", "phantoms"] | None = None
    """A public data set as it is published, or generated phantoms."""
    path: str | None = None
    """The layout's folder."""
    scanner: Literal["a", "b"] | None = None
    """Which imaginary scanner makes the phantoms."""
    patients: Annotated[int, Field(ge=1, le=10_000)] | None = None
    """How many phantoms."""
    hospital: Annotated[str, Field(min_length=1)] | None = None
    """Whose patient ids these are. An id means one person in all cohorts of one hospital, and nothing between
    hospitals. It is needed only where two tables have an id in common."""
    ignore_dicom_ids: bool = False
    """Do not take scans with one DICOM PatientID for one patient's, as an anonymiser has reused the ids."""
    where: dict[str, Texts] = {}
    """Keep the rows whose columns have these values."""
    exclude: dict[str, Annotated[str, Field(min_length=1)]] = {}
    """Cases to leave out, each with the reason, which `splits.csv` records."""
    ignore_dicom_references: bool = False
    """Do not check that a SEG or RTSTRUCT refers to its scan, as an anonymiser has changed the UIDs of only one."""
    any_contrast: bool = False
    """Accept an `image` that its DICOM header or dataset.json calls another contrast than T2."""
    labels: Labels = {}
    """Which numbers in the `mask` files are `gland`, `pz`, `cg` or one of the study's `regions`; for a SEG, RTSTRUCT or
    .seg.nrrd, also which names. Those under `ignore` are background, and `ignore: others` stands for all the rest. The
    gland task assumes `{gland: 1}`."""
    channel: Annotated[int, Field(ge=0)] | None = None
    """Which volume of a 4D image is the T2, from 0."""
    channels: dict[Lower, ChannelSettings] = {}
    """By a further channel's name: which part of its file or folder it is. With no column of that name, it is a part
    of the `image`."""
    mask_grid: MaskGrid = "same"
    """For a mask that is not on its image's grid. `same` refuses it. `resample` places it by position, with nearest
    neighbours. `trust_array` ignores every mask's header, and pairs voxels in their stored order."""
    mask_gaps: MaskGaps = "refuse"
    """For a mask with empty slices inside a region, as where only every second slice was drawn."""
    reverse_masks: bool = False
    """Reverse the order of every mask's slices, for a data set that stores them the wrong way round. If most of a
    cohort's masks look reversed, the study stops until this is given, as true or false."""
    cite: str | None = None
    """The reference that the report's methods give for this cohort. A public data set's layout has its own."""
    stands_for: str | None = None
    """Whose place in the `paper` this cohort takes: `dataset1`, `dataset2`, `promise12` or `promise12_test`.
    Whether it really is that data is checked, not assumed."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.cases is None) == (self.layout is None):
            raise ValueError("give either `cases` or `layout`.")
        needed = {None: (), "phantoms": ("scanner", "patients")}.get(self.layout, ("path",))
        source = f"`layout: {self.layout}`" if self.layout else "`cases`"
        for key in ("path", "scanner", "patients"):
            if (getattr(self, key) is None) == (key in needed):
                raise ValueError(f"{source} {'needs' if key in needed else 'does not take'} `{key}`.")
        return self


class SetupSettings(Keys):
    train: AnyTexts = []
    """The cohorts to train on. Without any, the setup scores only the models that need no training."""
    test: AnyTexts = []
    """The cohorts to score. One that is not trained on is tested whole, by every fold."""
    split: Literal["folds", "leave_one_out", "none"] = "folds"
    """`leave_one_out` holds out each cohort that is in both lists in turn, such as a hospital. `none` trains one final
    model on every case; it needs no `test`."""
    holdout: Texts | None = None
    """Cases of the training cohorts to hold out in place of folds. Write `cohort/case` where an id is in several."""
    train_fraction: Annotated[float, Field(gt=0, le=1)] = 1.0
    """Train on this share of each cohort's training patients. A smaller share's are among a larger one's."""
    validation: Annotated[float, Field(ge=0, le=0.5)] = 0.0
    """Set this share of each fold's training patients aside, for a validation curve. It chooses nothing."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        both = [cohort for cohort in self.train if cohort in self.test]
        if not self.train and (others := sorted(self.model_fields_set - {"train", "test"})):
            raise ValueError(f"give `train`, as `{others[0]}` divides the training cohorts.")
        if self.holdout and self.split != "folds":
            raise ValueError(f"`split: {self.split}` does not take `holdout`.")
        if self.split == "none" and both:
            raise ValueError(
                f"`split: none` trains on all of `{both[0]}`, so it cannot be tested. Remove it from `test`."
            )
        if self.split != "none" and not self.test:
            raise ValueError("give `test`, or `split: none` for a final model that is not scored.")
        if self.split == "leave_one_out" and not (both and len(self.train) > 1):
            raise ValueError("`leave_one_out` needs several cohorts in `train`, and those to leave out in `test` too.")
        return self


class StudySettings(Keys):
    name: Name
    """Results go to `results/<name>`."""
    task: Literal["gland", "zones", "cascade", "regions"]
    """`gland` finds the whole gland. `zones` splits a given gland into CG and PZ. `cascade` finds the gland and
    then splits it. `regions` finds any structures, with one network."""
    regions: Annotated[Regions, Field(max_length=32)] = []
    """For `task: regions`: the structures' names. Masks number them from 1, in this order."""
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    """Decides the folds, the first weights and the batches."""
    folds: Annotated[int, Field(ge=2, le=10_000)] = 4
    """The number of cross-validation folds."""
    patients_per_fold: Annotated[int, Field(ge=1)] | None = None
    """Fill the folds with this many patients each, in the order of their ids; the last takes the rest."""
    stratify: Columns = []
    """Columns to balance the folds on, or `gland_volume`."""
    repeats: Annotated[int, Field(ge=1, le=100)] = 1
    """How often each fold is trained, from other first weights and batches."""
    subgroups: Columns = []
    """Columns to break the results down by. Thirds of `gland_volume` come with any."""
    surface_tolerance_mm: Annotated[float, Field(gt=0, le=50)] = DEFAULT_TOLERANCE_MM
    """How far apart two surfaces may lie and still agree, for the surface Dice."""
    paper: str | None = None
    """`rundo2019` or `znet2019`: also make this paper's tables and figure, and set its published values beside the
    study's."""
    report: Literal["full", "no_scans", "none"] = "full"
    """`no_scans` leaves the scans' pixels out of report.html. `none` makes no report, figures or statistics."""
    store: Annotated[str, Field(min_length=1)] | None = None
    """The store's folder; `.store` in the working folder if not given. Studies and users may share one."""
    cohorts: Annotated[dict[Name, CohortSettings], Field(min_length=1)]
    """The data, by name."""
    setups: Annotated[dict[Name, SetupSettings], Field(min_length=1)]
    """What to train and test on, by name."""
    models: Annotated[dict[Name, dict[str, object]], Field(min_length=1)]
    """Each a `recipe` and any of its settings that should differ, or else outside `predictions`. In a cascade they
    hold for both networks, unless they stand under `gland_stage` or `zones_stage`. `vary` makes a model for each
    of the values that it lists for a setting."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        for section in ("cohorts", "setups", "models"):
            if clash := same_but_for_case(getattr(self, section)):
                raise ValueError(f"{section}: {clash}, so they would share a folder on some systems. Rename one.")
        if self.stratify and self.patients_per_fold:
            raise ValueError("stratify: `patients_per_fold` leaves nothing to balance. Remove one of the two.")
        if bool(self.regions) != (self.task == "regions"):
            raise ValueError("regions: `task: regions` needs this list, such as [pz, cg], and no other task takes it.")
        for name, cohort in self.cohorts.items():
            if problem := unknown_label(cohort.labels, self.regions):
                raise ValueError(f"cohorts.{name}.{problem}")
        for name, setup in self.setups.items():
            for side in ("train", "test"):
                for cohort in getattr(setup, side):
                    if cohort not in self.cohorts:
                        raise ValueError(
                            f"setups.{name}.{side}: no cohort is named `{cohort}`. {suggest(cohort, self.cohorts)}"
                        )
        return self


def unknown_label(labels: Iterable[str], regions: Sequence[str]) -> str | None:
    """With `regions`, a label of any other name is background. Without, it would be taken for part of the gland."""
    known = ("gland", "pz", "cg", "ignore")
    unknown = [name for name in labels if name not in known and not regions]
    if not unknown:
        return None
    return f"labels.{unknown[0]}: this task has no such region. {suggest(unknown[0], known)} Or use `task: regions`."


def same_but_for_case(names: Iterable[str]) -> str | None:
    seen: dict[str, str] = {}
    for name in names:
        if seen.setdefault(name.casefold(), name) != name:
            return f"{seen[name.casefold()]!r} and {name!r} differ only in upper and lower case"
    return None


def read_settings(path: Path, overrides: Mapping[str, object]) -> StudySettings:
    try:
        return StudySettings.model_validate(_merged(read_yaml(path), overrides))
    except ValidationError as error:
        raise explain(error) from error


def _merged(base: Any, override: Any) -> Any:
    if not (isinstance(base, Mapping) and isinstance(override, Mapping)):
        return override
    return {**base, **{key: _merged(base.get(key), value) for key, value in override.items()}}
