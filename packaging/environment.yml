# Everything that builds and tests coterie, with its optional parts, from conda-forge.
#   micromamba create -n coterie -f packaging/environment.yml mpich     (or openmpi)
name: coterie
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cmake >=3.18
  - make
  - pkg-config
  - petsc >=3.18 real_*
  - slepc >=3.18 real_*
  - hdf5 >=1.10.7 mpi_*
  - expat
  - jansson
  - libarchive
  - liblzf
  - libutf8proc
  - xxhash >=0.8
  - zlib
  # Parquet
  - libduckdb-devel
  # The tests and the Python package
  - python >=3.10
  - anndata
  - h5py
  - matplotlib-base
  - mpi4py
  - networkx
  - pandas
  - petsc4py
  - pip
  - polars
  - pyarrow
  - pytest
  - python-igraph
  - scikit-build-core
  - scikit-learn
  - scipy
  - zstd
