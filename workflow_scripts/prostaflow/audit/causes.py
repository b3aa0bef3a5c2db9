"""Why a job's results are stale. One change makes many jobs differ, so what a user did is told from what follows."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum

from prostaflow.console.wording import counted
from prostaflow.engine.code import FIRST_RELEASE, code_differences, code_name
from prostaflow.engine.files import digest_json
from prostaflow.engine.receipts import Entry, Receipt
from prostaflow.engine.staleness import NOT_RUN, REPLANNED, Results
from prostaflow.engine.tickets import Job, Unit
from prostaflow.engine.typed import Json
from prostaflow.errors import UserError
from prostaflow.steps import describe_model

# Settings of steps that follow from others, and are no keys of a study file.
_DERIVED = ("rows", "patients", "cases", "links", "tasks", "window_px", "test_side", "network_code", "engine")
_EDITED_STUDY = "the study file changed"
_MOST_NAMED, _LONGEST_VALUE = 3, 40


class Rank(IntEnum):
    DIRECT = 0
    """A setting, case or file that a user changed, or other code."""
    DESCRIBED = 1
    """A setting as model.json lists it. The step that reads it may not be the training."""
    FOLLOWING = 2
    UNEXPLAINED = 3


@dataclass(frozen=True)
class Cause:
    rank: Rank
    job: str
    what: str


def causes_by_job(jobs: Iterable[Job], why_stale: Mapping[str, str | None], results: Results) -> dict[str, list[Cause]]:
    """Each job's own causes with those of all the jobs before it, the best first. None for one that is up to date."""
    causes: dict[str, list[Cause]] = {}
    for job in jobs:
        inherited = [cause for need in job.needs for cause in causes[need]]
        own = _own_causes(job, why, results) if (why := why_stale[job.name]) else []
        distinct: dict[str, Cause] = {}
        for cause in sorted([*inherited, *own], key=lambda cause: cause.rank):
            distinct.setdefault(cause.what, cause)
        causes[job.name] = list(distinct.values())[: _MOST_NAMED + 1]
    return causes


def explain(causes: list[Cause]) -> str:
    named = [cause for cause in causes if cause.rank < Rank.FOLLOWING] or causes[:1]
    by_job: dict[str, list[str]] = {}
    for cause in named[:_MOST_NAMED]:
        by_job.setdefault(cause.job, []).append(cause.what)
    more = ["and more"] if len(named) > _MOST_NAMED else []
    return "; ".join([*(f"{job}: {', '.join(whats)}" for job, whats in by_job.items()), *more])


def _own_causes(job: Job, why: str, results: Results) -> list[Cause]:
    receipt = results.receipt(job.name)
    if receipt is None or why == NOT_RUN:
        return [Cause(Rank.UNEXPLAINED, job.name, NOT_RUN)]
    if why == REPLANNED:
        found = list(_changes_of_plan(job, receipt, results))
        return found or [Cause(Rank.UNEXPLAINED, job.name, _unexplained(job, receipt))]
    if (path := why.removesuffix(" changed")) in receipt.outputs:
        return [Cause(Rank.DIRECT, job.name, f"{path} was edited")]
    is_of_an_earlier_job = (
        why.startswith(f"{results.paths.root}/") and why.removesuffix(" is missing") not in receipt.outputs
    )
    return [Cause(Rank.FOLLOWING if is_of_an_earlier_job else Rank.DIRECT, job.name, why)]


def _unexplained(job: Job, receipt: Receipt) -> str:
    if receipt.ticket is None:
        return "the code was edited while it ran"
    return _EDITED_STUDY if receipt.declared != job.declared else "it is planned in another way"


def _changes_of_plan(job: Job, receipt: Receipt, results: Results) -> Iterator[Cause]:
    entries = {place: entry for entry in receipt.entries for place in _places(entry)}
    pairs = [(unit, next(filter(None, map(entries.get, unit.outputs.values())), None)) for unit in job.units]
    new = [unit for unit, entry in pairs if entry is None]
    gone = len(receipt.entries) - (len(pairs) - len(new))
    if job.name.startswith("convert/"):
        if new:
            yield Cause(
                Rank.DIRECT, job.name, f"{new[0].label} is new" if len(new) == 1 else f"{len(new):,} cases are new"
            )
        if gone:
            yield Cause(Rank.DIRECT, job.name, f"{counted(gone, 'case')} removed or excluded")
    elif new or gone:
        yield Cause(Rank.FOLLOWING, job.name, "its cases changed")
    explained = set()
    for unit, entry in pairs:
        if entry and unit.step not in explained and (changes := list(_changes_of_unit(unit, entry, job, results))):
            explained.add(unit.step)  # a job's cases mostly change alike
            yield from changes


def _places(entry: Entry) -> Iterator[str]:
    """The paths that its unit gave for its outputs. That of a folder has its files below it."""
    for name, path in entry.outputs.items():
        _, slash, below = name.partition("/")
        yield path.removesuffix(slash + below)


def _changes_of_unit(unit: Unit, entry: Entry, job: Job, results: Results) -> Iterator[Cause]:
    if record := results.store.records.read(entry.key, entry.generation):
        if code_name(record.request) != FIRST_RELEASE:  # which spelt its settings in another way
            rank = Rank.DESCRIBED if unit.step == describe_model.STEP.name else Rank.DIRECT
            for names, what in _changed_settings(record.request["settings"], unit.settings):
                if "preparation" in names:  # later steps carry these too, and the job that reads them has a new name
                    yield Cause(Rank.DIRECT, "prepare", what)
                elif job.is_final:  # the tables and the report restate the whole study
                    yield Cause(Rank.UNEXPLAINED, job.name, _EDITED_STUDY)
                elif names[0] not in _DERIVED:
                    yield Cause(rank, job.name, what)
                elif job.name == "split":
                    yield Cause(Rank.FOLLOWING, job.name, "the study's cases, setups or folds changed")
        if not unit.kept_record:
            yield from (Cause(Rank.DIRECT, job.name, what) for what in code_differences(record.request))
    with suppress(OSError, KeyError, ValueError, UserError):  # `split` has yet to say which cases to keep out
        unit = unit.without_excluded()
    for role in sorted(unit.inputs.keys() | entry.inputs.keys()):
        if (now := unit.inputs.get(role)) != (then := entry.inputs.get(role)):
            if now and then and not now.startswith(f"{results.paths.root}/"):
                yield Cause(Rank.DIRECT, job.name, f"it reads {now} in place of {then}")
            else:
                yield Cause(
                    Rank.FOLLOWING, job.name, "the study's runs changed" if job.is_final else "its cases changed"
                )
            return


def _changed_settings(then: Json, now: Json, groups: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each one's name after those of its groups, and its change in words. Some are stored only if they are set."""
    for name in now | then:
        old, new, names = then.get(name), now.get(name), (*groups, name)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _changed_settings(old, new, names)
        elif digest_json(old) != digest_json(new):
            # A training's seed is a list, which the study's `seed` only starts.
            is_telling = name != "seed" and max(len(str(old)), len(str(new))) <= _LONGEST_VALUE
            yield names, f"`{name}` was {_shown(old)} and is {_shown(new)}" if is_telling else f"`{name}` changed"


def _shown(value: object) -> str:
    """As a study file spells it."""
    if value is None:
        return "unset"
    return str(value).lower() if isinstance(value, bool) else str(value)
