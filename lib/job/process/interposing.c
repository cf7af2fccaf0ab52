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

/* dlsym goes by its return address, so it must not be the last thing that a constructor does. */
void *interposing_find_first(const char *name) {
    int saved_errno = errno;
    void *first = dlsym(RTLD_DEFAULT, name);
    errno = saved_errno;
    return first;
}

/* The linker defines these. */
extern INTERNAL const char forwarding_start[] __asm__("__start_ranktap_forwarding");
extern INTERNAL const char forwarding_end[] __asm__("__stop_ranktap_forwarding");

/* It is in the section itself, so that there always is one. */
FORWARDING bool interposing_forwards_at(uintptr_t address) {
    return address >= (uintptr_t)forwarding_start && address < (uintptr_t)forwarding_end;
}
