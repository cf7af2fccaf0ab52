# Answers find_package(caliper) with ranktap.

include("${CMAKE_CURRENT_LIST_DIR}/../../cmake/ranktap/ranktap-config.cmake")
ranktap_import_as(caliper)
set(caliper_INCLUDE_DIR "${ranktap_INCLUDE_DIR}")
if(NOT caliper_FIND_QUIETLY)
  message(STATUS "caliper is served by ranktap @VERSION@ in ${ranktap_PREFIX}")
endif()
