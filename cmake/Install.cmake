# Installation, the files by which other builds find the library, and the Debian package.
include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/Coterie)
set(pkgconfig_directory ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# Every path is relative, so that the tree works wherever it is installed or moved.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set_property(TARGET coterie_program APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
set_target_properties(coterie coterie_program PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS coterie_program)
install(TARGETS coterie EXPORT CoterieTargets)
install(DIRECTORY include/coterie TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/coterie.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/coterie.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME coterie)
install(FILES LICENSE CITATION.cff TYPE DOC)
install(DIRECTORY docs examples inputs jobs TYPE DOC USE_SOURCE_PERMISSIONS OPTIONAL)

# A caller must compile against the very PETSc that the library was built with: the width of PetscInt depends on it.
pkg_get_variable(petsc_pkgconfig_directory ${COTERIE_PETSC_MODULE} pcfiledir)
configure_file(cmake/CoterieConfig.cmake.in CoterieConfig.cmake @ONLY)
configure_file(cmake/coterie.pc.in coterie.pc @ONLY)
write_basic_package_version_file(CoterieConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT CoterieTargets NAMESPACE Coterie:: DESTINATION ${package_directory})
install(FILES ${PROJECT_BINARY_DIR}/CoterieConfig.cmake ${PROJECT_BINARY_DIR}/CoterieConfigVersion.cmake
        DESTINATION ${package_directory})
install(FILES ${PROJECT_BINARY_DIR}/coterie.pc DESTINATION ${pkgconfig_directory})

string(TOLOWER ${COTERIE_PETSC_MODULE} petsc_package)
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "the coterie developers")
set(CPACK_PACKAGE_DESCRIPTION "Finds communities in graphs on any number of MPI ranks, and writes them to HDF5.
Holds the program, the C library and its headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "lib${petsc_package}-real-dev, pkg-config")
include(CPack)
