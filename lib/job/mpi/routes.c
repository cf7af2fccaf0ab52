#include "job/mpi/routes.h"

#include "job/backends/exported.h"
#include "os/loaded.h"

any_function route_ends[ROUTE_COUNT][FUNCTION_COUNT];
any_function route_mpi_ahead[FUNCTION_COUNT];
THREAD_LOCAL struct route_thread route_thread;

static bool may_repeat[FUNCTION_COUNT];
static const char *lost_function;

bool route_may_repeat(enum mpi_function function) { return may_repeat[function]; }

const char *route_lost_function(void) { return lost_function; }

bool route_is_repeating(enum mpi_function function) {
    if (route_thread.handed != function + 1 || route_thread.detoured == function + 1 ||
        !may_repeat[function])
        return false;

    route_thread.handed = 0;
    return true;
}

/* The place of the first of these objects that defines `name`, or `to`. */
static uint32_t first_definer(const struct dl_phdr_info *objects, uint32_t from, uint32_t to,
                              const char *name) {
    while (from < to && !loaded_symbol(&objects[from], name))
        from++;
    return from;
}

static any_function defined_by(const struct dl_phdr_info *object, const char *name) {
    return (any_function)loaded_symbol(object, name);
}

/* The executable's own wrappers cannot be overtaken. tool_calls.h sees their calls of PMPI_X, but
 * only where that is an import. */
static void find_route_ahead(enum mpi_function function, const struct dl_phdr_info *tool) {
    if (objects_is_executable(tool)) {
        if (!lost_function && loaded_symbol(tool, objects_profiling_name(function).text))
            lost_function = function_names[function];
        return;
    }

    /* If it is known already, the tool's symbol may lead to our detour by now. */
    if (!route_ends[ROUTE_AHEAD][function])
        route_ends[ROUTE_AHEAD][function] = defined_by(tool, function_names[function]);
}

/* `defined` marks the functions that an earlier object defines. */
static int find_routes_into(struct dl_phdr_info *object, size_t size, void *context) {
    bool *defined = context;
    (void)size;
    if (objects_is_this_copy(object))
        return 1;

    bool may_be_tool = objects_may_be_tool(object);
    for (int i = 0; i < FUNCTION_COUNT; i++) {
        if (defined[i] || !loaded_symbol(object, function_names[i]))
            continue;

        defined[i] = true;
        if (may_be_tool)
            find_route_ahead(i, object);
    }

    return 0;
}

void routes_find_ahead_early(void) {
    bool defined[FUNCTION_COUNT] = {0};
    dl_iterate_phdr(find_routes_into, defined);
}

any_function route_binding_entry(enum mpi_function function) {
    bool has_switch = library_next[function] == entry_switches[function];
    return has_switch ? entry_binding_detours[function] : entry_points[function];
}

/* A copy in the executable sees every call already. */
static bool is_behind_other_copy(void) {
    struct dl_phdr_info first;
    return loaded_find_definer("ranktap_version", &first) && !objects_is_this_copy(&first);
}

void routes_find(const struct objects *found) {
    const struct dl_phdr_info *tools = found->tools.items, *mpi = &found->mpi;
    uint32_t count = found->tools.count;
    bool is_second_copy = is_behind_other_copy();

    for (int i = 0; i < FUNCTION_COUNT; i++) {
        const char *name = function_names[i];
        struct profiling_name profiling = objects_profiling_name(i);

        /* If we do not export it, the loader finds everyone else's first. */
        bool is_last = found->mpi_is_ahead || !exported_has(name);
        bool may_overtake = !(is_last && is_second_copy);
        uint32_t ahead = is_last ? count : found->ahead;

        uint32_t before = first_definer(tools, 0, ahead, name);
        if (may_overtake && before < ahead)
            find_route_ahead(i, &tools[before]);
        else if (may_overtake && is_last)
            route_mpi_ahead[i] = defined_by(mpi, name);

        uint32_t after = first_definer(tools, ahead, count, name);
        any_function next = defined_by(after < count ? &tools[after] : mpi, name);
        if (!next)
            next = library_own[i] ? library_own[i] : objects_find_elsewhere(name);
        route_ends[ROUTE_EXPORT][i] = next;

        uint32_t first = first_definer(tools, 0, count, profiling.text);
        any_function from_binding =
            first < count ? defined_by(&tools[first], profiling.text) : library_own[i];
        route_ends[ROUTE_BINDING][i] = from_binding ? from_binding : next;

        bool differ = route_ends[ROUTE_AHEAD][i] || route_ends[ROUTE_BINDING][i] != next;
        library_next[i] = next && differ ? entry_switches[i] : next;
        may_repeat[i] = route_ends[ROUTE_AHEAD][i] != NULL;
    }
}
