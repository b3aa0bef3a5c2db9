"""Whether a crate's splits.csv and settings.json say what its records and models show."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from prostaflow.engine.typed import Json
from prostaflow.imaging.settings import FITTED_SETTINGS
from prostaflow.imaging.tasks import task_named
from prostaflow.learning.earlier_settings import DESCRIBED_GROUPS
from prostaflow.learning.models import DESCRIPTION
from prostaflow.learning.nnunet.settings import NNUNET
from prostaflow.scoring.columns import Row, repeat_of
from prostaflow.study.runs import RunId, split_name

# A model's settings that name a file.
PATH_KEYS = ("predictions", "start_from", "first_weights", "architecture", "loss")
_ROLES = {"train", "pretrain", "validation", "test", "unused", "excluded"}
_NO_GROUPS = ("gland_stage", "own_code")

CaseName = tuple[str, str]
Records = Sequence[Json]


def leaks(splits: Sequence[Row], cases: Sequence[Row]) -> Iterator[str]:
    roles, patients = defaultdict(set), defaultdict(set)
    for row in (*splits, *({**row, "role": "test"} for row in cases)):
        if row["role"] not in _ROLES or (row["role"] != "excluded" and not row["patient"]):
            yield f"splits.csv: {row['case']} has no patient, or the unknown role {row['role']!r}"
        elif row["role"] != "excluded":
            roles[row["setup"], row["fold"], row["patient"]].add(row["role"])
            patients[row["case"]].add(row["patient"])
    yield from (f"splits.csv: {case} has several patients" for case, names in patients.items() if len(names) > 1)
    for (setup, fold, patient), held in roles.items():
        if "test" in held and held & {"train", "pretrain", "validation"}:
            yield f"{patient} is on both sides of {setup}/fold{fold}"


def wrong_splits(splits: Sequence[Row], cases: Sequence[Row], records: Records) -> Iterator[str]:
    listed, scored = defaultdict(set), defaultdict(set)
    for row in splits:
        listed[split_name(row["setup"], row["fold"]), row["role"]].add((row["cohort"], row["case"]))
    split_names = {name for name, _ in listed}
    for row in cases:
        scored_run = RunId(row["model"], row["setup"], row["fold"], repeat=int(repeat_of(row)))
        scored[scored_run.job("score")].add((row["cohort"], row["case"]))
    (task,) = (record["request"]["settings"]["task"] for record in records if record["job"] == "aggregate")
    for record in records:
        job, step, inputs = record["job"], record["request"]["step"], record["request"]["inputs"]
        run = RunId.of_job(job)
        split = run.split_name if run else ""
        if step == "score":
            read = _cases_among(inputs, "/mask.nii.gz")
            agrees = read == listed[split, "test"] == scored.pop(job, None)
        elif step in ("train", "train_nnunet"):
            read = _cases_among(inputs, "/target.npy") - listed[split, "validation"]
            if run is None:  # a pre-training
                agrees = all(read == _of_cohorts(listed[name, "pretrain"], read) for name in split_names)
            elif not run.stage and task_named(task).stages:
                # Only the cohorts with zones train a network that finds them.
                agrees = read == _of_cohorts(listed[split, "train"], read)
            else:
                agrees = read == listed[split, "train"]
        else:
            continue
        if not (read and agrees):
            yield f"splits.csv or tables/cases.csv does not list the cases that {job} read"
    yield from (f"tables/cases.csv has rows of {job}, which has no record" for job in scored)


def _cases_among(paths: Iterable[str], ending: str) -> set[CaseName]:
    return {(path.split("/")[-3], path.split("/")[-2]) for path in paths if path.endswith(ending)}


def _of_cohorts(cases: set[CaseName], others: set[CaseName]) -> set[CaseName]:
    cohorts = {cohort for cohort, _ in others}
    return {case for case in cases if case[0] in cohorts}


def wrong_settings(crate: Path, splits: Sequence[Row], records: Records) -> Iterator[str]:
    settings = json.loads((crate / "settings.json").read_bytes())
    differing = [*_wrong_design(settings, splits, records), *_wrong_models(crate, settings)]
    yield from (f"settings.json: `{key}` is not what the study ran with" for key in dict.fromkeys(differing))


def _wrong_design(settings: Json, splits: Sequence[Row], records: Records) -> Iterator[str]:
    (aggregate,) = (record["request"]["settings"] for record in records if record["job"] == "aggregate")
    if aggregate["task"] != settings["task"]:
        yield "task"
    ran = {run.model for record in records if (run := RunId.of_job(record["job"]))}
    if not settings["resolved_models"].keys() <= ran <= settings["models"].keys():
        yield "models"
    if any(run.repeat >= settings.get("repeats", 1) for record in records if (run := RunId.of_job(record["job"]))):
        yield "repeats"
    if {row["setup"] for row in splits} != settings["setups"].keys():
        yield "setups"
    for name, setup in settings["setups"].items():
        own = [row for row in splits if row["setup"] == name]
        trained, tested = ({row["cohort"] for row in own if row["role"] == role} for role in ("train", "test"))
        if not trained <= set(setup["train"]) <= {row["cohort"] for row in own} or tested != set(setup["test"]):
            yield f"setups.{name}"
        # One run is a hold-out, whose cases the crate does not name.
        if setup["split"] == "folds" and len({row["fold"] for row in own}) not in (1, settings["folds"]):
            yield "folds"


def _wrong_models(crate: Path, settings: Json) -> Iterator[str]:
    for name, given in settings["models"].items():
        resolved = settings["resolved_models"].get(name)
        if resolved and not _has_what_was_given(resolved, given):
            yield f"models.{name}"
        for path in sorted(
            path
            for each in (name, f"{name}@repeat*[0-9]")
            for path in crate.glob(f"runs/{each}/*/*/model/{DESCRIPTION}")
        ):
            description = json.loads(path.read_bytes())
            if description["seed"][0] != settings["seed"]:
                yield "seed"
            if description["recipe"] == NNUNET:
                is_described = _has_what_was_given({NNUNET: description[NNUNET]}, given)
            else:
                is_described = _describes(description, resolved)
            if description["recipe"] != given["recipe"] or not is_described:
                yield f"models.{name}"


def _has_what_was_given(resolved: Json, given: Json) -> bool:
    """Only what the study gave is compared, as another release may have other defaults."""
    given = given | (given.get("zones_stage") or {})
    groups = (group for name, group in resolved.items() if isinstance(group, dict) and name not in _NO_GROUPS)
    then = {key: value for group in groups for key, value in group.items()}
    return all(
        _plain(given[key]) == _plain(then[key]) for key in given.keys() & then.keys() if not key.startswith("pretrain")
    )


def _plain(value: object) -> object:
    """As validation reads it: 1e-3 may be typed as text, `ADC` is `adc`, and one channel is a list of one."""
    if isinstance(value, list):
        return _plain(value[0]) if len(value) == 1 else list(map(_plain, value))
    for kind in (float, bool) if isinstance(value, str) else ():
        with suppress(ValidationError):
            return TypeAdapter(kind).validate_python(value)
    return value.lower() if isinstance(value, str) else value


def _describes(description: Json, resolved: Json) -> bool:
    fitted = FITTED_SETTINGS if resolved["preparation"]["fit_to_cohort"] else ()
    return (
        description["recipe"] == resolved["recipe_name"]
        and all(
            value == resolved[group][key]
            for group in DESCRIBED_GROUPS
            for key, value in description[group].items()
            if key not in fitted
        )
        and ("gland_stage" not in description or _describes(description["gland_stage"], resolved["gland_stage"]))
    )
