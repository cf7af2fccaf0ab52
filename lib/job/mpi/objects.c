#include "job/mpi/objects.h"

#include "base/text.h"
#include "os/loaded.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* How many objects there were when we were loaded. Until our constructor has run, all count. */
static uint32_t early_count = UINT32_MAX;

struct profiling_name objects_profiling_name(enum mpi_function function) {
    struct profiling_name name = {"P"};
    strncat(name.text, function_names[function], sizeof name.text - 2);
    return name;
}

bool objects_is_executable(const struct dl_phdr_info *object) { return !*object->dlpi_name; }

bool objects_is_this_copy(const struct dl_phdr_info *object) {
    return loaded_segment(object, PT_LOAD, entry_points) != NULL;
}

bool objects_is_ranktap(const struct dl_phdr_info *object) {
    return objects_is_this_copy(object) || loaded_symbol(object, "ranktap_version");
}

/* A tool may define every function of the standard, but none of these: it needs MPI's own. */
static bool is_known_mpi(const struct dl_phdr_info *object) {
    return loaded_symbol(object, "PMPI_Init") &&
           (loaded_symbol(object, "MPI_F_STATUS_IGNORE") || loaded_symbol(object, "MPIR_Dup_fn") ||
            strstr(basename(object->dlpi_name), "libmpi_abi"));
}

static bool leads_to_mpi(const struct dl_phdr_info *object, const char *name, void **slot,
                         const void *context) {
    (void)object, (void)slot, (void)context;
    return has_prefix_any_case(name, "PMPI_") || strcmp(name, "dlsym") == 0 ||
           strcmp(name, "dlvsym") == 0;
}

/* A tool needs a way to reach MPI, which a serial stand-in for MPI has not. */
static bool can_pass_calls_on(const struct dl_phdr_info *object) {
    return loaded_visit_imports(object, leads_to_mpi, NULL);
}

bool objects_may_be_tool(const struct dl_phdr_info *object) {
    return !objects_is_ranktap(object) && !is_known_mpi(object) && can_pass_calls_on(object);
}

static bool defines_a_function(const struct dl_phdr_info *object) {
    for (int i = 0; i < FUNCTION_COUNT; i++) {
        if (loaded_symbol(object, function_names[i]) ||
            loaded_symbol(object, objects_profiling_name(i).text))
            return true;
    }
    return false;
}

/* From the least to the most likely to be MPI. */
enum resemblance { NOT_MPI, PERHAPS_A_TOOL, STAND_IN, KNOWN_MPI };

static enum resemblance resemblance_of(const struct dl_phdr_info *object) {
    if ((!loaded_symbol(object, "MPI_Init") && !loaded_symbol(object, "PMPI_Init")) ||
        objects_is_ranktap(object))
        return NOT_MPI;

    if (is_known_mpi(object))
        return KNOWN_MPI;
    return can_pass_calls_on(object) ? PERHAPS_A_TOOL : STAND_IN;
}

/* Without the fields that are valid only while dl_iterate_phdr runs. */
static struct dl_phdr_info copy_of(const struct dl_phdr_info *object) {
    return (struct dl_phdr_info){.dlpi_addr = object->dlpi_addr,
                                 .dlpi_name = object->dlpi_name,
                                 .dlpi_phdr = object->dlpi_phdr,
                                 .dlpi_phnum = object->dlpi_phnum};
}

struct search {
    struct objects *found;
    enum resemblance resemblance;
    uint32_t visited, mpi_place;
    uint32_t early_tools; /* How many of the tools were there when we were loaded. */
    bool is_past_us;
};

static int choose_mpi(struct dl_phdr_info *object, size_t size, void *context) {
    struct search *search = context;
    enum resemblance resemblance = resemblance_of(object);
    (void)size;

    /* Tools come before their MPI, so of those that may be either, the last is taken. */
    if (resemblance > search->resemblance ||
        (resemblance == PERHAPS_A_TOOL && resemblance == search->resemblance)) {
        search->found->mpi = copy_of(object);
        search->resemblance = resemblance;
        search->mpi_place = search->visited;
    }

    search->visited++;
    return resemblance == KNOWN_MPI;
}

static int list_tool(struct dl_phdr_info *object, size_t size, void *context) {
    struct search *search = context;
    struct objects *found = search->found;
    bool is_early = search->visited++ < SHARED_LOAD(early_count);
    (void)size;

    if (object->dlpi_phdr == found->mpi.dlpi_phdr)
        return 1;
    if (objects_is_this_copy(object)) {
        search->is_past_us = true;
        found->ahead = found->tools.count;
    }

    /* The program's calls would reach an early object behind us, whatever it is. Another may have
     * been opened with RTLD_LOCAL, for a purpose of its own. */
    bool gets_our_calls = is_early && search->is_past_us;
    if (objects_is_ranktap(object) || !(gets_our_calls || can_pass_calls_on(object)) ||
        !defines_a_function(object))
        return 0;

    struct dl_phdr_info *tool = ARRAY_ADD(found->tools);
    if (tool)
        *tool = copy_of(object);
    if (is_early)
        search->early_tools = found->tools.count;
    return 0;
}

/* We keep addresses inside it. This also waits until it is wholly loaded. */
static bool keep_loaded(const struct dl_phdr_info *object) {
    if (objects_is_executable(object) || dlopen(object->dlpi_name, RTLD_LAZY | RTLD_NOLOAD))
        return true;

    dlerror(); /* Our failure is not the program's. */
    return false;
}

bool objects_find_mpi(struct objects *found, bool needed) {
    struct search search = {.found = found};
    *found = (struct objects){0};

    dl_iterate_phdr(choose_mpi, &search);
    if (search.resemblance < (needed ? PERHAPS_A_TOOL : STAND_IN))
        return false;
    return search.mpi_place < SHARED_LOAD(early_count) || keep_loaded(&found->mpi);
}

bool objects_find(struct objects *found, bool needed) {
    struct search search = {.found = found};
    if (!objects_find_mpi(found, needed))
        return false;

    dl_iterate_phdr(list_tool, &search);
    found->mpi_is_ahead = !search.is_past_us;
    if (found->mpi_is_ahead)
        found->ahead = found->tools.count;

    for (uint32_t i = search.early_tools; i < found->tools.count; i++)
        keep_loaded(&found->tools.items[i]);
    return true;
}

struct definition {
    const char *name;
    void *address;
};

static int look_outside_ranktap(struct dl_phdr_info *object, size_t size, void *context) {
    struct definition *definition = context;
    (void)size;

    void *address = loaded_symbol(object, definition->name);
    if (!address || objects_is_ranktap(object))
        return 0;

    definition->address = address;
    return 1;
}

any_function objects_find_elsewhere(const char *name) {
    struct definition definition = {name, NULL};
    dl_iterate_phdr(look_outside_ranktap, &definition);
    return (any_function)definition.address;
}

static int look_in_first(struct dl_phdr_info *object, size_t size, void *context) {
    struct definition *definition = context;
    (void)size;
    definition->address = loaded_symbol(object, definition->name);
    return 1;
}

void *objects_find_variable(const struct dl_phdr_info *mpi, const char *name) {
    struct definition copy = {name, NULL};
    void *original = loaded_symbol(mpi, name);
    dl_iterate_phdr(look_in_first, &copy);
    return original && copy.address ? copy.address : original;
}

static int count_object(struct dl_phdr_info *object, size_t size, void *count) {
    (void)object, (void)size;
    ++*(uint32_t *)count;
    return 0;
}

/* This thread has the loader's lock already. MPI could be unloaded if dlopen has brought us in. */
__attribute__((constructor)) static void note_early_objects(void) {
    int saved_errno = errno;
    struct objects found = {0};
    struct search search = {.found = &found};

    dl_iterate_phdr(choose_mpi, &search);
    if (search.resemblance >= STAND_IN)
        keep_loaded(&found.mpi);

    uint32_t count = 0;
    dl_iterate_phdr(count_object, &count);
    SHARED_STORE(early_count, count);
    errno = saved_errno;
}
