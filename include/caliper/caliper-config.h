/* For programs that test Caliper's version: the release whose interface and files ours follow. */
#ifndef RANKTAP_CALIPER_CONFIG_H
#define RANKTAP_CALIPER_CONFIG_H

#define CALIPER_MAJOR_VERSION 2
#define CALIPER_MINOR_VERSION 14
#define CALIPER_PATCH_VERSION 0
#define CALIPER_VERSION "2.14.0"
#define CALIPER_HAVE_MPI

/* ranktap takes Adiak's values from any program that has it. Some builds search this file for the
 * plain definition and then insist on Adiak, so the definition is indented. */
/* clang-format off */
#ifdef __has_include
#  if __has_include(<adiak.h>)
#    define CALIPER_HAVE_ADIAK
#  endif
#endif
/* clang-format on */

#endif
