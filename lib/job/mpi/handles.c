#include "job/mpi/handles.h"

#include "job/mpi/tracked.h"
#include "job/mpi/warning.h"

#include <errno.h>
#include <stdlib.h>

static struct handles *all;

struct handles *handles_first(void) {
    return ACQUIRE(all);
}

static struct handles *create(struct handles *outermost) {
    int saved_errno = errno;
    struct handles *handles = calloc(1, sizeof *handles);
    errno = saved_errno;
    if (!handles) {
        call_warn("memory ran out, so some MPI calls are not counted");
        return NULL;
    }

    pthread_mutex_init(&handles->lock, NULL);
    handles->outermost = outermost ? outermost : handles;

    do
        handles->next = ACQUIRE(all);
    while (!__sync_bool_compare_and_swap(&all, handles->next, handles));
    return handles;
}

bool handles_attach(struct ranktap_thread *thread) {
    if (!thread->handles)
        thread->handles = create(NULL);
    return thread->handles != NULL;
}

/* The frames give the depth. A counter would go wrong when an exception leaves a call. */
struct handles *handles_of_nested_call(const struct ranktap_thread *thread) {
    const struct tree *tree = &thread->tree;
    struct handles *handles = thread->handles->outermost;

    for (const struct journal_node *node = tree->current; handles && node->record.parent;) {
        node = tree_node(tree, node->record.parent);
        if (node->record.type != JOURNAL_MPI_CALL)
            continue;
        if (!handles->inner)
            handles->inner = create(handles->outermost);
        handles = handles->inner;
    }
    return handles;
}

void handles_lock(struct handles *handles) {
    if (tracked_table.shared)
        pthread_mutex_lock(&handles->lock);
}

void handles_unlock(struct handles *handles) {
    if (tracked_table.shared)
        pthread_mutex_unlock(&handles->lock);
}

void handles_note_every_type(struct handles *handles, bool noted) {
    handles_lock(handles);
    SHARED_STORE(handles->notes_every_type, noted);
    if (handles->freed_bytes.count) {
        handles->freed_bytes.count = 0;
        map_free(&handles->freed_places);
    }
    handles_unlock(handles);
}

void handles_drop_notes(struct handles *handles) {
    SHARED_STORE(handles->comm, NO_COMM);
    for (int i = 0; i < NOTED_TYPES; i++)
        SHARED_STORE(handles->types[i], NO_TYPE);

    if (SHARED_LOAD(handles->notes_every_type))
        handles_note_every_type(handles, false);
}
