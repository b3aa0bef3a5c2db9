"""The command of the doctor's rule: `ORDER FINDING`. A problem is a finding too, so it fails only by crashing."""

import sys
from pathlib import Path

from prostaflow.cluster.frameworks import move_into_environment
from prostaflow.cluster.gpus import take_gpu
from prostaflow.store.files import read_json, write_json

order = read_json(Path(sys.argv[1]))
move_into_environment(order["backend"])
take_gpu(wants_gpu=True)

from prostaflow.doctor.trials import examine  # noqa: E402  # only in the backend's environment

write_json(Path(sys.argv[2]), examine(order))
