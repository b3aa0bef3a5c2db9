"""`python -m prostaflow.steps TICKET THREADS`, the command of every rule."""

import sys
from pathlib import Path

from prostaflow.errors import UserError
from prostaflow.steps.runner import run_ticket

try:
    run_ticket(Path(sys.argv[1]), threads=int(sys.argv[2]))
except (UserError, OSError) as error:
    sys.exit(f"Error: {error}")
