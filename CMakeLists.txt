cmake_minimum_required(VERSION 3.18)
project(
  coterie
  VERSION 0.3.0
  DESCRIPTION "Community detection for graphs too big for one machine"
  LANGUAGES C)

option(COTERIE_64BIT_INDICES "Demand a PETSc with 64-bit indices, for 2^31 nodes or more" OFF)
option(COTERIE_SANITIZE "Build with assertions, and the address and undefined-behaviour sanitizers" OFF)
option(COTERIE_WERROR "Treat compiler warnings as errors" OFF)
option(BUILD_TESTING "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)

# Contracting a*b+c would round differently from one processor to the next, and flip ties between labels.
set(c_options -Wall -Wextra -Wshadow -ffp-contract=off -fno-math-errno)
if(COTERIE_WERROR)
  list(APPEND c_options -Werror)
endif()
if(COTERIE_SANITIZE)
  list(APPEND c_options -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
  add_compile_definitions(COTERIE_CHECKED)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${c_options}>")
add_compile_definitions(_DEFAULT_SOURCE)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/[^/]*$|/src/io/parquet/|/src/device/cuda/")
list(APPEND library_sources src/io/parquet/${COTERIE_PARQUET_SOURCE})
add_library(coterie_objects OBJECT ${library_sources})
set_target_properties(coterie_objects PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_compile_options(coterie_objects PRIVATE -fno-semantic-interposition)
target_include_directories(coterie_objects PUBLIC include src ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(coterie_objects PUBLIC COTERIE_VERSION="${PROJECT_VERSION}")
target_link_libraries(coterie_objects PUBLIC coterie_dependencies ${CMAKE_DL_LIBS})
include(cmake/Cuda.cmake)

# The library exports the names in include/coterie alone.
add_library(coterie SHARED)
set_target_properties(coterie PROPERTIES VERSION ${PROJECT_VERSION}
                                         SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_include_directories(coterie PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                          $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(coterie PUBLIC PkgConfig::PETSC MPI::MPI_C PRIVATE $<BUILD_INTERFACE:coterie_objects>)
target_link_options(coterie PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)

# The unit tests and the benchmarks reach past those names.
add_library(coterie_internals STATIC EXCLUDE_FROM_ALL)
target_link_libraries(coterie_internals PUBLIC coterie_objects)

add_subdirectory(src/plan)
add_subdirectory(src/report)
add_subdirectory(src/cli)
add_subdirectory(python)
add_subdirectory(bench)
include(cmake/Install.cmake)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
