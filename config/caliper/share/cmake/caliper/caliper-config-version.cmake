# The release in caliper-config.h. Whichever one a project asks for, its user has chosen ranktap.
set(PACKAGE_VERSION 2.14.0)
set(PACKAGE_VERSION_COMPATIBLE TRUE)
set(PACKAGE_VERSION_EXACT TRUE)
