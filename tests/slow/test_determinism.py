from support import contents, read_table, run_study, write_study

PHANTOMS = {"ours": {"layout": "phantoms", "scanner": "a", "patients": 4}}
TINY = {"width": 2, "depth": 2, "size": 32, "epochs": 1, "steps_per_epoch": 4}


def test_two_runs_from_empty_stores_are_identical_in_both_frameworks(tmp_path):
    models = {"torch": {"recipe": "compact", **TINY}, "keras": {"recipe": "rundo-unet", **TINY}}
    models["keras_on_torch"] = {"recipe": "znet", "backend": "torch", **TINY}
    setups = {"h": {"train": "ours", "test": "ours", "holdout": ["a01"]}}
    folders = [tmp_path / "first", tmp_path / "second"]
    for folder in folders:
        folder.mkdir()
        write_study(folder, task="gland", cohorts=PHANTOMS, setups=setups, models=models)
        output, computed = run_study(folder)
        assert computed["train"] == 3
        assert "The data are synthetic" in output
    assert contents(folders[0] / "results") == contents(folders[1] / "results")
    model = contents(folders[0] / "results/s/runs/keras/h/fold0/model", "[!.]*")
    assert model.keys() == {"weights.safetensors", "model.json"}
    assert b"a01" not in model["model.json"]
    assert [row["step"] for row in read_table(folders[0] / "results/s/runs/keras/h/fold0/history.csv")] == ["4"]
