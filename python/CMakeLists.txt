# The package runs from python/ in the build folder, and pip installs the components "python" and "program".
add_library(coterie_python MODULE bridge.c ../src/cli/memory.c)
target_include_directories(coterie_python PRIVATE ../src)
target_compile_definitions(coterie_python PRIVATE COTERIE_SANITIZE=$<BOOL:${COTERIE_SANITIZE}>)
target_link_libraries(coterie_python PRIVATE coterie PkgConfig::SLEPC)
set_target_properties(coterie_python PROPERTIES LIBRARY_OUTPUT_DIRECTORY coterie INSTALL_RPATH "$ORIGIN"
                                                INSTALL_RPATH_USE_LINK_PATH ON)

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} coterie/*.py)
foreach(module ${modules})
  configure_file(${module} ${module} COPYONLY)
endforeach()

if(SKBUILD)
  install(TARGETS coterie_python DESTINATION coterie COMPONENT python)
  install(FILES $<TARGET_FILE:coterie> DESTINATION coterie RENAME $<TARGET_SONAME_FILE_NAME:coterie> COMPONENT python)
  # A library that is installed as a file keeps the search path of its build.
  set_target_properties(coterie PROPERTIES BUILD_WITH_INSTALL_RPATH ON)

  # The way from pip's folder of scripts to the package differs between systems, so this program holds the library.
  add_executable(coterie_standalone ../src/cli/main.c $<TARGET_OBJECTS:coterie_commands>)
  target_link_libraries(coterie_standalone PRIVATE coterie_objects)
  set_target_properties(coterie_standalone PROPERTIES OUTPUT_NAME coterie RUNTIME_OUTPUT_DIRECTORY program
                                                      INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS coterie_standalone DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT program)
endif()
