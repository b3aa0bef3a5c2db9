"""The papers' study files, on generated cohorts in the public data sets' layouts."""

import re
import shutil

import numpy as np
import pytest
import yaml

from prostaflow.imaging.formats.itk_formats import write_itk
from prostaflow.imaging.formats.phantom_files import write_dicom
from prostaflow.imaging.phantoms import make_phantom
from prostaflow.pipeline.jobs import plan_jobs
from prostaflow.pipeline.loading import load_study
from support import REPOSITORY, command, read_table, run_study, write_phantom_cohort


def write_promise12(folder, count, first_phantom):
    folder.mkdir(parents=True)
    for number in range(count):
        image, zones = make_phantom("b", first_phantom + number)
        write_itk(image, folder / f"Case{number:02}.mhd")
        write_itk(zones.holding(np.sign(zones.voxels)), folder / f"Case{number:02}_segmentation.mhd")


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    shutil.copytree(REPOSITORY / "studies", folder / "studies")
    write_phantom_cohort(folder / "data/dataset1", [str(number) for number in range(1, 22)])
    write_promise12(folder / "data/promise12", 50, 0)
    write_promise12(folder / "data/promise12_test", 30, 50)
    for number in range(19):
        patient, (image, zones) = folder / f"data/i2cvb/Siemens/Patient {90 + number}", make_phantom("a", 100 + number)
        write_dicom(image, patient / "T2W")
        for name, mask in (("prostate", zones.voxels > 0), ("cg", zones.voxels == 2)):
            write_dicom(image.holding(mask.astype(np.uint16) * 255), patient / "GT" / name)
    return folder


@pytest.mark.parametrize(
    ("name", "trainings", "pretrainings"), [("rundo2019", 72, 3), ("rundo2019-public", 24, 3), ("znet2019", 4, 0)]
)
def test_a_dry_run_shows_the_full_grid_with_the_papers_settings(checkout, name, trainings, pretrainings):
    output = command("prostaflow", "run", f"studies/{name}.yaml", "-n", cwd=checkout)
    jobs = {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", output, re.MULTILINE)}
    assert (jobs["train"], jobs["score"], jobs.get("pretrain", 0), jobs["paper"]) == (
        trainings,
        trainings,
        pretrainings,
        1,
    )
    (paper,) = (job for job in plan_jobs(load_study(checkout / f"studies/{name}.yaml")) if job.name == "paper")
    design = paper.units[0].settings
    assert not any(model["changed"] or model["pretraining_difference"] for model in design["models"])
    assert not any(setup["split_difference"] for setup in design["setups"])


def run_narrowed(checkout, folder, name, **keys):
    study = yaml.safe_load((checkout / f"studies/{name}.yaml").read_text().replace("../data", str(checkout / "data")))
    (folder / "study.yaml").write_text(yaml.safe_dump(study | keys, sort_keys=False))
    computed = run_study(folder)[1]
    results = folder / "results" / name
    assert (results / "figures/figure3.png").read_bytes().startswith(b"\x89PNG")
    run_study(folder, "crate", verb="export")  # which audits first
    command("prostaflow", "verify", folder / "crate")
    return results, computed


def test_rundo_runs_from_the_i2cvb_layout_and_does_not_pass_for_a_reproduction(checkout, tmp_path):
    tiny = {"recipe": "rundo-pix2pix", "width": 2, "size": 36, "depth": 5, "epochs": 1, "pretrain": "promise12"}
    models = {"p2p": tiny, "control": {"recipe": "whole-gland"}}
    results, computed = run_narrowed(checkout, tmp_path, "rundo2019-public", models=models, folds=2)
    assert computed["train"] == 3
    first_losses = [float(read_table(path)[0]["loss"]) for path in results.glob("**/history.csv")]
    assert len(set(first_losses)) == 3
    table, summary = read_table(results / "tables/table1.csv"), read_table(results / "tables/summary.csv")
    assert [row["dataset2_mean"] for row in table] == [row["dsc_pct_fold_mean"] for row in summary]
    assert (summary[3]["dsc_pct_mean"], summary[3]["failures"]) == ("0.0000", "19")
    compared = [row for row in read_table(results / "tables/comparison.csv") if row["made_by"]]
    assert [(row["published_mean"], row["reproduction"]) for row in compared] == [("85.9400", "no"), ("80.0700", "no")]
    assert all(
        words in compared[0]["differences"] for words in ("is not the paper's dataset2", "width 2", "the folds are not")
    )


def test_znet_gives_both_columns_of_table_2_and_table_3_on_the_test_cases(checkout, tmp_path):
    tiny = {"recipe": "znet", "width": 2, "depth": 2, "size": 128, "epochs": 1, "steps_per_epoch": 2, "clahe": 0}
    results, _ = run_narrowed(checkout, tmp_path, "znet2019", models={"z": tiny | {"frame": "pad_cut"}})
    (way,), (tested,) = read_table(results / "tables/table2.csv"), read_table(results / "tables/table3.csv")
    assert (way["way"], way["cohort"], way["simulation_dsc_pct"], way["reproduction"]) == (
        "pad_cut",
        "promise12",
        "100.0000",
        "no",
    )
    assert (tested["cohort"], tested["n"]) == ("promise12_test", "30")
    assert 0 <= float(read_table(results / "tables/promise12.csv")[0]["promise12_score_mean"]) < 85
    assert "Not a reproduction" in (results / "tables/table3.tex").read_text()
