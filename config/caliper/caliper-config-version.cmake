include("${CMAKE_CURRENT_LIST_DIR}/share/cmake/caliper/caliper-config-version.cmake")
