from pathlib import Path

import numpy as np
import pytest

from prostaflow.engine.cluster.resources import Resources
from prostaflow.engine.cluster.site import Site
from prostaflow.engine.cluster.slurm import time_limit_minutes
from prostaflow.engine.files import write_json
from prostaflow.engine.plan import Plan
from prostaflow.engine.staleness import Results
from prostaflow.engine.tickets import Ticket
from prostaflow.errors import UserError
from prostaflow.learning.costs import step_name
from prostaflow.pipeline.jobs import plan_jobs
from prostaflow.pipeline.loading import load_study
from prostaflow.steps import train
from support import write_program, write_study


@pytest.fixture
def plan(tmp_path, monkeypatch):
    """Of `budget: 100`, with whole scans of 440 pixels prepared, from which it cuts windows of 160."""
    monkeypatch.chdir(tmp_path)
    cohorts = {"ours": {"layout": "phantoms", "scanner": "a", "patients": 2}}
    study = load_study(
        write_study(tmp_path, task="gland", cohorts=cohorts, models={"m": {"recipe": "compact", "budget": 100}})
    )
    plan = Plan.of(plan_jobs(study), Results(study.paths, study.store))
    inputs = training(plan).inputs
    write_json(Path(inputs["fitted"]), {"size": 160})
    Path(inputs["target/0"]).parent.mkdir(parents=True)
    np.save(inputs["target/0"], np.zeros((24, 440, 440, 2), "f2"))
    Path(inputs["inputs/0"]).touch()
    for need in plan.by_name["train/m/cv/fold0"].needs:
        write_json(Path(plan.paths.receipt(need)), {})
    monkeypatch.setenv(
        "PATH", write_program(tmp_path, "sinfo", r"print('cpu*|2-00:00:00\nshort|12:00\nlong|infinite')")
    )
    time_limit_minutes.cache_clear()
    return plan


def training(plan):
    return Ticket.read(Path(plan.by_name["train/m/cv/fold0"].ticket)).job.units[0]


def request(plan, attempt=1, **site):
    return Resources(plan, Site.from_profile(site), lambda: True).request(plan.by_name["train/m/cv/fold0"], attempt)


def test_the_time_counts_the_window_and_not_the_whole_scan(plan):
    assert 15 < request(plan)["runtime"] < 45


def test_a_rate_that_doctor_measured_decides_the_time(plan):
    _, settings = train.STEP.arguments(training(plan))
    write_json(Path(plan.paths.measured(has_gpu=True)), {step_name(settings): 0.5})
    minutes = settings.training.epochs * 100 * 0.5 / 60
    assert request(plan)["runtime"] == pytest.approx(10 + 1.5 * minutes, abs=1)


@pytest.mark.parametrize(
    ("site", "minutes"),
    [
        ({"gpu_partition": "short"}, 12),
        ({"gpu_partition": "long", "max_runtime": "1h"}, 60),
        ({"gpu_type": "none"}, 2880),
    ],
)
def test_no_request_passes_the_partitions_or_the_profiles_limit(plan, site, minutes):
    assert request(plan, attempt=4, **site)["runtime"] == minutes


def test_a_cluster_without_gpus_is_asked_for_none(plan):
    partitions = {"slurm_partition": "cpu", "gpu_partition": "long"}
    found = [request(plan, gpu_type=kind, **partitions) for kind in ("a100-80gb", "none")]
    assert [(each["gres"], each["slurm_partition"]) for each in found] == [("gpu:a100-80gb:1", "long"), (None, "cpu")]


@pytest.mark.parametrize("given", ["2", "soon", "1:00:00"])
def test_a_limit_that_cannot_work_is_refused(given):
    with pytest.raises(UserError, match="max_runtime"):
        Site.from_profile({"max_runtime": given})
