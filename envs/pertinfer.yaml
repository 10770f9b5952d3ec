# What the scripts import. pertinfer itself comes from the installation that runs the workflow.
channels:
  - conda-forge
dependencies:
  - python =3.11
  - anndata >=0.12.7
  - charset-normalizer >=3.4
  - fonttools >=4.53
  - h5py >=3.12.1
  - hdf5plugin >=5
  - jinja2 >=3.1
  - jsonschema >=4.20
  - llvmlite >=0.44
  - lxml >=5
  - markupsafe >=2.1.5
  - matplotlib-base >=3.9
  - networkx >=3.3
  - numba >=0.61
  - numpy >=2.0.1
  - openpyxl >=3.1
  - pandas >=2.2.3
  - pillow >=10
  - pyarrow >=22
  - python-isal >=1.7
  - pyyaml >=6
  - requests >=2.32.2
  - scanpy >=1.11.2
  - scikit-learn >=1.6
  - scipy >=1.15
  - threadpoolctl >=3.5
  - tqdm >=4.66
  - urllib3 >=2.6.3
  - xopen >=2.1
  - zarr >=3.1.6
  - pip
  - pip:
      - pybiopax>=0.1.5  # not on conda-forge
variables:
  PERTINFER_CONDA: "1"   # jobs then drop Snakemake's environment from their search path
  PYTHONNOUSERSITE: "1"
