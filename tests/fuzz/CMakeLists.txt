# A project of its own, since it needs clang. See docs/architecture.md.
cmake_minimum_required(VERSION 3.18)
project(coterie_fuzz LANGUAGES C)

get_filename_component(root ../.. ABSOLUTE)
include(${root}/cmake/Dependencies.cmake)

set(CMAKE_C_STANDARD 11)
add_compile_options(-O1 -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all)
add_link_options(-fsanitize=address,undefined,fuzzer)
add_compile_definitions(_DEFAULT_SOURCE FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION COTERIE_VERSION="fuzz")

# Only the readers guide the search. The linker takes from the rest what they call.
file(GLOB readers CONFIGURE_DEPENDS ${root}/src/io/*.c ${root}/src/io/text/*.c ${root}/src/io/formats/*.c
     ${root}/src/io/tables/*.c ${root}/src/io/webgraph/*.c ${root}/src/io/numpy/*.c ${root}/src/io/hdf5/reader.c)
set_source_files_properties(${readers} PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
set(sources ${readers} ${root}/src/io/parquet/${COTERIE_PARQUET_SOURCE})
foreach(folder core graph matrix io/hdf5 io/store io/write multilevel partition score)
  file(GLOB more CONFIGURE_DEPENDS ${root}/src/${folder}/*.c)
  list(APPEND sources ${more})
endforeach()
list(REMOVE_DUPLICATES sources)
add_library(readers STATIC harness.c ${sources})
target_include_directories(readers PUBLIC ${root}/include ${root}/src)
target_link_libraries(readers PUBLIC coterie_dependencies)

foreach(target edges matrices markup nodes hdf5 webgraph arrays)
  add_executable(${target} ${target}.c)
  target_link_libraries(${target} PRIVATE readers)
endforeach()
