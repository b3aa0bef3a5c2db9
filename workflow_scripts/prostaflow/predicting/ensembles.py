"""Whether a setup's folds belong together. A mean of folds from different states of a study is no model of either."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from prostaflow.engine.chain import Chain, Link
from prostaflow.engine.files import digest_file, digest_json
from prostaflow.engine.records import Records
from prostaflow.engine.sources import joined_digest
from prostaflow.engine.typed import Json, to_json
from prostaflow.errors import UserError
from prostaflow.imaging.settings import FITTED_SETTINGS
from prostaflow.learning.model_folder import SavedNetwork
from prostaflow.report.csv_files import read_csv
from prostaflow.scoring.columns import Row
from prostaflow.scoring.summary import grouped
from prostaflow.study.paths import ResultPaths, case_folder
from prostaflow.study.runs import RunId

_REMEDY = "Finish the study with `prostaflow run`, or give one fold's folder."


def require_same_settings(setup: Path, models: Mapping[str, Sequence[SavedNetwork]]) -> None:
    """`models` has each fold's networks, by the fold's name."""
    described = {
        fold: to_json(networks[-1].description) | {"gland_stage": to_json(networks[0].description)}
        for fold, networks in models.items()
    }
    (first, expected), *others = ((fold, _chosen_settings(each)) for fold, each in described.items())
    for fold, found in others:
        if differing := [key for key in expected | found if expected.get(key) != found.get(key)]:
            key = min(differing, key=lambda key: ("." in key, key))
            raise UserError(f"{setup}: {first} and {fold} were made with different `{key}`. {_REMEDY}")


def _chosen_settings(description: Json, prefix: str = "") -> Json:
    """Flat, and without what is a fold's own: its number, and what it fitted to its training cases."""
    chosen: Json = {}
    for key, value in description.items():
        if isinstance(value, dict):
            chosen |= _chosen_settings(value, f"{key}." if key == "gland_stage" else prefix)
        elif key not in ("network_code", "engine") and not (
            key in FITTED_SETTINGS and description.get("fit_to_cohort")
        ):
            chosen[prefix + key] = value[0] if key == "seed" else value
    return chosen


def require_current_folds(setup: Path, folds: Sequence[str]) -> None:
    """Judged by the receipts, so only for a setup's folder that is still among its study's results."""
    place = Path(os.path.abspath(setup))
    if len(place.parents) < 5 or place.parents[1].name != "runs" or not (place.parents[2] / "receipts").is_dir():
        return
    paths, working = ResultPaths(place.parents[2].name, str(place.parents[3])), place.parents[4]
    splits = read_csv(Path(paths.splits)) if os.path.exists(paths.splits) else []
    rows_of = grouped((row for row in splits if row["setup"] == place.name), "fold")
    if missing := sorted({f"fold{fold}" for (fold,) in rows_of}.difference(folds)):
        raise UserError(f"{setup} lacks {missing[0]}. {_REMEDY}")
    jobs = {fold: RunId(place.parent.name, place.name, fold.removeprefix("fold")).job("train") for fold in folds}
    chain, code = Chain.behind(jobs.values(), paths), set()
    latest = {path: digest for receipt in chain.receipts.values() for path, digest in receipt.outputs.items()}
    for fold, job in jobs.items():
        links = [link for link in chain.links if link.receipt.job == job]
        why = _why_stale(links, chain, latest, working) if links else "its training has not finished"
        if not why and splits:
            why = _why_other_cases(links, chain, rows_of.get((fold.removeprefix("fold"),), []))
        if why:
            raise UserError(f"{setup}: {fold} is stale, as {why}. {_REMEDY}")
        if not links[0].entry.is_kept and (record := links[0].record(Records(working / links[0].receipt.store))):
            code.add(digest_json([record.request["modules"], record.request["versions"]]))
    if len(code) > 1:
        raise UserError(f"{setup}: its folds were trained by different code or libraries. {_REMEDY}")


def _why_stale(training: Sequence[Link], chain: Chain, latest: dict[str, str], working: Path) -> str | None:
    """`latest` has each file's digest as its job last wrote it. It gains those of files whose receipt is gone."""
    for path, digest in training[0].receipt.outputs.items():
        if Path(path).parent.name == "model" and digest_file(working / path) != digest:
            return f"{path} is not what its training wrote"
    for link in chain.upstream(training):
        for path in link.entry.inputs.values():
            read = joined_digest(link.receipt.files[path])
            if latest.setdefault(path, read) != read:
                return f"{path} has changed since"
    return None


def _why_other_cases(training: Sequence[Link], chain: Chain, rows: Sequence[Row]) -> str | None:
    trainings = (link for link in chain.upstream(training) if link.receipt.job.startswith("train/"))
    targets = (path for link in trainings for role, path in link.entry.inputs.items() if role.startswith("target/"))
    listed = {(row["cohort"], case_folder(row["case"])) for row in rows if row["role"] == "train"}
    return None if {tuple(path.split("/")[-3:-1]) for path in targets} == listed else "its cases have changed since"
