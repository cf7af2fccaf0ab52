/* Events that PAPI counts. Each of its components is one group, since a set cannot mix them. */
#include "modes/papi/plugin/events.h"

#include "modes/papi/plugin/descriptors.h"

#include <dlfcn.h>
#include <fenv.h>
#include <papi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct event_set {
    int handle;
    uint32_t count;
    bool multiplexed;
    perf_descriptors descriptors; /* Those that PAPI opened for it. */
};

static bool forced, initialised;
static _Thread_local unsigned sets_running;

void papi_force(void) { forced = true; }

static unsigned long current_pthread(void) { return (unsigned long)pthread_self(); }

/* Our running set would make the program's own PAPI_start fail, even if that comes much later. */
static bool program_has_papi(void) {
    void *program = dlopen(NULL, RTLD_LAZY);
    bool linked = program && dlsym(program, "PAPI_start");
    if (program)
        dlclose(program);
    return linked || PAPI_is_initialized() != PAPI_NOT_INITED;
}

static bool initialise(struct error *error) {
    if (initialised)
        return true;

    if (!forced && program_has_papi())
        return error_set(error, "the program uses PAPI itself, and a thread can count for only one "
                                "of us. If it counts nothing in this run, add papi.force");

    int status = PAPI_library_init(PAPI_VER_CURRENT);
    if (status != PAPI_VER_CURRENT)
        return error_set(error, "PAPI does not start (%s). Rebuild ranktap against this PAPI",
                         status < 0 ? PAPI_strerror(status) : "it is another version");

    status = PAPI_thread_init(current_pthread);
    initialised = status == PAPI_OK;
    return initialised || error_set(error, "PAPI cannot count threads (%s)", PAPI_strerror(status));
}

static void close_set(struct event_set *set) {
    PAPI_stop(set->handle, NULL);
    PAPI_cleanup_eventset(set->handle);
    PAPI_destroy_eventset(&set->handle);
}

/* Only the kernel's multiplexing: PAPI's own would take the program's profiling timer. */
static bool can_multiplex(uint32_t component) {
    const PAPI_component_info_t *info = PAPI_get_component_info((int)component);
    return info && info->kernel_multiplex;
}

/* Raw events compete for the same counters, and PAPI scales for that only in a multiplexed set. */
static bool needs_multiplexing(const struct event_list *list, uint32_t component) {
    for (uint32_t i = 0; i < list->count; i++) {
        const struct event *event = &list->items[i];
        if (event->source == &raw_source ||
            (event->source == &papi_source && event->group == component && event->is_multiplexed))
            return can_multiplex(component);
    }

    return false;
}

/* Returns PAPI's status. The caller must close the set even after a failure. */
static int open_set(struct event_set *set, const struct event_list *list, const uint8_t *members,
                    uint32_t count) {
    uint32_t component = list->items[members[0]].group;
    *set = (struct event_set){
        .handle = PAPI_NULL, .count = count, .multiplexed = needs_multiplexing(list, component)};

    int status = PAPI_create_eventset(&set->handle);
    if (status == PAPI_OK)
        status = PAPI_assign_eventset_component(set->handle, (int)component);
    if (status == PAPI_OK && set->multiplexed)
        status = PAPI_set_multiplex(set->handle);

    for (uint32_t i = 0; status == PAPI_OK && i < count; i++)
        status = PAPI_add_event(set->handle, (int)list->items[members[i]].code);

    return status == PAPI_OK ? PAPI_start(set->handle) : status;
}

/* Tries the last event with the others of its component. */
static int try_set(const struct event_list *list) {
    const struct event *last = &list->items[list->count - 1];
    uint8_t members[EVENT_LIMIT] = {0};
    uint32_t count = 0;
    for (uint32_t i = 0; i + 1 < list->count; i++) {
        if (list->items[i].source == &papi_source && list->items[i].group == last->group)
            members[count++] = (uint8_t)i;
    }

    members[count] = (uint8_t)(list->count - 1);

    struct event_set set;
    int status = open_set(&set, list, members, count + 1);

    /* The sde component takes any name, and reads -1 for one that nothing registered. */
    long long values[EVENT_LIMIT];
    if (status == PAPI_OK && PAPI_read(set.handle, values) == PAPI_OK && values[count] == -1)
        status = PAPI_ENOEVNT;

    close_set(&set);

    /* PAPI_EISRUN is no fault of the event's, if the set that runs on this thread is our own. */
    return status == PAPI_EISRUN && sets_running ? PAPI_OK : status;
}

static bool explain_failure(const char *name, bool name_is_known, int status, struct error *error) {
    const char *separator = strstr(name, ":::");
    const PAPI_component_info_t *component = PAPI_get_component_info(0);
    for (int i = 0; separator && (component = PAPI_get_component_info(i)); i++) {
        if (strncmp(component->name, name, (size_t)(separator - name)) == 0)
            break;
    }

    bool is_off = component && component->disabled && component->disabled != PAPI_EDELAY_INIT;
    if (!separator && (name_is_known || is_off) && !raw_check_hardware(error))
        return false;

    if (is_off)
        return error_set(error, "PAPI's %s component is off (%s). A newer PAPI may serve it",
                         component->name, component->disabled_reason);

    if (!name_is_known || status == PAPI_ENOEVNT)
        return error_set(error, "PAPI knows no such event on this machine. papi_avail and "
                                "papi_native_avail list the names");

    return error_set(error, "PAPI refuses (%s). Try it with fewer other events",
                     PAPI_strerror(status));
}

static bool papi_admit(struct event_list *list, struct error *error) {
    struct event *event = &list->items[list->count - 1];
    int code = 0;
    if (!initialise(error))
        return false;

    /* After a failed look-up, some versions would add the event with a junk code. */
    int status = PAPI_event_name_to_code(event->name, &code);
    if (status != PAPI_OK)
        return explain_failure(event->name, false, status, error);

    event->code = (uint32_t)code;
    event->group = (uint32_t)PAPI_get_event_component(code);
    status = try_set(list);

    if (status != PAPI_OK && can_multiplex(event->group)) {
        event->is_multiplexed = true;
        status = try_set(list);
    }

    return status == PAPI_OK || explain_failure(event->name, true, status, error);
}

static bool has_its_descriptors(const struct event_set *set) {
    for (uint32_t i = 0; i < set->descriptors.count; i++) {
        if (!perf_descriptor_is_ours(&set->descriptors.items[i]))
            return false;
    }
    return true;
}

/* PAPI cannot end a set without using its descriptors, so if the program has closed any of them the
 * set is left running. */
static void papi_stop(void *running) {
    struct event_set *set = running;
    if (has_its_descriptors(set)) {
        close_set(set);
        if (--sets_running == 0 && !forced)
            PAPI_unregister_thread();
    }

    free(set->descriptors.items);
    free(set);
}

static void *papi_start(const struct event_list *list, const uint8_t *members, uint32_t count) {
    struct event_set *set = malloc(sizeof *set);
    if (!set)
        return NULL;

    sets_running++;
    perf_descriptors before = perf_descriptors_list();
    int status = open_set(set, list, members, count);
    set->descriptors = perf_descriptors_adopt_new(&before);
    free(before.items);
    if (status == PAPI_OK)
        return set;

    papi_stop(set);
    return NULL;
}

static bool papi_read(void *running, uint64_t *counts, bool *scaled) {
    const struct event_set *set = running;
    long long values[EVENT_LIMIT];
    if (!has_its_descriptors(set))
        return false;

    fenv_t program_flags; /* PAPI works out some presets in floating point. */
    feholdexcept(&program_flags);
    int status = PAPI_read(set->handle, values);
    fesetenv(&program_flags);

    if (status != PAPI_OK)
        return false;

    for (uint32_t i = 0; i < set->count; i++)
        counts[i] = values[i] > 0 ? (uint64_t)values[i] : 0;
    *scaled = set->multiplexed;
    return true;
}

const struct source papi_source = {papi_admit, papi_start, papi_read, papi_stop};
