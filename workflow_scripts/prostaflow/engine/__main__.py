"""The command of every rule: `run TICKET THREADS`, or `look-up TICKET`."""

import signal
import sys
from pathlib import Path

from prostaflow.allocator import collect_garbage_seldom, keep_freed_memory
from prostaflow.engine.cluster.frameworks import move_into_environment
from prostaflow.engine.optional_imports import skip_optional_imports
from prostaflow.engine.runner import look_up, run_ticket
from prostaflow.engine.tickets import Ticket
from prostaflow.errors import UserError

# The rule's shell ignores SIGTERM, so that it outlives a training's last checkpoint. This process inherits that.
signal.signal(signal.SIGTERM, signal.SIG_DFL)
collect_garbage_seldom()
keep_freed_memory()
skip_optional_imports()
try:
    ticket = Ticket.read(Path(sys.argv[2]))
    move_into_environment(ticket.job.environment)
    if sys.argv[1] == "look-up":
        look_up(ticket)
    else:
        run_ticket(ticket, threads=int(sys.argv[3]))
except (UserError, OSError) as error:
    sys.exit(f"Error: {error}")
