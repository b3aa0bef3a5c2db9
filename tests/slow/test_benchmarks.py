"""The script for a GPU, on the CPU with narrowed networks."""

from support import REPOSITORY, command, needs_real_data


@needs_real_data
def test_the_recipe_checks_pass_on_packed_arrays(tmp_path):
    command("python", "-m", "benchmarks.recipes.pack", tmp_path / "arrays.zip", cwd=REPOSITORY)
    assert (tmp_path / "arrays.zip").stat().st_size < 62 * 2**20
    options = ("--only", "compact/zones", "--width", 8, "--steps", 60)
    output = command("python", "-m", "benchmarks.recipes", tmp_path / "arrays.zip", *options, cwd=REPOSITORY)
    assert "ok     compact/zones learns" in output
    assert "the same bits in a second run, the same bits in a resumed one" in output
