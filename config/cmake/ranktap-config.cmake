# find_package(ranktap) gives the target ranktap::ranktap. Needs CMake 3.13.

get_filename_component(ranktap_PREFIX "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(ranktap_PREFIX "${ranktap_PREFIX}/../../@LIB_TO_PREFIX@" ABSOLUTE)
set(ranktap_INCLUDE_DIR "${ranktap_PREFIX}/include/ranktap")

# The link option puts ranktap ahead of MPI, in whatever order the project lists its libraries.
function(ranktap_import_as target)
  if(TARGET ${target})
    return()
  endif()
  add_library(${target} SHARED IMPORTED)
  set_target_properties(${target} PROPERTIES
    IMPORTED_LOCATION "${ranktap_PREFIX}/@LIB@/libranktap.so"
    IMPORTED_SONAME libranktap.so.0
    INTERFACE_INCLUDE_DIRECTORIES
      "${ranktap_INCLUDE_DIR};${ranktap_INCLUDE_DIR}/caliper/fortran;${ranktap_PREFIX}/include"
    INTERFACE_LINK_DIRECTORIES "${ranktap_PREFIX}/@LIB@"
    INTERFACE_LINK_OPTIONS "LINKER:${ranktap_PREFIX}/@LIB@/libranktap.so")
endfunction()

ranktap_import_as(ranktap::ranktap)
