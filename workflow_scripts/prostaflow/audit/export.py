"""A study for a reviewer: an RO-Crate of settings, splits, records, tables and models, without scans or real ids."""

import shutil
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from prostaflow.audit.checks import Audit
from prostaflow.audit.crate import export_record, write_manifest
from prostaflow.audit.crate_claims import PATH_KEYS
from prostaflow.audit.crate_metadata import write_metadata
from prostaflow.audit.pseudonyms import Pseudonyms
from prostaflow.audit.rerun_files import FOLDER, write_rerun_files
from prostaflow.engine.files import read_json, rename, unique_sibling, write_json
from prostaflow.engine.typed import Json, to_json
from prostaflow.errors import UserError
from prostaflow.imaging.settings import FITTED_SETTINGS
from prostaflow.learning.earlier_settings import DESCRIBED_GROUPS
from prostaflow.learning.models import DESCRIPTION, Model
from prostaflow.report.csv_files import read_csv, write_csv
from prostaflow.scoring.columns import METRICS
from prostaflow.study.study import Study
from prostaflow.study.sweeps import expanded

# Only these steps' settings are sure to hold no id, path or UID. The others' follow from settings.json and splits.csv.
_PLAIN_SETTINGS: tuple[str, ...] = ("fit", "prepare", "train", "describe_model", "infer", "postprocess", "aggregate")
_PLAIN_SETTINGS += ("train_nnunet", "describe_nnunet", "infer_nnunet")


def mapping_path(crate: Path) -> Path:
    return crate.with_name(f"{crate.name}.pseudonyms.csv")


def export(audit: Audit, crate: Path, licence: str | None = None) -> None:
    for path in (crate, mapping_path(crate)):
        if path.exists():
            raise UserError(f"{path} exists, and an export overwrites nothing. Choose another name.")
    study = audit.study
    guards = (unit for name, method in study.methods.items() for unit in method.guards(study, name))
    in_store = (path for unit in guards for path in unit.inputs.values() if not audit.chain.maker(path))
    names, draft = Pseudonyms(study, audit.patient_of, [*study.other_files, *in_store]), unique_sibling(crate)
    (draft / "tables").mkdir(parents=True)
    try:
        write_json(draft / "settings.json", _settings(audit.study), indent=1)
        _write_results(audit, names, draft)
        write_rerun_files(study, names, audit.records.values(), draft / FOLDER)
        write_json(draft / "records.json", [*_records(audit, names), export_record(draft)], indent=1)
        write_metadata(study.settings.name, licence, draft)
        write_manifest(draft)
        mapping_path(crate).touch(mode=0o600)
        write_csv(mapping_path(crate), names.mapping())
        rename(draft, crate)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _settings(study: Study) -> Json:
    """Without what may name a person or a place: paths, `where`, `exclude` and `holdout`, which splits.csv shows."""
    cohort_keys = {"layout", "scanner", "patients", "labels", "channel", "mask_grid", "reverse_masks", "stands_for"}
    cohort_keys |= {"mask_gaps", "any_contrast", "ignore_dicom_references"}
    given = study.settings
    study_keys = {"name", "task", "seed", "folds", "patients_per_fold", "paper", "report", "regions"}
    study_keys |= {"repeats", "stratify", "subgroups", "surface_tolerance_mm"}
    return given.model_dump(include=study_keys) | {
        "models": {name: _without_paths(each) for name, each in expanded(given.models)[0].items()},
        "cohorts": {name: cohort.settings.model_dump(include=cohort_keys) for name, cohort in study.cohorts.items()},
        "setups": {name: setup.model_dump(exclude={"holdout"}) for name, setup in given.setups.items()},
        "resolved_models": {
            name: _as_trained(_resolved(*each.networks[::-1]), _a_description(study, name))
            for name, each in study.methods.items()
            if each.networks
        },
    }


def _resolved(last: Model, gland_stage: Model | None = None) -> Json:
    first = _resolved(gland_stage) if gland_stage else None
    return _without_paths(to_json(last)) | {"task": last.task.name, "gland_stage": first}


def _a_description(study: Study, model: str) -> Json | None:
    run = next(iter(study.runs_of(model)), None)
    return read_json(Path(study.paths.run(run), "model", DESCRIPTION)) if run else None


def _as_trained(resolved: Json, description: Json | None) -> Json:
    """An earlier release may have trained it, with other defaults."""
    if not description:
        return resolved
    then = {group: description[group] for group in DESCRIBED_GROUPS}
    if resolved["preparation"]["fit_to_cohort"]:  # these are each fold's own
        then["preparation"] |= {key: resolved["preparation"][key] for key in FITTED_SETTINGS}
    if resolved["gland_stage"]:
        then["gland_stage"] = _as_trained(resolved["gland_stage"], description["gland_stage"])
    return resolved | then


def _without_paths(settings: Json) -> Json:
    """A model's `options` are its own, whatever their names."""
    kept = {key: "withheld" if key in PATH_KEYS and value else value for key, value in settings.items()}
    return kept | {
        key: _without_paths(value) for key, value in kept.items() if isinstance(value, dict) and key != "options"
    }


def _records(audit: Audit, names: Pseudonyms) -> Iterator[Json]:
    entries = []
    for link, record in audit.records.items():
        request = record.request
        entries.append(
            asdict(record)
            | {
                "job": link.receipt.job,
                "key": record.key,
                "request": request
                | {
                    "inputs": dict(
                        sorted((names.path(path), request["inputs"][role]) for role, path in link.entry.inputs.items())
                    ),
                    "settings": _plain_settings(request),
                },
                "outputs": {names.path(path): link.receipt.outputs[path] for path in link.entry.outputs.values()},
            }
        )
    yield from sorted(entries, key=lambda entry: (entry["job"], entry["key"]))


def _plain_settings(request: Json) -> Json | str:
    if request["step"] not in _PLAIN_SETTINGS:
        return "withheld"
    # Subgroups list their cases.
    return {key: "withheld" if key == "subgroups" else value for key, value in request["settings"].items()}


def _write_results(audit: Audit, names: Pseudonyms, crate: Path) -> None:
    paths = audit.study.paths
    for source, number_columns in ((paths.splits, ()), (paths.table("cases.csv"), METRICS)):
        rows = [names.row(row) for row in read_csv(Path(source), number_columns)]
        # The order of the rows would give away the order of the ids.
        write_csv(crate / names.path(source), sorted(rows, key=lambda row: row["case"]), decimals=4)
    copied: list[str] = []
    for job, receipt in audit.chain.receipts.items():
        tables = [path for path in receipt.outputs if path.startswith(paths.table(""))]
        copied += receipt.outputs if job.startswith(("train/", "pretrain/")) else tables
    copied = [path for path in copied if not path.startswith(paths.table("cases."))]
    for source in copied:
        (crate / names.path(source)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, crate / names.path(source))
