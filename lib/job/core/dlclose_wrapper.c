/* Tells the table of modules when a library may have been unloaded. The static library lacks this
 * wrapper. */
#include "job/core/modules.h"
#include "job/process/interposing.h"

#include <dlfcn.h>
#include <errno.h>

DEFINE_NEXT(dlclose, NULL)

FORWARDING EXPORT int dlclose(void *library) {
    int result = next_dlclose()(library), saved_errno = errno;
    modules_notice_closing();

    errno = saved_errno;
    return result;
}

/* The wrapper is not in force if libc comes before us. If it is, this call reaches it. */
__attribute__((constructor)) static void try_wrapper(void) {
    int saved_errno = errno;
    __typeof__(&dlclose) programs = (__typeof__(&dlclose))dlsym(RTLD_DEFAULT, "dlclose");
    void *program = dlopen(NULL, RTLD_LAZY);

    if (programs && program)
        programs(program);
    errno = saved_errno;
}
