/* Frameworks look for their tool in the environment. Hearing them look lets a mode step in at that
 * moment, and only if the user has chosen no tool. A variable that we set instead would reach the
 * program's children, and clash with a choice that is made later. */
#include "job/core/job_mode.h"
#include "job/process/interposing.h"

#include <stdlib.h>
#include <string.h>

/* NOLINTNEXTLINE(readability-redundant-declaration): weak, so that its address is really tested. */
extern char **environ __attribute__((weak));

static char *(*next_getenv)(const char *name);

/* Not at first use, because dlsym may call a malloc that is just reading its own settings. */
__attribute__((constructor)) static void find_next_getenv(void) {
    static void *found;
    SHARED_STORE(next_getenv, (char *(*)(const char *))interposing_find(&found, "getenv"));
}

static char *search_environment(const char *name) {
    size_t length = strlen(name);
    for (char **entry = environ; length && *entry; entry++) {
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    }
    return NULL;
}

INTERPOSED char *getenv(const char *name) {
    char *(*next)(const char *) = SHARED_LOAD(next_getenv);

    /* An indirect function's resolver may call this before the loader has relocated this library,
     * or given libc the environment. */
    if (!next && (!&environ || !environ))
        return NULL;

    char *value = next ? next(name) : search_environment(name);
    return value ? value : (char *)job_modes_missing_variable(name);
}
