PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: demo test lint test-faults test-slurm format envs docs install

demo: $(INSTALLED)
	$(BIN)/prostaflow run config.yaml --quiet rules progress

test: lint
	$(BIN)/pytest

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint
	$(BIN)/mypy

# In a mount namespace of its own, where it may fill a small disk.
test-faults: $(INSTALLED)
	unshare --map-root-user --mount $(BIN)/pytest tests/slow/test_faults.py

# In a network namespace of its own, so that Slurm has only the loopback. Installs Debian's Slurm if it is absent.
test-slurm: $(INSTALLED)
	for program in /usr/sbin/slurmctld /usr/sbin/slurmd /usr/sbin/munged sbatch ip; do command -v $$program >/dev/null || { \
		$(AS_ROOT) apt-get update && $(AS_ROOT) env DEBIAN_FRONTEND=noninteractive \
		apt-get install --yes --no-install-recommends slurmctld slurmd slurm-client munge iproute2; exit; }; done
	$(AS_ROOT) unshare --net $(BIN)/pytest -p no:cacheprovider tests/slow/test_slurm.py

format: $(INSTALLED)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/snakefmt Snakefile rules

envs:
	$(PYTHON) envs/write_envs.py

docs: $(INSTALLED)
	$(BIN)/python docs/write_settings.py

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
