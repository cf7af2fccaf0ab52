#include "job/mpi/refusals.h"

#include "job/mpi/objects.h"

bool refusals_are_hidden;
THREAD_LOCAL struct refusal refusal_of_thread;

/* MPICH passes one more argument than the standard names. */
typedef void error_handler(void *handle, int *code, void *more);

/* A handler is given nothing of its own, so each of the program's needs a function here. */
#define EACH_SLOT(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
#define NAME_RELAY(slot) (any_function) relay_##slot,
#define DEFINE_RELAY(slot)                                          \
    static void relay_##slot(void *handle, int *code, void *more) { \
        relay(slot, handle, code, more);                            \
    }

static any_function handlers[8];

/* The note is made last, since the handler's own calls may be refused too. */
static void relay(int slot, void *handle, int *code, void *more) {
    ((error_handler *)ACQUIRE(handlers[slot]))(handle, code, more);

    const struct journal_node *node = thread_locals.thread->tree.current;
    if (node)
        refusal_of_thread = (struct refusal){node, node->calls};
}

EACH_SLOT(DEFINE_RELAY)

any_function refusals_watch(any_function handler) {
    static const any_function relays[COUNT_OF(handlers)] = {EACH_SLOT(NAME_RELAY)};
    bool is_mpich_5 = objects_find_elsewhere("PMPI_Abi_get_version") &&
                      !objects_find_elsewhere("ompi_mpi_comm_world");

    for (size_t i = 0; handler && is_mpich_5 && i < COUNT_OF(handlers); i++) {
        any_function earlier = __sync_val_compare_and_swap(&handlers[i], NULL, handler);
        if (!earlier || earlier == handler)
            return relays[i];
    }
    return handler;
}
