"""The jobs that come before training: generate, convert, check, split."""

from prostaflow.study.cohorts import Case, Cohort
from prostaflow.study.layouts import phantom_rows
from prostaflow.study.study import Study, StudyData
from prostaflow.study.tickets import Job, Unit

_FOR_THE_CHECK = ("case.json", "fingerprint.npy", "preview.npy")


def converted_files(study: StudyData, case: Case, task: str) -> dict[str, str]:
    """`mask` is the reference; `gland` is the mask that the zones task is given."""
    if task == "zones":
        names = {"image": "image", "mask": "mask", "gland": "gland"}
    else:
        # A cohort with zones may also pre-train, on its gland.
        names = {"image": "image", "mask": "gland" if study.cohorts[case.cohort].task == "zones" else "mask"}
    return {role: study.paths.converted(case.cohort, case.id, f"{name}.nii.gz") for role, name in names.items()}


def phantoms_job(study: StudyData, cohort: Cohort) -> Job:
    scanner, patients = cohort.settings.scanner or "", cohort.settings.patients or 0
    settings = {"scanner": scanner, "rows": [row.cells for row in phantom_rows(scanner, patients)]}
    unit = Unit("phantoms", {}, settings, {"cohort": study.paths.phantoms(cohort.name)})
    return Job(f"phantoms/{cohort.name}", [], [unit])


def convert_job(study: StudyData, cohort: Cohort) -> Job:
    settings = {"has_zones": cohort.task != "gland", "labels": cohort.labels, "channel": cohort.channel}
    settings |= cohort.settings.model_dump(include={"reverse_masks", "mask_grid"})
    units = []
    for case in cohort.cases:
        volumes = (f"{role}.nii.gz" for role in converted_files(study, case, cohort.task))
        outputs = {name: study.paths.converted(cohort.name, case.id, name) for name in (*volumes, *_FOR_THE_CHECK)}
        units.append(Unit("convert", case.files, settings | {"series": case.series}, outputs, str(case)))
    return Job(f"convert/{cohort.name}", [f"phantoms/{cohort.name}"] if cohort.is_synthetic else [], units)


def check_job(study: StudyData, cases: list[Case]) -> Job:
    inputs = {
        f"{name}/{number}": study.paths.converted(case.cohort, case.id, name)
        for number, case in enumerate(cases)
        for name in _FOR_THE_CHECK
    }
    checked = set(cases)
    settings = {
        "cases": [{"cohort": case.cohort, "case": case.id} for case in cases],
        "links": [
            {"cohort": link.second.cohort, "case": link.second.id, "with": link.first.key, "shared": link.shared}
            for link in study.patient_links
            if {link.first, link.second} <= checked
        ],
        "slice_order_is_stated": [
            name for name, cohort in study.cohorts.items() if "reverse_masks" in cohort.settings.model_fields_set
        ],
    }
    unit = Unit("check", inputs, settings, {"check": study.paths.check})
    return Job("check", [f"convert/{name}" for name in study.cohorts], [unit])


def split_job(study: Study) -> Job:
    pretraining = {case.cohort: cases for cases in study.pretraining.values() for case in cases[:1]}
    rows = []
    for split in study.splits:
        setup = study.settings.setups[split.setup]
        sides = [(case, "train", "") for case in split.train] + [(case, "test", "") for case in split.test]
        sides += [(case, "unused", reason) for case, reason in split.unused.items()]
        for name, cases in pretraining.items():
            kept = set(cases)
            sides += [
                (case, "pretrain", "")
                if case in kept
                else (case, "unused", "not pre-trained on: its patient is tested")
                for case in study.cohorts[name].cases
            ]
        entries = [(case.cohort, case.id, role, reason) for case, role, reason in sides]
        for name in sorted({*setup.train, *setup.test, *pretraining}):
            entries += [(name, case, "excluded", why) for case, why in study.cohorts[name].settings.exclude.items()]
        rows += [[split.setup, split.fold, *entry] for entry in entries]
    inputs = {name: study.paths.checked(f"{name}.csv") for name in ("problems", "shared_scans")}
    settings = {"rows": rows, "patients": [[case.key, case.patient, study.patient_of[case]] for case in study.cases]}
    paths = study.paths
    outputs = {"splits.csv": paths.splits, "kept_out.json": paths.kept_out, "patients.json": paths.patients}
    return Job("split", ["check"], [Unit("split", inputs, settings, outputs)])
