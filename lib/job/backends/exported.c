#include "job/backends/exported.h"

#include "job/backends/backends.h"
#include "job/process/guard.h"

#include <stdlib.h>
#include <string.h>

#ifdef RANKTAP_STATIC

bool exported_has(const char *name) {
    (void)name;
    return true;
}

void exported_set_target(const char *name, any_function target) { (void)name, (void)target; }

#else

static int compare_names(const void *name, const void *entry) {
    return strcmp(name, *(const char *const *)entry);
}

static const char *const *find(const char *name) {
    return bsearch(name, exported_names, exported_count, sizeof *exported_names, compare_names);
}

bool exported_has(const char *name) { return find(name) != NULL; }

void exported_set_target(const char *name, any_function target) {
    const char *const *entry = find(name);
    if (entry)
        PUBLISH(exported_targets[entry - exported_names], target);
}

any_function exported_choose_target(size_t number) {
    const char *name = exported_names[number];
    struct guard guard;

    /* A program that only asks whether MPI is running must not have it loaded. */
    bool only_asks = strcmp(name, "MPI_Finalized") == 0;
    guard_enter(&guard);
    backends_choose(!only_asks);
    const struct backend *backend = backends_current();
    guard_leave(&guard);

    return backend->target_named(name);
}

#endif
