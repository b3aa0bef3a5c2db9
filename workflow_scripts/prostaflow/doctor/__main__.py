"""The command of the doctor's rule: `BACKEND ORDER FINDING`. A problem is a finding too, so only a crash fails it."""

import sys
from pathlib import Path

from prostaflow.allocator import keep_freed_memory
from prostaflow.doctor.trials import examine
from prostaflow.engine.cluster.frameworks import move_into_environment
from prostaflow.engine.cluster.gpus import take_gpu
from prostaflow.engine.files import read_json, write_json
from prostaflow.engine.typed import from_json, to_json
from prostaflow.learning.models import Description

backend, order, finding = sys.argv[1:]
move_into_environment(backend)
keep_freed_memory()
take_gpu(wants_gpu=True)
write_json(Path(finding), to_json(examine(from_json(dict[str, Description], read_json(Path(order))))))
