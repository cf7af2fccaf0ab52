/* Makes ranktap Kokkos's tool, if it has no other.
 *
 * Kokkos::initialize reads its variables just before it loads a tool. We set our callbacks then, as
 * a program may. A tool that an argument or the program's settings name is loaded afterwards, and
 * replaces them all. */
#include "job/core/job_mode.h"
#include "job/core/runtime.h"
#include "modes/kokkos/job/events.h"
#include "os/loaded.h"
#include "os/program_file.h"

#include <stdlib.h>

#define OLD_VARIABLE "KOKKOS_PROFILE_LIBRARY"
#define NEW_VARIABLE "KOKKOS_TOOLS_LIBS" /* From 3.7 on. */

/* In the namespace Kokkos::Tools::Experimental. */
#define TOOLS "_ZN6Kokkos5Tools12Experimental"
#define GET_CALLBACKS TOOLS "13get_callbacksEv"
#define SET_CALLBACKS TOOLS "13set_callbacksE25Kokkos_Profiling_EventSet"
#define NEW_IN_3_4 TOOLS "29set_declare_metadata_callbackEPFvPKcS3_E"

/* Places in Kokkos_Profiling_EventSet, whose size is fixed. */
enum {
    BEGIN_FOR = 4,
    END_FOR,
    BEGIN_REDUCE,
    END_REDUCE,
    BEGIN_SCAN,
    END_SCAN,
    PUSH_REGION,
    POP_REGION,
    BEGIN_DEEP_COPY = 19,
    END_DEEP_COPY,
    REQUEST_SETTINGS = 27,
    CALLBACKS_IN_USE = 43,
    CALLBACKS = 275,
};

struct callbacks {
    void *items[CALLBACKS];
};

/* What one copy of Kokkos offers. */
struct kokkos {
    struct callbacks (*get_callbacks)(void);
    void (*set_callbacks)(struct callbacks callbacks);
    bool can_decline_fences;
    bool may_have_callbacks; /* The program has the means to set some, or there is no telling. */
};

static const char *left_out; /* Why Kokkos cannot be served. */

static void note_function(const char *name, void *address, void *context) {
    struct kokkos *kokkos = context;
    if (strcmp(name, GET_CALLBACKS) == 0)
        kokkos->get_callbacks = (struct callbacks(*)(void))address;
    if (strcmp(name, SET_CALLBACKS) == 0)
        kokkos->set_callbacks = (void (*)(struct callbacks))address;

    kokkos->can_decline_fences |= strcmp(name, NEW_IN_3_4) == 0;
    kokkos->may_have_callbacks |= strstr(name, "set_") && strstr(name, "_callback");
}

/* Kokkos is usually linked statically, and then exports nothing. */
static struct kokkos examine(const struct dl_phdr_info *object) {
    static const char *const names[] = {GET_CALLBACKS, SET_CALLBACKS, NEW_IN_3_4};
    struct kokkos kokkos = {0};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        void *address = loaded_symbol(object, names[i]);
        if (address)
            note_function(names[i], address, &kokkos);
    }

    struct symbol_search search = {STT_FUNC, TOOLS, note_function, &kokkos};
    if (!kokkos.set_callbacks && !program_file_visit_symbols(object, &search))
        kokkos.may_have_callbacks = true;
    return kokkos;
}

static void set_callbacks_if_free(const struct kokkos *kokkos) {
    struct callbacks callbacks = kokkos->get_callbacks();
    for (int i = 0; i < CALLBACKS_IN_USE; i++) {
        if (callbacks.items[i])
            return;
    }

    void **items = callbacks.items;
    items[BEGIN_FOR] = items[BEGIN_REDUCE] = items[BEGIN_SCAN] = (void *)kokkos_begin_kernel;
    items[END_FOR] = items[END_REDUCE] = items[END_SCAN] = (void *)kokkos_end_kernel;
    items[PUSH_REGION] = (void *)kokkos_push_region;
    items[POP_REGION] = (void *)kokkos_pop_region;
    items[BEGIN_DEEP_COPY] = (void *)kokkos_begin_deep_copy;
    items[END_DEEP_COPY] = (void *)kokkos_end_deep_copy;
    items[REQUEST_SETTINGS] = (void *)kokkos_request_settings;
    kokkos->set_callbacks(callbacks);
}

/* For a Kokkos whose functions cannot be found. Loading a tool would wipe out any callbacks. */
static const char *offer_library(const struct kokkos *kokkos, bool is_new_variable,
                                 enum phase_request request) {
    const char *reason = "Kokkos's symbols are missing; name libranktap.so.0 in " OLD_VARIABLE;
    if (is_new_variable)
        reason = "Kokkos's symbols are missing, so ranktap cannot tell whether it has a tool; if "
                 "not, add profile.kokkos";

    bool offers = is_new_variable && (!kokkos->may_have_callbacks || request == PHASES_BY_OPTION);
    SHARED_STORE(left_out, offers ? NULL : reason);
    return offers ? phases_library_path() : NULL;
}

/* If Kokkos is a library of its own, this is a program that reads the variable for itself. */
static bool may_hold_kokkos(const struct dl_phdr_info *object) {
    struct dl_phdr_info library;
    return loaded_imports(object, "dlopen") && !loaded_find_definer(SET_CALLBACKS, &library);
}

static const char *attach(const struct dl_phdr_info *object, bool is_new_variable,
                          enum phase_request request) {
    struct kokkos kokkos = examine(object);
    if (!kokkos.get_callbacks || !kokkos.set_callbacks)
        return may_hold_kokkos(object) ? offer_library(&kokkos, is_new_variable, request) : NULL;

    if (kokkos.can_decline_fences)
        set_callbacks_if_free(&kokkos);
    else
        SHARED_STORE(left_out, "Kokkos before 3.4 would fence at every kernel");
    return NULL;
}

/* A later look is the program's own. Callbacks that were set then could not decline the fences. */
static bool is_first_look(const struct dl_phdr_info *object, bool is_new_variable) {
    static const void *latest[2];
    const void *identity = object->dlpi_phdr;
    return __atomic_exchange_n(&latest[is_new_variable], identity, __ATOMIC_RELAXED) != identity;
}

static const char *kokkos_missing_variable(const char *name) {
    struct dl_phdr_info object;
    struct guard guard;
    if (*name != 'K' || busy_now())
        return NULL;

    /* The name is a constant of whichever program or library has Kokkos in it. */
    bool is_new_variable = strcmp(name, NEW_VARIABLE) == 0;
    if ((!is_new_variable && strcmp(name, OLD_VARIABLE) != 0) || runtime.forked ||
        !loaded_find_holder(name, &object) || !is_first_look(&object, is_new_variable))
        return NULL;

    guard_enter(&guard);
    enum phase_request request = phases_request(&kokkos_source);
    bool is_free = !getenv(OLD_VARIABLE) && !getenv(NEW_VARIABLE);
    const char *value = is_free && request != PHASES_NOT_REQUESTED
                            ? attach(&object, is_new_variable, request)
                            : NULL;
    guard_leave(&guard);
    return value;
}

/* Kokkos may start before the channel opens, or after. */
static void note_left_out(void *channel) {
    const char *reason = SHARED_LOAD(left_out);
    if (reason)
        warn_of_unserved(channel, kokkos_source.option, reason);
}

static bool kokkos_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                        void **state) {
    if (!phases_open(&kokkos_source, channel))
        return false;

    *state = channel;
    host->before_flush(channel, note_left_out);
    return true;
}

static const struct ranktap_mode kokkos_mode = {
    .abi = RANKTAP_MODE_ABI, .name = "kokkos", .open = kokkos_open};

const struct job_mode kokkos_job = {
    .order = 90, .mode = &kokkos_mode, .missing_variable = kokkos_missing_variable};
