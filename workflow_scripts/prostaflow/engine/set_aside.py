"""Moving a file out of the way, where it would otherwise be deleted or replaced."""

import os
import shutil
import sys
import time
from collections.abc import Sequence
from itertools import chain, count
from pathlib import Path

SET_ASIDE = "set-aside"
_STARTED = time.strftime("%Y-%m-%d_%H%M%S")
_MOST_NAMED = 5


def set_aside(files: Sequence[Path], root: Path, shelf: Path, why: str) -> None:
    """Each file keeps its path below `root`, in a folder of `shelf` that is named after the time. Says where."""
    if not files:
        return
    below = [file.relative_to(root) for file in files]
    folders = (shelf / name for name in chain([_STARTED], (f"{_STARTED}_{number}" for number in count(2))))
    folder = next(each for each in folders if not any(os.path.lexists(each / path) for path in below))
    for file, path in zip(files, below, strict=True):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(file, folder / path)
    named = ", ".join(map(str, below[:_MOST_NAMED]))
    if len(below) > _MOST_NAMED:
        named += f" and {len(below) - _MOST_NAMED:,} more"
    print(f"Set aside in {folder}, as {why}: {named}", file=sys.stderr, flush=True)
