/* From 3.20 on, PETSc calls each of a few handlers at every event.
 *
 * We write our functions into the last place, with no PetscLogHandler object. Making one would be
 * collective, and the program could see it. The place still counts as free, so PETSc takes it back
 * if it needs it. These layouts are compiled into every program by PETSc's macros. */
#include "modes/petsc/job/log.h"
#include "os/loaded.h"

typedef int event_handler(void *handler, int event, void *, void *, void *, void *);

struct handler_place {
    void *handler;
    event_handler *begin, *end;
    void *others[3];
};

struct log_state {
    void *registry, *active, *stage_stack;
    int current_stage;
};

enum { HANDLER_PLACES = 4 };

static struct {
    struct handler_place *place;
    struct log_state **state;
    int (*count_events)(struct log_state *state, void *count);
    int (*name_event)(int event, const char **name);
    int (*name_stage)(int stage, const char **name);
} petsc;

static int begin(void *handler, int event, void *first, void *second, void *third, void *fourth) {
    (void)handler, (void)first, (void)second, (void)third, (void)fourth;
    petsc_begin_event(event);
    return 0;
}

static int end(void *handler, int event, void *first, void *second, void *third, void *fourth) {
    (void)handler, (void)first, (void)second, (void)third, (void)fourth;
    petsc_end_event(event);
    return 0;
}

static bool find(const struct dl_phdr_info *library) {
    const ElfW(Sym) *symbol = loaded_symbol_entry(library, "PetscLogHandlers");
    if (!symbol || symbol->st_size != HANDLER_PLACES * sizeof *petsc.place)
        return false;

    struct handler_place *places = petsc_variable(library, "PetscLogHandlers");
    petsc.place = &places[HANDLER_PLACES - 1];
    petsc.state = petsc_variable(library, "petsc_log_state");
    petsc.count_events = loaded_symbol(library, "PetscLogStateGetNumEvents");
    petsc.name_event = loaded_symbol(library, "PetscLogEventGetName");
    petsc.name_stage = loaded_symbol(library, "PetscLogStageGetName");
    return petsc.state && petsc.count_events && petsc.name_event && petsc.name_stage;
}

static bool listen_for_events(void) {
    if (petsc.place->handler || petsc.place->begin)
        return false;

    petsc.place->begin = begin;
    petsc.place->end = end;
    return true;
}

static int current_stage(void) { return *petsc.state ? (*petsc.state)->current_stage : 0; }

/* PETSc would raise an error for an unknown number. */
static const char *event_name(int event) {
    _Alignas(uint64_t) uint32_t count[2] = {0, 0}; /* A PetscInt has 32 or 64 bits. */
    const char *name = NULL;
    if (*petsc.state)
        petsc.count_events(*petsc.state, count);

    if ((uint32_t)event < (count[0] | count[1]))
        petsc.name_event(event, &name);
    return name;
}

/* Only for a stage that PETSc has just accepted. */
static const char *stage_name(int stage) {
    const char *name = NULL;
    petsc.name_stage(stage, &name);
    return name;
}

const struct petsc_log petsc_log_handlers = {find, listen_for_events, current_stage, event_name,
                                             stage_name};
