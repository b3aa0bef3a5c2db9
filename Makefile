PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadgroup
INSTALLED := .venv/.installed
PEERS := .venv-peers/.installed
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)
# Install Debian's packages $(2), unless the programs or files $(1) are all there.
need = for each in $(1); do command -v $$each >/dev/null || test -e $$each || { $(AS_ROOT) apt-get update && \
	$(AS_ROOT) env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends $(2); exit; }; done

.PHONY: demo bench test lint test-faults test-slurm test-environments test-shared test-studies test-methods test-report test-wheel format envs docs install

demo: $(INSTALLED)
	$(BIN)/prostaflow run config.yaml

test: lint
	$(BIN)/python -m compileall -q workflow_scripts
	$(PYTEST)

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
	$(call need,/usr/sbin/slurmctld /usr/sbin/slurmd /usr/sbin/munged sbatch ip,slurmctld slurmd slurm-client munge iproute2)
	$(AS_ROOT) unshare --net $(BIN)/pytest -p no:cacheprovider tests/slow/test_slurm.py tests/slow/test_slurm_endings.py

# It downloads the frameworks' CUDA libraries, and needs `conda`, or `micromamba` to get it with, and 25 GB.
test-environments: $(INSTALLED)
	$(BIN)/pytest tests/slow/test_environments.py

# The tests on real scans, which lie outside the project.
test-shared: $(INSTALLED)
	if test -d ../shared/data; then $(PYTEST) -m shared tests tests/slow/test_benchmarks.py; else echo "Not run: ../shared/data is absent."; fi

test-studies: $(INSTALLED)
	$(PYTEST) tests/slow/test_papers.py tests/slow/test_upgrade.py tests/slow/test_determinism.py

# It installs nnU-Net in an environment of its own.
test-methods: $(INSTALLED)
	$(PYTEST) tests/slow/test_own_methods.py tests/slow/test_nnunet.py tests/slow/test_export_model.py

test-report: $(INSTALLED)
	$(call need,chromium pdflatex pdftotext /usr/share/texmf/tex/latex/lm,chromium texlive-latex-base lmodern poppler-utils)
	$(PYTEST) tests/slow/test_report.py tests/slow/test_evidence.py tests/slow/test_tutorial.py

test-wheel: $(INSTALLED)
	$(BIN)/pytest tests/slow/test_wheel.py

bench: $(INSTALLED) $(PEERS)
	$(call need,/usr/bin/time,time)
	$(BIN)/python -m benchmarks.speed $(STAGES)

format: $(INSTALLED)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/snakefmt Snakefile rules

envs:
	$(PYTHON) envs/write_envs.py

docs: $(INSTALLED)
	$(BIN)/python docs/write_settings.py
	$(BIN)/prostaflow schema > study.schema.json

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@

$(PEERS): benchmarks/speed/peers/requirements.txt constraints.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --constraint constraints.txt --requirement $<
	touch $@
