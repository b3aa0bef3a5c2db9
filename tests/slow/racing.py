"""One of several processes that compute the same key at once."""

from prostaflow.engine.store import Store


def race(root, everyone_computing, number):
    def compute(out):
        everyone_computing.wait(timeout=120)
        (out / "file").write_bytes(bytes([number]) * 1000)
        return {}

    store = Store(root)
    record, _ = store.obtain({"the same": "request"}, compute)
    return store.objects.path(record.outputs["file"]).read_bytes()
