/* Linked into the program by libranktap.so, which is a linker script. A Fortran program names no
 * symbol of ours, so without this --as-needed would drop the library without a word. */
#include <caliper/cali.h>

__attribute__((used)) static const char *(*const keep_ranktap)(void) = ranktap_version;
