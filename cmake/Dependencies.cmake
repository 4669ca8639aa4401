# Finds the libraries, and gathers them in the target coterie_dependencies.
set(COTERIE_ADVICE "docs/installing.md lists what coterie needs, and how to point CMake to it.")

find_package(MPI REQUIRED COMPONENTS C)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)

# PETSC_DIR and SLEPC_DIR, as CMake or environment variables, go ahead of the system's packages.
foreach(variable PETSC_DIR PETSC_ARCH SLEPC_DIR)
  if(NOT DEFINED ${variable})
    set(${variable} "$ENV{${variable}}")
  endif()
endforeach()
foreach(root "${SLEPC_DIR}" "${PETSC_DIR}")
  if(root)
    set(ENV{PKG_CONFIG_PATH} "${root}/${PETSC_ARCH}/lib/pkgconfig:${root}/lib/pkgconfig:$ENV{PKG_CONFIG_PATH}")
  endif()
endforeach()

# Debian alone gives the 64-bit builds names of their own.
set(COTERIE_PETSC_MODULE PETSc)
set(COTERIE_SLEPC_MODULE SLEPc)
if(COTERIE_64BIT_INDICES AND NOT PETSC_DIR)
  pkg_check_modules(DEBIAN_PETSC64 QUIET PETSc64 SLEPc64)
  if(DEBIAN_PETSC64_FOUND)
    set(COTERIE_PETSC_MODULE PETSc64)
    set(COTERIE_SLEPC_MODULE SLEPc64)
  endif()
endif()
pkg_check_modules(PETSC IMPORTED_TARGET ${COTERIE_PETSC_MODULE}>=3.18)
pkg_check_modules(SLEPC IMPORTED_TARGET ${COTERIE_SLEPC_MODULE}>=3.18)
if(NOT (PETSC_FOUND AND SLEPC_FOUND))
  message(FATAL_ERROR "PETSc and SLEPc 3.18 or later were not found: set PETSC_DIR and SLEPC_DIR. ${COTERIE_ADVICE}")
endif()

# A second BLAS in one process would fight with PETSc's over symbols and threads, so take the one that PETSc records.
# The record is empty where the compiler brings the library, as on a Cray.
file(STRINGS ${PETSC_LIBDIR}/petsc/conf/petscvariables petsc_blas REGEX "^BLASLAPACK_LIB *=")
string(REGEX REPLACE "^[^=]*= *" "" petsc_blas "${petsc_blas}")
separate_arguments(petsc_blas UNIX_COMMAND "${petsc_blas}")

# PETSc may have built HDF5 itself.
list(APPEND CMAKE_PREFIX_PATH ${PETSC_LIBDIR}/..)
set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 COMPONENTS C)
if(NOT HDF5_FOUND)
  message(FATAL_ERROR "HDF5 was not found: set HDF5_ROOT. ${COTERIE_ADVICE}")
endif()

# A compiler wrapper may list the C library's own parts as archives.
list(FILTER HDF5_C_LIBRARIES EXCLUDE REGEX "/lib(pthread|dl|rt)\\.a$")

find_package(Iconv REQUIRED)
pkg_check_modules(SUPPORT IMPORTED_TARGET libarchive zlib expat jansson libxxhash>=0.8 libzstd>=1.4 liblzf
                  libutf8proc)
if(NOT SUPPORT_FOUND)
  message(FATAL_ERROR "A library that is named above was not found. ${COTERIE_ADVICE}")
endif()

include(${CMAKE_CURRENT_LIST_DIR}/CheckStack.cmake)

add_library(coterie_dependencies INTERFACE IMPORTED GLOBAL)
target_include_directories(coterie_dependencies INTERFACE ${HDF5_INCLUDE_DIRS})
target_link_libraries(coterie_dependencies INTERFACE PkgConfig::SLEPC PkgConfig::PETSC ${HDF5_C_LIBRARIES}
                                                     PkgConfig::SUPPORT Iconv::Iconv ${petsc_blas} MPI::MPI_C
                                                     OpenMP::OpenMP_C m)

option(COTERIE_PARQUET "Read and write Parquet, where DuckDB's C library is found" ON)
find_path(DUCKDB_INCLUDE_DIR duckdb.h)
find_library(DUCKDB_LIBRARY duckdb)
if(COTERIE_PARQUET AND DUCKDB_INCLUDE_DIR AND DUCKDB_LIBRARY)
  message(STATUS "Parquet: through ${DUCKDB_LIBRARY}")
  set(COTERIE_PARQUET_SOURCE duckdb.c)
  target_include_directories(coterie_dependencies INTERFACE ${DUCKDB_INCLUDE_DIR})
  target_link_libraries(coterie_dependencies INTERFACE ${DUCKDB_LIBRARY})
else()
  message(STATUS "Parquet: left out; it needs DuckDB's C library")
  set(COTERIE_PARQUET_SOURCE absent.c)
endif()
