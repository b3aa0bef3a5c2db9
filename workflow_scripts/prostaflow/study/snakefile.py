"""What the Snakefile needs from Snakemake's own state."""

import shlex
import sys
from pathlib import Path
from typing import Any

from prostaflow.errors import UserError
from prostaflow.study.plan import Plan, make_plan, publish, read_published


def open_plan(workflow: Any) -> Plan:
    if not workflow.is_main_process:
        return read_published()
    # The file is read afresh: Snakemake's `config` merges files, and has turned case ids into numbers.
    files = workflow.config_settings.configfiles or [Path(workflow.basedir) / "config.yaml"]
    try:
        if len(files) > 1:
            raise UserError("give one --configfile: a study is one file.")
        plan = make_plan(files[0], workflow.config_settings.config or {})
    except UserError as error:
        sys.exit(f"Error: {error}")
    publish(plan)
    if not plan.stale:
        plan.show_summary(to_stderr=True)
    return plan


def step_command(workflow: Any) -> str:
    """The one shell command of every rule."""
    uses_conda = any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)
    source = shlex.quote(str(Path(__file__).parents[2]))
    python = f"PYTHONPATH={source} python" if uses_conda else shlex.quote(sys.executable)
    python = python.replace("{", "{{").replace("}", "}}")
    return python + " -P -m prostaflow.steps {input.ticket:q} {threads} 2>&1 | tee {log:q}"
