"""Which scans and patients a saved network has learned from, as far as a store or its results can tell."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from prostaflow.engine.files import digest_file, read_json
from prostaflow.engine.receipts import Receipt
from prostaflow.engine.records import Record
from prostaflow.engine.store import Store
from prostaflow.errors import UserError
from prostaflow.report.csv_files import read_csv
from prostaflow.steps import convert, prepare, train
from prostaflow.study.cohorts import Case
from prostaflow.study.paths import ResultPaths
from prostaflow.study.settings import read_settings
from prostaflow.study.spelling import Words, spellings, words

# Below the folder in which its study ran.
_DEPTH = len(Path("results/NAME/runs/MODEL/SETUP/foldK/model").parts)


@dataclass
class LearnedScans:
    found: list[str] = field(default_factory=list)
    """Their fingerprints' files in the store."""
    is_complete: bool = True


@cache
def learned_scans(weights: str, store: str) -> LearnedScans:
    """It asks this study's store, and that of the study which the file still lies among."""
    makers: dict[tuple[str, str], list[tuple[Store, Record]]] = defaultdict(list)
    for each in map(Store, dict.fromkeys([Path(store), *_its_own_store(Path(weights).absolute())])):
        for record in each.records.every():
            for digest in record.outputs.values():
                makers[record.request["step"], digest].append((each, record))
    learned, waiting, seen = LearnedScans(), [(train.STEP.name, digest_file(weights))], set()
    while waiting:
        if (wanted := waiting.pop()) in seen:
            continue
        seen.add(wanted)
        learned.is_complete &= bool(makers[wanted])
        for its_store, record in makers[wanted][:1]:
            inputs = record.request["inputs"]
            if wanted[0] == train.STEP.name:
                waiting += [(prepare.STEP.name, inputs[role]) for role in inputs if role.startswith("inputs/")]
                waiting += [(train.STEP.name, inputs[role]) for role in inputs if role == "first weights"]
            elif wanted[0] == prepare.STEP.name:
                waiting.append((convert.STEP.name, inputs["image"]))
            elif its_store.objects.holds(fingerprint := record.outputs["fingerprint.npy"]):
                learned.found.append(str(its_store.objects.path(fingerprint)))
            else:
                learned.is_complete = False
    learned.found.sort()
    return learned


def refuse_named_patients(weights: str, tested: Mapping[Case, str | None]) -> None:
    """Another visit is another scan, so only a `patient` column can show it. `tested` has each case's hospital."""
    if not (found := _its_results(Path(weights))):
        return
    (working, paths), (setup, fold) = found, Path(weights).absolute().parts[-4:-2]
    hospitals = _hospitals(working, paths)
    learned: dict[tuple[Words, str], str | None] = {}
    for row in read_csv(paths.splits):
        is_named = (patient := row["patient"].removeprefix(f"{row['cohort']}/")) != row["case"]
        if is_named and (row["setup"], f"fold{row['fold']}") == (setup, fold) and row["role"] in ("train", "pretrain"):
            learned |= {(spelling, row["cohort"]): hospitals.get(row["cohort"]) for spelling in spellings(patient)}
    cohorts = {cohort for _, cohort in learned}
    for case, hospital in tested.items():
        for key in ((spelling, cohort) for spelling in spellings(case.patient) for cohort in cohorts):
            # Without its study file, this study's word for the hospital has to do.
            is_other_hospital = hospital and (not hospitals or words(learned.get(key) or hospital) != words(hospital))
            if key in learned and not is_other_hospital:
                raise UserError(
                    f"it has learned from a patient {case.patient!r}, and {case} is tested. Start from another model, "
                    "or list the case under `exclude`. If the ids only clash, give this cohort and "
                    f"`{key[1]}` of its own study different `hospital`s."
                )


def _its_results(weights: Path) -> tuple[Path, ResultPaths] | None:
    """The working folder and the results that it lies among, if it still does."""
    folders = weights.absolute().parents
    if len(folders) <= _DEPTH:
        return None
    paths = ResultPaths(folders[_DEPTH - 2].name, str(folders[_DEPTH - 1]))
    return (folders[_DEPTH], paths) if Path(paths.splits).is_file() else None


def _its_own_store(weights: Path) -> list[Path]:
    found = _its_results(weights)
    receipt = found and Receipt.read(Path(found[1].receipt("split")))
    return [found[0] / receipt.store] if found and receipt else []


def _hospitals(working: Path, paths: ResultPaths) -> dict[str, str | None]:
    """By cohort. Empty if its study file is gone."""
    if owner := read_json(Path(paths.owner)):
        with suppress(UserError):
            return {name: each.hospital for name, each in read_settings(working / owner["file"], {}).cohorts.items()}
    return {}
