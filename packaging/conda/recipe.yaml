# rattler-build build --recipe packaging/conda
package:
  name: coterie
  version: 0.3.0

source:
  path: ../..

build:
  string: mpi_${{ mpi }}_h${{ hash }}
  script:
    - cmake ${CMAKE_ARGS} -S . -B build-conda -DCMAKE_INSTALL_PREFIX=${PREFIX} -DCMAKE_INSTALL_LIBDIR=lib -DBUILD_TESTING=OFF
      -DCOTERIE_CUDA=OFF
    - cmake --build build-conda --parallel ${CPU_COUNT}
    - cmake --install build-conda
    - ${PYTHON} -m pip install . --no-deps --no-build-isolation -C cmake.define.COTERIE_CUDA=OFF
      -C build.targets=coterie_python -C install.components=python

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ stdlib('c') }}
    - cmake >=3.18
    - libgomp
    - make
    - pkg-config
  host:
    - ${{ mpi }}
    - petsc >=3.18 real_*
    - slepc >=3.18 real_*
    - hdf5 >=1.10.7 mpi_${{ mpi }}_*
    - expat
    - jansson
    - libarchive
    - libblas
    - libcblas
    - libduckdb-devel
    - libiconv
    - liblapack
    - liblzf
    - libutf8proc
    - xxhash >=0.8
    - zlib
    - zstd
    - python
    - pip
    - scikit-build-core
    - h5py # so that Python and HDF5 get versions for which it exists
  run:
    - ${{ mpi }}
    - python
    - numpy
    - h5py

tests:
  - script:
      - coterie generate lfr --nodes 2000 -o graph.h5
      # Open MPI otherwise refuses root, as which containers build.
      - OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 mpiexec -n 2 coterie detect graph.h5 -o result.h5
      - coterie export result.h5 -o result.parquet
      - python -c "import coterie; assert coterie.detect('graph.h5').checksum == coterie.read('result.h5').checksum"

about:
  summary: Community detection for graphs too big for one machine
  license: BSD-2-Clause
  license_file: LICENSE
