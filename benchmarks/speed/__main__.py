"""Run the named stages, or all, and print a table."""

import sys
from importlib import import_module

from benchmarks.speed.measuring import CORES, DATA, WORK

STAGES = ["converting", "scoring", "comparing", "starting", "scheduling", "restoring"]
STAGES += ["stepping", "learning", "predicting", "scaling"]

if unknown := set(sys.argv[1:]) - set(STAGES):
    sys.exit(f"There is no stage {', '.join(sorted(unknown))}. Choose among {', '.join(STAGES)}.")
if not DATA.is_dir():
    sys.exit(f"The benchmark reads real scans from {DATA}. docs/results.md says which.")
WORK.mkdir(exist_ok=True)
print(
    f"Cores: {CORES}\n\n| What | prostaflow | Beside | Its cost | Ratio |\n| --- | --- | --- | --- | --- |", flush=True
)
for stage in sys.argv[1:] or STAGES:
    for row in import_module(f"benchmarks.speed.{stage}").rows():
        print(f"| {row} | | | | |" if isinstance(row, str) else row, flush=True)
