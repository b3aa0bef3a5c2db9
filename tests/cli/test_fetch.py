import hashlib
import io
import tarfile
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from prostaflow.cli.fetch import fetch_data_set
from prostaflow.errors import UserError
from prostaflow.imaging.formats import archives
from prostaflow.study.data_sets import DATA_SETS
from support import command, contents


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Put an archive on a loopback server, in the place of a data set's."""
    (tmp_path / "served").mkdir()
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "served"))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def publish(name, content):
        (tmp_path / "served" / name).write_bytes(content)
        address, checksum = f"http://127.0.0.1:{server.server_port}/{name}", hashlib.sha256(content).hexdigest()
        monkeypatch.setitem(DATA_SETS, "decathlon", replace(DATA_SETS["decathlon"], address=address, checksum=checksum))
        return address

    yield publish
    server.shutdown()
    server.server_close()


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return "a.zip", content.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w") as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(name)
            info.type, info.linkname, info.size = (
                (tarfile.REGTYPE, "", len(data)) if data else (tarfile.SYMTYPE, "..", 0)
            )
            archive.addfile(info, io.BytesIO(data))
    return "a.tar", content.getvalue()


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_it_shows_terms_and_progress_unpacks_and_overwrites_nothing(serve, tmp_path, capsys, pack):
    serve(*pack({"Task05/dataset.json": b"{}", "Task05/imagesTr/a": b"scan", "._Task05": b"fork"}))
    fetch_data_set("decathlon", tmp_path / "data", None)
    assert contents(tmp_path / "data") == {"decathlon/dataset.json": b"{}", "decathlon/imagesTr/a": b"scan"}
    shown = capsys.readouterr()
    assert all(words in shown.out for words in ("CC BY-SA 4.0", "Simpson", "{layout: decathlon, path: "))
    assert "100%" in shown.err
    with pytest.raises(UserError, match="overwrites nothing"):
        fetch_data_set("decathlon", tmp_path / "data", None)


@pytest.mark.parametrize(
    ("archive", "message"),
    [
        (zipped({"a": b"1", "../../../escaped": b"1"}), "lies outside"),
        (zipped({"..\\escaped": b"1"}), "lies outside"),
        (tarred({"link": b"", "link/escaped": b"1"}), "is a link"),
        (zipped({"bomb": bytes(200_000)}), "archive is past the limit"),
        (tarred({"large": bytes(200_000)}), "download is past the limit"),
        (("a.zip", b"not an archive"), "damaged"),
    ],
    ids=range(6),
)
def test_an_unsafe_archive_leaves_nothing(serve, tmp_path, monkeypatch, archive, message):
    monkeypatch.setattr(archives, "MAX_BYTES", 100_000)
    serve(*archive)
    with pytest.raises(UserError, match=message):
        fetch_data_set("decathlon", tmp_path / "data", None)
    assert contents(tmp_path).keys() == {f"served/{archive[0]}"}


def test_the_command_refuses_a_wrong_checksum_and_a_missing_file(serve, tmp_path):
    address = serve(*zipped({"Case00.mhd": b"other"}))
    for url, message in ((address, "does not have the checksum"), (f"{address}.gone", "404")):
        assert message in command("prostaflow", "fetch", "promise12", "--url", url, cwd=tmp_path, fails=True)
    assert not contents(tmp_path / "data")
    assert "no direct address" in command("prostaflow", "fetch", "nci-isbi", cwd=tmp_path, fails=True)
