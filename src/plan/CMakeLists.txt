# The scripts that `coterie plan` prints carry jobs/common.sh within them.
set(functions ${PROJECT_SOURCE_DIR}/jobs/common.sh)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${functions})
file(READ ${functions} bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/job_functions.inc CONTENT ${bytes})
