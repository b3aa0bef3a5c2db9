"""Write the conda environments, and the requirements for prediction alone, from the pins in constraints.txt."""

from pathlib import Path

FOLDER = Path(__file__).parent
PYTHON = (FOLDER.parent / ".python-version").read_text().strip()
_LEARNING = ("numpy", "safetensors", "keras")
PACKAGES = {
    "imaging": (
        "numpy",
        "safetensors",
        "scipy",
        "pykdtree",
        "scikit-image",
        "nibabel",
        "isal",
        "pydicom",
        "pyjpegls",
        "pylibjpeg",
        "imagecodecs",
        "pylibjpeg-openjpeg",
        "pillow",
        "simpleitk",
        "matplotlib",
        "pandas",
        "seaborn",
        "jinja2",
    ),
    "torch": (*_LEARNING, "torch"),
    "nnunetv2": ("numpy", "safetensors", "torch", "scipy", "scikit-image", "nnunetv2"),
    "tensorflow": (*_LEARNING, "tensorflow[and-cuda]"),
    "jax": (*_LEARNING, "jax[cuda12]", "jaxlib", "scipy"),  # Keras imports a part of JAX that needs SciPy
}
# Without SimpleITK and scikit-image, which few models and scans need, and which would add half as much again.
PREDICTING = (
    "highdicom",
    "imagecodecs",
    "isal",
    "nibabel",
    "numpy",
    "onnxruntime",
    "openpyxl",
    "pillow",
    "pydicom",
    "pyjpegls",
    "pykdtree",
    "pylibjpeg",
    "pylibjpeg-openjpeg",
    "safetensors",
    "scipy",
    "tqdm",
    "typer",
)


def requirements_for_predicting() -> str:
    return "".join(f"{line}\n" for line in ("# Written by `make envs`. Add --constraint constraints.txt.", *PREDICTING))


def environment(name: str) -> str:
    lines = (FOLDER.parent / "constraints.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if "==" in line)
    packages = "".join(f"      - {package}=={pins[package.partition('[')[0]]}\n" for package in PACKAGES[name])
    return (
        "# Written by `make envs` from constraints.txt.\n"
        f"channels:\n  - conda-forge\ndependencies:\n  - python={PYTHON}\n  - pip\n  - pip:\n{packages}"
    )


if __name__ == "__main__":
    for each in PACKAGES:
        (FOLDER / f"{each}.yaml").write_text(environment(each))
    (FOLDER / "predict.txt").write_text(requirements_for_predicting())
