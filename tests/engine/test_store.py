import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from threading import Barrier

import pytest

from prostaflow.engine import digest_cache
from prostaflow.engine.digest_cache import DigestCache
from prostaflow.engine.files import digest_json
from prostaflow.engine.store import Store
from prostaflow.errors import UserError


def writes(content):
    def compute(out):
        (out / "file").write_bytes(content)
        return {}

    return compute


def never(_):
    pytest.fail("computed again")


def overwrite(path, content):
    path.chmod(0o644)
    path.write_bytes(content)


def test_a_request_is_computed_once_and_kept_under_its_digest(tmp_path):
    record, computed = Store(tmp_path).obtain({"x": 1}, writes(b"one"))
    assert computed
    assert record.outputs == {"file": sha256(b"one").hexdigest()}
    assert Store(tmp_path).obtain({"x": 1}, never) == (record, False)
    assert Store(tmp_path).obtain({"x": 2}, writes(b"two"))[1]


def test_objects_are_read_only_and_results_are_copies_that_follow_the_umask(tmp_path):
    usual = os.umask(0o027)
    try:
        store = Store(tmp_path / "store")
        digest = store.obtain({}, writes(b"one"))[0].outputs["file"]
        store.objects.copy_out(digest, tmp_path / "result")
    finally:
        os.umask(usual)
    assert [path.stat().st_mode & 0o777 for path in (store.objects.path(digest), tmp_path / "result")] == [0o440, 0o640]
    (tmp_path / "result").write_bytes(b"edited")
    assert store.objects.holds(digest)


def test_a_damaged_object_is_set_aside_and_computed_again(tmp_path):
    store = Store(tmp_path)
    first, _ = store.obtain({}, writes(b"one"))
    overwrite(store.objects.path(first.outputs["file"]), b"onf")
    second, computed = store.obtain({}, writes(b"one"))
    assert (computed, second.generation) == (True, 1)
    assert store.objects.path(second.outputs["file"]).read_bytes() == b"one"
    assert [path.read_bytes() for path in (tmp_path / "damaged").iterdir()] == [b"onf"]
    assert store.records.read(first.key, 0) == first


@pytest.mark.parametrize(
    "damage", [lambda text: text[:40], lambda text: text.replace(b'"file"', b'"fild"'), lambda _: b"[]"]
)
def test_a_damaged_record_is_never_served(tmp_path, damage):
    store = Store(tmp_path)
    path = store.records.path(store.obtain({}, writes(b"one"))[0].key, 0)
    overwrite(path, damage(path.read_bytes()))
    assert store.obtain({}, writes(b"one"))[1]
    assert store.obtain({}, never)[0].generation == 1


def test_a_record_from_a_newer_release_is_refused(tmp_path):
    store = Store(tmp_path)
    path = store.records.path(store.obtain({}, writes(b"one"))[0].key, 0)
    stored = {key: value for key, value in json.loads(path.read_text()).items() if key != "checksum"} | {"format": 99}
    path.write_text(json.dumps(stored | {"checksum": digest_json(stored)}))
    with pytest.raises(UserError, match="newer prostaflow"):
        store.obtain({}, never)


def test_a_failed_computation_leaves_nothing(tmp_path):
    def fails(out):
        writes(b"half")(out)
        raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        Store(tmp_path).obtain({}, fails)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_racing_writers_all_adopt_the_first_result(tmp_path):
    everyone_computing = Barrier(8)

    def race(number):
        def compute(out):
            everyone_computing.wait(timeout=30)
            return writes(bytes([number]))(out)

        return Store(tmp_path).obtain({}, compute)[0]

    with ThreadPoolExecutor(8) as pool:
        records = list(pool.map(race, range(8)))
    assert records == [records[0]] * 8
    assert len(list(tmp_path.rglob("record.json"))) == 1


def test_a_remembered_digest_is_dropped_when_bytes_change_under_an_old_mtime(tmp_path, monkeypatch):
    monkeypatch.setattr(digest_cache, "_SETTLED_NS", 0)
    file = tmp_path / "scan"
    file.write_bytes(b"one")
    cache = DigestCache(tmp_path / "cache.json")
    cache.digest(str(file))
    cache.save()
    with monkeypatch.context() as patch:
        patch.setattr(digest_cache, "digest_file", never)
        assert DigestCache(tmp_path / "cache.json").digest(str(file)) == sha256(b"one").hexdigest()
    before = file.stat()
    time.sleep(0.02)
    file.write_bytes(b"two")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert DigestCache(tmp_path / "cache.json").digest(str(file)) == sha256(b"two").hexdigest()


@pytest.mark.parametrize("error", [FileNotFoundError, FileExistsError])
def test_a_rename_that_succeeds_and_reports_failure_loses_nothing(tmp_path, monkeypatch, error):
    def sent_twice(source, destination, rename=os.replace):
        rename(source, destination)
        raise error("as NFS answers a request that it has carried out already")

    monkeypatch.setattr(os, "replace", sent_twice)
    monkeypatch.setattr(os, "rename", sent_twice)
    store = Store(tmp_path)
    record, _ = store.obtain({}, writes(b"one"))
    store.objects.copy_out(record.outputs["file"], tmp_path / "result")
    assert (tmp_path / "result").read_bytes() == b"one"
    assert store.obtain({}, never) == (record, False)
