channels:
  - conda-forge
dependencies:
  - python>=3.11
  - pip
  - pip:
      - numpy
      - scipy
      - nibabel
      - pydicom
      - simpleitk
      - safetensors
      - scikit-image
      - matplotlib
