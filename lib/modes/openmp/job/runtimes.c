#include "modes/openmp/job/runtimes.h"

#include "base/text.h"
#include "os/loaded.h"

#include <dlfcn.h>

/* Every runtime has it, and no tool needs to wrap it. */
#define RUNTIME_MARK "omp_get_thread_num"

#define NAME(name, ...) "GOMP_" #name,
#define OMP_NAME(name, ...) "omp_" #name,
const char *const gomp_names[GOMP_CALLS] = {OMP_WAITS(OMP_NAME, ) GOMP_FUNCTIONS(NAME)
                                                FORK_FUNCTION};

bool is_openmp_runtime(const struct dl_phdr_info *object) {
    return loaded_symbol(object, RUNTIME_MARK) && loaded_symbol(object, "GOMP_barrier");
}

static bool find_runtime_at(const void *address, struct dl_phdr_info *runtime) {
    return address && loaded_find_holder(address, runtime) && is_openmp_runtime(runtime);
}

struct census {
    uint32_t count;
    struct dl_phdr_info *first;
};

static int count_runtime(struct dl_phdr_info *object, size_t size, void *context) {
    struct census *census = context;
    (void)size;
    if (is_openmp_runtime(object) && census->count++ == 0)
        *census->first = (struct dl_phdr_info){.dlpi_addr = object->dlpi_addr,
                                               .dlpi_name = object->dlpi_name,
                                               .dlpi_phdr = object->dlpi_phdr,
                                               .dlpi_phnum = object->dlpi_phnum};
    return 0;
}

static bool is_bound_to_runtime(const struct dl_phdr_info *object, const char *name, void **slot,
                                const void *runtime) {
    (void)object;
    return (has_prefix(name, "omp_") || has_prefix(name, "GOMP_") || has_prefix(name, "__kmpc_")) &&
           find_runtime_at(SHARED_LOAD(*slot), (struct dl_phdr_info *)runtime);
}

/* The loader looks among the global objects first, and then among the object's dependencies. */
static void *ask_loader(const struct dl_phdr_info *user) {
    void *mark = dlsym(RTLD_DEFAULT, RUNTIME_MARK);
    void *handle = mark ? NULL : dlopen(user->dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
    if (handle) {
        mark = dlsym(handle, RUNTIME_MARK);
        dlclose(handle);
    }

    if (!mark)
        dlerror(); /* Our failed look-up is not the program's. */
    return mark;
}

bool runtime_find(const struct dl_phdr_info *user, struct dl_phdr_info *runtime) {
    struct census census = {0, runtime};
    dl_iterate_phdr(count_runtime, &census);
    if (census.count < 2 || !user)
        return census.count > 0;

    /* Imports that are bound count first: a global runtime may have come since. */
    struct dl_phdr_info chosen = {0};
    if (loaded_visit_imports(user, is_bound_to_runtime, &chosen) ||
        find_runtime_at(ask_loader(user), &chosen))
        *runtime = chosen;
    return true;
}

struct tool_search {
    const char *name;
    bool is_past_us;
    void *found;
};

/* A tool comes before every runtime. We export the starters, so a tool that comes before us has had
 * its turn at those. */
static int find_tool(struct dl_phdr_info *object, size_t size, void *context) {
    struct tool_search *search = context;
    (void)size;
    if (is_openmp_runtime(object))
        return 1;

    if (loaded_segment(object, PT_LOAD, gomp_names))
        search->is_past_us = true;
    else if (search->is_past_us)
        search->found = loaded_symbol(object, search->name);
    return search->found != NULL;
}

void *runtime_function(const struct dl_phdr_info *runtime, enum gomp_call call) {
    bool is_exported = call >= CALL_parallel && call <= CALL_parallel_reductions;
    struct tool_search search = {.name = gomp_names[call], .is_past_us = !is_exported};

    dl_iterate_phdr(find_tool, &search);
    return search.found ? search.found : loaded_symbol(runtime, search.name);
}

static int copy_counts(struct dl_phdr_info *object, size_t size, void *counts) {
    (void)size;
    *(struct loader_counts *)counts = (struct loader_counts){object->dlpi_adds, object->dlpi_subs};
    return 1;
}

struct loader_counts loader_counts_read(void) {
    struct loader_counts counts = {0};
    dl_iterate_phdr(copy_counts, &counts);
    return counts;
}
