/* Tells the table of modules when a library may have been unloaded. The static library lacks this
 * wrapper. */
#include "job/core/modules.h"
#include "job/process/interposing.h"

#include <dlfcn.h>
#include <errno.h>

DEFINE_NEXT(dlclose, FIRST_DEFINITION(dlclose))

const bool dlclose_wrapper_exists = true;

FORWARDING EXPORT int dlclose(void *library) {
    int result = next_dlclose()(library), saved_errno = errno;
    modules_notice_closing();

    errno = saved_errno;
    return result;
}
