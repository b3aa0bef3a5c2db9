"""A study as its report describes it."""

from importlib.metadata import version

from prostaflow.learning.models import Model
from prostaflow.report.design import CohortEntry, MethodEntry, NetworkEntry, SetupEntry, StudyDesign, VariantEntry
from prostaflow.study.cohorts import Cohort
from prostaflow.study.data_sets import DATA_SETS
from prostaflow.study.method import Method
from prostaflow.study.models import changed_settings
from prostaflow.study.settings import StudySettings
from prostaflow.study.study import Study


def design_of(study: Study) -> StudyDesign:
    given = study.settings
    return StudyDesign(
        name=given.name,
        task=study.task,
        seed=given.seed,
        folds=given.folds,
        repeats=given.repeats,
        fold_rule=_fold_rule(given),
        subgroups=given.subgroups,
        tolerance_mm=given.surface_tolerance_mm,
        version=version("prostaflow"),
        cohorts=list(map(_cohort, study.cohorts.values())),
        setups=[_setup(name, given) for name in given.setups],
        methods=[_method(name, method) for name, method in study.methods.items()],
        variants=[VariantEntry(each.name, each.sweep, list(map(list, each.values.items()))) for each in study.variants],
        caveats=study.caveats,
    )


def _fold_rule(given: StudySettings) -> str:
    if given.patients_per_fold:
        return f"filled with {given.patients_per_fold} patients each, in the order of their ids"
    balanced = " and ".join(name.replace("_", " ") for name in given.stratify)
    return f"drawn within each cohort, balanced on {balanced}" if balanced else "drawn at random within each cohort"


def _cohort(cohort: Cohort) -> CohortEntry:
    public = DATA_SETS.get(cohort.settings.layout or "")
    citation = cohort.settings.cite or (public.citation if public else None)
    return CohortEntry(cohort.name, cohort.is_synthetic, citation, any(case.fold is not None for case in cohort.cases))


def _setup(name: str, given: StudySettings) -> SetupEntry:
    own = given.setups[name]
    whole = own.model_dump(exclude={"train_fraction"})
    family = {key: each for key, each in given.setups.items() if each.model_dump(exclude={"train_fraction"}) == whole}
    is_curve = own.test and len({each.train_fraction for each in family.values()}) > 1
    curve = max(family, key=lambda key: family[key].train_fraction) if is_curve else None
    split = "holdout" if own.holdout else own.split
    return SetupEntry(name, own.train, own.test, split, own.train_fraction, own.validation, curve)


def _method(name: str, method: Method) -> MethodEntry:
    networks = [NetworkEntry(model, _changes(model)) for model in method.networks]
    return MethodEntry(name, networks, method.describe(name), method.citation, method.trains, method.is_outside)


def _changes(model: Model) -> list[str]:
    """The paragraph says in its own words what a path stands for."""
    changed = {
        key: pair for key, pair in changed_settings(model).items() if key not in ("start_from", "architecture", "loss")
    }
    return [f"{key} {_shown(value)} (default {_shown(usual)})" for key, (value, usual) in changed.items()]


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return _shown(tuple(f"{key} = {_shown(each)}" for key, each in value.items()))
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(_shown, value))}]" if value else "none"
    return (
        f"{value:g}" if isinstance(value, float) else str(value).lower() if value in (None, True, False) else str(value)
    )
