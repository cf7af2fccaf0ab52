/* AddressSanitizer's shared runtime stops a program in which another library comes before it, since
 * that one might hide its malloc. A preloaded ranktap hides nothing, so it turns the check off.
 *
 * A program's own definition of this function comes first, and ASAN_OPTIONS is read afterwards. */
#include "base/compiler.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
EXPORT const char *__asan_default_options(void);

/* It is called before the sanitizer has set itself up. */
__attribute__((no_sanitize_address)) const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
