"""All converted cases to a list of problems, a table of sizes and volumes, and a contact sheet for each cohort."""

import json
from collections import defaultdict
from math import nan
from pathlib import Path
from typing import Any

import numpy as np

from prostaflow.checking.problems import COLUMNS, LOOK, cohort_problems, problem
from prostaflow.imaging.fingerprints import same_scans
from prostaflow.report.csv_files import write_csv
from prostaflow.report.sheets import GLAND_KEY, ZONE_KEY, Tile, write_sheet
from prostaflow.scoring.columns import case_key


def run(inputs: dict[str, Path], settings: dict[str, Any], out: Path) -> None:
    folder = out / "check"
    folder.mkdir()
    cases = [
        case | json.loads(inputs[f"case.json/{number}"].read_bytes()) | {"preview": inputs[f"preview.npy/{number}"]}
        for number, case in enumerate(settings["cases"])
    ]
    cohorts: dict[str, dict[str, Any]] = defaultdict(dict)
    for case in cases:
        cohorts[case["cohort"]][case["case"]] = case
    problems = [
        row
        for name, its_cases in cohorts.items()
        for row in cohort_problems(name, its_cases, slice_order_is_stated=name in settings["slice_order_is_stated"])
    ]
    for name, its_cases in cohorts.items():
        flagged = {row["case"] for row in problems if row["cohort"] == name}
        _write_contact_sheet(name, its_cases, flagged, folder / f"{name}.png")
    fingerprints = np.stack([np.load(inputs[f"fingerprint.npy/{number}"]) for number in range(len(cases))])
    twins = [(cases[first], cases[second]) for first, second in same_scans(fingerprints)]
    for first, second in twins:
        text = f"the same scan as {case_key(first)}, so one patient. Neither trains a model that tests the other."
        problems.append(problem(LOOK, second["cohort"], second["case"], text))
    for link in {case_key(link): link for link in settings["links"]}.values():
        text = f"one patient with {link['with']}, as they have the same {link['shared']}."
        problems.append(problem(LOOK, link["cohort"], link["case"], text))
    pairs = [{"first": case_key(first), "second": case_key(second)} for first, second in twins]
    write_csv(folder / "shared_scans.csv", pairs, columns=("first", "second"))
    write_csv(folder / "problems.csv", problems, columns=COLUMNS)
    write_csv(folder / "cases.csv", list(map(_measurements, cases)))


def _measurements(case: dict[str, Any]) -> dict[str, Any]:
    return {
        "cohort": case["cohort"],
        "case": case["case"],
        **dict(zip(("columns", "rows", "slices"), case["size"], strict=True)),
        **dict(zip(("column_mm", "row_mm", "slice_mm"), case["spacing_mm"], strict=True)),
        "gland_slices": case["gland_slices"],
        **{f"{region}_ml": case["volumes_ml"].get(region, nan) for region in ("gland", "cg", "pz")},
    }


def _write_contact_sheet(cohort: str, cases: dict[str, Any], flagged: set[str], path: Path) -> None:
    tiles = [
        Tile(f"{name}{' (see problems.csv)' * (name in flagged)}", np.load(case["preview"]), name in flagged)
        for name, case in cases.items()
    ]
    key = ZONE_KEY if any("cg" in case["volumes_ml"] for case in cases.values()) else GLAND_KEY
    write_sheet([f"Cohort {cohort}: each reference from apex to base. {key}"], tiles, path)
