# protocol.h describes the simulated GPU. Its kernels are the very files that nvcc compiles, here as C.
set_source_files_properties(${COTERIE_KERNEL_SOURCES} PROPERTIES LANGUAGE C COMPILE_OPTIONS -xc)
add_executable(simulator simulator.c threads.c ${COTERIE_KERNEL_SOURCES})
target_link_libraries(simulator PRIVATE coterie_headers m)
target_include_directories(simulator PRIVATE ..)
target_compile_options(simulator PRIVATE -include simulator/threads.h -fno-strict-aliasing)

add_library(simulated_driver MODULE driver.c)
target_link_libraries(simulated_driver PRIVATE coterie_headers)
target_include_directories(simulated_driver PRIVATE ..)
target_compile_definitions(simulated_driver PRIVATE SIMULATOR="$<TARGET_FILE:simulator>")
add_dependencies(simulated_driver simulator)
