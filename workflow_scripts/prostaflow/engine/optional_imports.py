"""Sparing a command or job what its libraries import only because it is installed.

It is for prostaflow's own processes: a program that calls the package may want these features.
"""

import sys

# Each package, and the library that can do without it. nibabel would parse DICOM within a NIfTI header's extension,
# pydicom would download its examples, and TensorFlow's Keras would draw and take data frames and sparse matrices.
_OPTIONAL_IN = {"pydicom": "nibabel", "requests": "pydicom", "tqdm": "pydicom"}
_OPTIONAL_IN |= dict.fromkeys(["matplotlib", "pandas", "scipy", "sklearn"], "tensorflow")


class _Finder:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        """The package seems missing only while that library loads, so others can still import it."""
        library = sys.modules.get(_OPTIONAL_IN.get(name, ""))
        if library and getattr(library.__spec__, "_initializing", False):
            raise ModuleNotFoundError(name=name)


def skip_optional_imports() -> None:
    sys.meta_path.insert(0, _Finder)
