# Written by `make envs` from constraints.txt.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pip:
      - numpy==2.5.5
      - safetensors==0.8.0
      - scipy==1.18.1
      - pykdtree==1.4.3
      - scikit-image==0.26.0
      - nibabel==5.5.0
      - isal==1.9.1
      - pydicom==3.0.2
      - pyjpegls==1.5.1
      - pylibjpeg==2.1.0
      - imagecodecs==2027.1.1
      - pylibjpeg-openjpeg==2.6.0
      - pillow==13.1.0
      - simpleitk==2.6.0
      - matplotlib==3.11.2
      - pandas==3.1.2
      - seaborn==0.13.2
      - jinja2==3.1.6
