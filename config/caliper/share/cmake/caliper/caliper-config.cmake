# Answers find_package(caliper) with ranktap.

get_filename_component(caliper_PREFIX "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(caliper_PREFIX "${caliper_PREFIX}/../../.." ABSOLUTE)
set(caliper_INCLUDE_DIR "${caliper_PREFIX}/include")

include("${caliper_PREFIX}/../../cmake/ranktap/ranktap-config.cmake")
ranktap_import_as(caliper "${caliper_PREFIX}/lib/libcaliper.so"
  "${caliper_INCLUDE_DIR};${caliper_INCLUDE_DIR}/caliper/fortran")

# Caliper once kept its MPI support in a second library, which some projects still name.
if(NOT TARGET caliper-mpi)
  add_library(caliper-mpi INTERFACE IMPORTED)
  set_target_properties(caliper-mpi PROPERTIES INTERFACE_LINK_LIBRARIES caliper)
endif()

if(NOT caliper_FIND_QUIETLY)
  message(STATUS "caliper is served by ranktap @VERSION@ in ${caliper_PREFIX}")
endif()
