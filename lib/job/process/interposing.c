#include "job/process/interposing.h"

#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>

void *interposing_find(void **found, const char *name) {
    static char none;
    void *next = SHARED_LOAD(*found);

    if (!next) {
        int saved_errno = errno;
        next = dlsym(RTLD_NEXT, name);
        if (!next) {
            dlerror(); /* Our failed look-up is not the program's. */
            next = &none;
        }
        SHARED_STORE(*found, next);
        errno = saved_errno;
    }

    return next == &none ? NULL : next;
}
