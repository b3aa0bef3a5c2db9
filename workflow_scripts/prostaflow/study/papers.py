"""How a study's settings and splits differ from those of the paper that it names."""

from prostaflow.learning.recipes import ZNET_FRAMES
from prostaflow.study.cohorts import Case, natural_order
from prostaflow.study.models import Model, resolve_model
from prostaflow.study.study import Study

_RUNDO_FOLDS, _RUNDO_PATIENTS_PER_FOLD = 4, 5
_ZNET_VALIDATION = ["Case05", "Case15", "Case25", "Case35", "Case45"]


def changed_settings(model: Model) -> dict[str, str]:
    """Each setting that is not the recipe's default, in words. What a paper itself varies is no change."""
    default = resolve_model("", {"recipe": model.recipe_name}, model.task)
    expected = default.flat_settings() if default else {}
    free = {"pretrain", "precision"}
    if model.recipe_name == "znet" and model.preparation.frame in ZNET_FRAMES:
        free.add("frame")
    return {
        key: f"{key} {value} (not {expected[key]})"
        for key, value in model.flat_settings().items()
        if key not in free and value != expected[key]
    }


def split_differences(study: Study, setup_name: str) -> list[str]:
    setup = study.settings.setups[setup_name]
    splits = [split for split in study.splits if split.setup == setup_name]
    for name in setup.train:
        cases = study.cohorts[name].cases
        held_out = [
            [case for case in cases if case not in trained] for trained in (set(split.train) for split in splits)
        ]
        if study.settings.paper == "znet2019":
            if [[case.id for case in fold] for fold in held_out] != [_ZNET_VALIDATION]:
                return [f"the held-out cases are not {', '.join(_ZNET_VALIDATION)}"]
        elif list(map(set, held_out)) != _rundo_folds(cases):
            return ["the folds are not the paper's (5, 5, 5 and the rest, in order)"]
    return []


def pretraining_differences(study: Study, model_name: str) -> list[str]:
    if not (cases := study.pretraining.get(model_name)):
        return []
    cohort = study.cohorts[cases[0].cohort]
    if study.settings.paper != "rundo2019":
        return ["it is pre-trained"]
    if cohort.settings.stands_for != "promise12" or len(cases) < len(cohort.cases):
        return ["it is not pre-trained on all of PROMISE12"]
    return []


def _rundo_folds(cases: list[Case]) -> list[set[Case]]:
    ordered = sorted(cases, key=lambda case: natural_order(case.patient))
    starts = [fold * _RUNDO_PATIENTS_PER_FOLD for fold in range(_RUNDO_FOLDS)]
    return [set(ordered[start:end]) for start, end in zip(starts, [*starts[1:], None], strict=True)]
