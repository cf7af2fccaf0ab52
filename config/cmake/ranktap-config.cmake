# find_package(ranktap) gives the target ranktap::ranktap. Needs CMake 3.13.

get_filename_component(ranktap_PREFIX "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(ranktap_PREFIX "${ranktap_PREFIX}/../../@LIB_TO_PREFIX@" ABSOLUTE)
set(ranktap_INCLUDE_DIR "${ranktap_PREFIX}/include/ranktap")

# The link option puts ranktap ahead of MPI, in whatever order the project lists its libraries.
function(ranktap_import_as target library includes)
  if(TARGET ${target})
    return()
  endif()
  get_filename_component(folder "${library}" DIRECTORY)
  add_library(${target} SHARED IMPORTED)
  set_target_properties(${target} PROPERTIES
    IMPORTED_LOCATION "${library}"
    IMPORTED_SONAME libranktap.so.0
    INTERFACE_INCLUDE_DIRECTORIES "${includes}"
    INTERFACE_LINK_DIRECTORIES "${folder}"
    INTERFACE_LINK_OPTIONS "LINKER:${library}")
endfunction()

ranktap_import_as(ranktap::ranktap "${ranktap_PREFIX}/@LIB@/libranktap.so"
  "${ranktap_INCLUDE_DIR};${ranktap_INCLUDE_DIR}/caliper/fortran;${ranktap_PREFIX}/include")
