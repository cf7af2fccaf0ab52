# Lets caliper_DIR name this folder, as CALIPER_DIR does.
include("${CMAKE_CURRENT_LIST_DIR}/share/cmake/caliper/caliper-config.cmake")
