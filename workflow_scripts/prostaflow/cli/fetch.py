"""`fetch`: a public data set, verified and unpacked."""

import json
import shutil
from pathlib import Path

import pooch
from tqdm import tqdm

from prostaflow.engine.files import rename, unique_sibling
from prostaflow.errors import UserError
from prostaflow.imaging.formats import archives
from prostaflow.study.data_sets import DATA_SETS, DataSet
from prostaflow.study.validation import suggest

_CHUNK_BYTES = 2**16


class _LimitedProgress(tqdm):  # type: ignore[type-arg]
    def update(self, n: float = 1) -> None:
        super().update(n)
        # pooch counts a whole chunk, however short the last one is.
        if max(self.n - _CHUNK_BYTES, self.total or 0) > archives.MAX_BYTES:
            raise UserError(f"the download is past the limit of {archives.MAX_BYTES / 2**30:g} GiB. Check the address.")


def fetch_data_set(name: str, parent: Path, url: str | None) -> None:
    if name not in DATA_SETS:
        raise UserError(f"no data set is named `{name}`. {suggest(name, DATA_SETS)}")
    data_set, folder = DATA_SETS[name], parent / name
    print(f"Terms: {data_set.terms}. The publisher's own wording is what counts.\nCite {data_set.citation}", flush=True)
    cohort = f"{name}: {{layout: {data_set.layout}, path: {json.dumps(str(folder), ensure_ascii=False)}}}"
    if not data_set.checksum:
        raise UserError(f"{name} has no direct address. Unpack it from {data_set.address} and use\n  {cohort}")
    if folder.exists():
        raise UserError(f"{folder} exists, and `fetch` overwrites nothing. Use it as\n  {cohort}")
    draft = unique_sibling(folder)
    try:
        archives.unpack(_download(data_set, url or data_set.address, draft), draft / "unpacked")
        rename(_content(draft / "unpacked"), folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    print(f"It is in {folder}. Among a study's cohorts, write\n  {cohort}")


def _download(data_set: DataSet, url: str, folder: Path) -> Path:
    pooch.get_logger().setLevel("WARNING")
    if not url.startswith(("http://", "https://")):
        raise UserError(f"--url: {url} is not an http or https address.")
    with _LimitedProgress(total=1, unit="B", unit_scale=True) as progress:
        downloader = pooch.HTTPDownloader(progressbar=progress, chunk_size=_CHUNK_BYTES, timeout=60)
        try:
            return Path(pooch.retrieve(url, data_set.checksum, Path(data_set.address).name, folder, None, downloader))
        except OSError as error:
            raise UserError(
                f"{url} could not be downloaded ({error}). Try again, or give a mirror with --url."
            ) from error
        except ValueError as error:
            raise UserError(
                f"what came from {url} does not have the checksum {data_set.checksum}, so it was deleted. "
                "Try again; if the publisher has changed the file, download and unpack it by hand."
            ) from error


def _content(folder: Path) -> Path:
    """Some archives hold one folder, which holds the data."""
    inside = [path for path in folder.glob("[!.]*") if path.name != "__MACOSX"]
    return inside[0] if len(inside) == 1 and inside[0].is_dir() else folder
