"""Sparing a command or job what its libraries import only because it is installed.

It is for prostaflow's own processes: a program that calls the package may want these features.
"""

import sys

# Each package, and the libraries that can do without it. nibabel would parse DICOM within a NIfTI header's extension,
# pydicom would download its examples, and Keras would draw pictures and take data frames and sparse matrices.
_OPTIONAL_IN = {"pydicom": ["nibabel"], "requests": ["pydicom"], "tqdm": ["pydicom"]}
_OPTIONAL_IN |= {package: ["keras", "tensorflow"] for package in ("matplotlib", "pandas", "sklearn")}
_OPTIONAL_IN |= {"scipy": ["tensorflow"]}  # Keras needs it beside JAX


class _Finder:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        """The package seems missing only while such a library loads, so others can still import it."""
        libraries = filter(None, map(sys.modules.get, _OPTIONAL_IN.get(name, [])))
        if any(getattr(library.__spec__, "_initializing", False) for library in libraries):
            raise ModuleNotFoundError(name=name)


def skip_optional_imports() -> None:
    sys.meta_path.insert(0, _Finder)
