/* Before 3.20, PETSc calls a single logger at every event. We take that place, and call the one
 * that had it if that is PETSc's own, such as -log_view's. Another tool's is left alone. */
#include "modes/petsc/job/log.h"
#include "os/loaded.h"

typedef int logger(int event, int unused, void *, void *, void *, void *);

/* The starts of PETSc's structures. The arrays' items vary in size with how it was configured. */
struct event_registry {
    int count, capacity;
    const char *items; /* Each starts as struct event_start. */
};

struct event_start {
    const char *name;
    int class_id;
};

struct stage_log {
    int count, capacity;
    void *stack;
    int current;
    void *const *items; /* Each starts with its name. */
    const struct event_registry *events;
};

static struct {
    struct dl_phdr_info library;
    logger **begin, **end;
    struct stage_log **stages;
    int (*find_event_times)(struct stage_log *stages, int stage, void **times);
    int (*push_current_event)(int event); /* NULL in older releases. */
} petsc;

static logger *own_begin, *own_end; /* PETSc's own logger, or NULL. */
static uint32_t open_events;

static int begin(int event, int unused, void *first, void *second, void *third, void *fourth) {
    int error = own_begin ? own_begin(event, unused, first, second, third, fourth) : 0;
    if (!error) {
        SHARED_STORE(open_events, SHARED_LOAD(open_events) + 1);
        petsc_begin_event(event);
    }
    return error;
}

static int end(int event, int unused, void *first, void *second, void *third, void *fourth) {
    petsc_end_event(event);

    /* While it has a logger, PETSc keeps a stack of events and fails at an end that has no begin.
     * The program would not have failed without us. */
    if (LIKELY(SHARED_LOAD(open_events)))
        SHARED_STORE(open_events, SHARED_LOAD(open_events) - 1);
    else if (!own_end && petsc.push_current_event)
        petsc.push_current_event(event);

    return own_end ? own_end(event, unused, first, second, third, fourth) : 0;
}

static bool find(const struct dl_phdr_info *library) {
    petsc.library = *library;
    petsc.stages = petsc_variable(library, "petsc_stageLog");
    petsc.find_event_times = loaded_symbol(library, "PetscStageLogGetEventPerfLog");
    petsc.push_current_event = loaded_symbol(library, "PetscLogPushCurrentEvent_Internal");
    petsc.end = petsc_variable(library, "PetscLogPLE");
    if (petsc.stages && petsc.find_event_times && petsc.end)
        petsc.begin = petsc_variable(library, "PetscLogPLB");
    return petsc.begin != NULL;
}

static bool is_none_or_petscs(logger *function) {
    return !function || loaded_segment(&petsc.library, PT_LOAD, (const void *)function);
}

/* With a logger, PETSc's macros read the stages, so those must exist. */
static bool listen_for_events(void) {
    if (!*petsc.stages || !is_none_or_petscs(*petsc.begin) || !is_none_or_petscs(*petsc.end))
        return false;

    own_begin = *petsc.begin;
    own_end = *petsc.end;
    *petsc.begin = begin;
    *petsc.end = end;
    return true;
}

bool petsc_log_single_is_only_ours(void) {
    return petsc.begin && *petsc.begin == begin && !own_begin;
}

static int current_stage(void) { return *petsc.stages ? (*petsc.stages)->current : 0; }

/* The second event is one of PETSc's own, so its class shows where it starts. 0 if none fits. */
static size_t event_bytes(const struct event_registry *events) {
    enum { FIRST_CLASS_ID = 1211211, CLASS_IDS = 1000, MOST_BYTES = 32 };
    for (size_t bytes = sizeof(struct event_start); bytes <= MOST_BYTES; bytes += sizeof(void *)) {
        int class_id = ((const struct event_start *)(events->items + bytes))->class_id;
        if (class_id >= FIRST_CLASS_ID && class_id < FIRST_CLASS_ID + CLASS_IDS)
            return bytes;
    }
    return 0;
}

static const char *event_name(int event) {
    const struct event_registry *events = *petsc.stages ? (*petsc.stages)->events : NULL;
    size_t bytes = events && event < events->count && events->count > 1 ? event_bytes(events) : 0;
    return bytes ? ((const struct event_start *)(events->items + (size_t)event * bytes))->name
                 : NULL;
}

/* Each stage points to its events' times. Returns the first word that holds that pointer, or 0. */
static size_t word_of_event_times(struct stage_log *stages, int stage) {
    enum { MOST_WORDS = 512 };
    void *times = NULL;
    petsc.find_event_times(stages, stage, &times);

    for (size_t word = 0; times && word < MOST_WORDS; word++) {
        if (stages->items[word] == times)
            return word;
    }
    return 0;
}

static const char *stage_name(int stage) {
    static size_t words; /* Of each stage. */
    struct stage_log *stages = *petsc.stages;
    if (!stages || stage < 1 || stage >= stages->count)
        return NULL;

    if (!words) {
        size_t first = word_of_event_times(stages, 0), second = word_of_event_times(stages, 1);
        words = first && second > first ? second - first : 0;
    }
    return words ? stages->items[(size_t)stage * words] : NULL;
}

const struct petsc_log petsc_log_single = {find, listen_for_events, current_stage, event_name,
                                           stage_name};
