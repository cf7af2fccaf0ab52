#include "job/mpi/sizes.h"

#include "job/mpi/warning.h"
#include "job/mpi/watch_pool.h"

static uint64_t ask_size(MPI_Datatype type) {
    MPI_Count size = 0;
    PMPI(Type_size_x)(type, &size);
    return size > 0 ? (uint64_t)size : 0;
}

static bool is_noted(const struct handles *handles, MPI_Datatype type) {
    for (int i = 0; i < NOTED_TYPES; i++) {
        if (SHARED_LOAD(handles->types[i]) == type)
            return true;
    }
    return false;
}

/* The size that was saved for the current call, or NULL if the type is still there. */
static const uint64_t *saved_size(const struct handles *handles, MPI_Datatype type) {
    if (is_noted(handles, type))
        return NULL;

    if (handles->notes_every_type) {
        uint32_t place = map_find(&handles->freed_places, (uintptr_t)type);
        return place == MAP_NONE ? NULL : &handles->freed_bytes.items[place];
    }

    for (int i = 0; i < NOTED_TYPES; i++) {
        if (handles->freed_types[i].type == type)
            return &handles->freed_types[i].bytes;
    }
    return NULL;
}

uint64_t sizes_look_up(MPI_Count count, MPI_Datatype type) {
    if (count <= 0 || type == MPI_DATATYPE_NULL)
        return 0;

    struct handles *handles = handles_current();
    handles_lock(handles);
    const uint64_t *saved = saved_size(handles, type);
    uint64_t bytes = saved ? *saved : ask_size(type);
    if (!saved) {
        struct type_size *slot = handles_size_slot(handles, type);
        slot->bytes = bytes;
        SHARED_STORE(slot->type, type);
    }
    handles_unlock(handles);

    return (uint64_t)count * bytes;
}

/* Only the first type freed under a handle is the call's. A later one has reused the handle. */
static void save_among_all(struct handles *handles, MPI_Datatype type) {
    if (map_find(&handles->freed_places, (uintptr_t)type) != MAP_NONE)
        return;

    uint64_t *bytes = ARRAY_ADD(handles->freed_bytes);
    if (bytes && map_add(&handles->freed_places, (uintptr_t)type, handles->freed_bytes.count - 1))
        *bytes = ask_size(type);
    else
        call_warn("memory ran out, so some bytes may be wrong");
}

static void save_noted(struct handles *handles, MPI_Datatype type) {
    for (int i = 0; i < NOTED_TYPES; i++) {
        if (handles->freed_types[i].type == type) /* An earlier type with this handle. */
            handles->freed_types[i].type = NO_TYPE;
    }

    for (int i = 0; i < NOTED_TYPES; i++) {
        if (__sync_bool_compare_and_swap(&handles->types[i], type, NO_TYPE))
            handles->freed_types[i] = (struct type_size){type, ask_size(type)};
    }
}

void sizes_save(struct handles *handles, MPI_Datatype type) {
    if (!is_noted(handles, type) && !SHARED_LOAD(handles->notes_every_type))
        return;

    handles_lock(handles);
    if (is_noted(handles, type))
        save_noted(handles, type);
    if (handles->notes_every_type)
        save_among_all(handles, type);
    handles_unlock(handles);
}

void sizes_forget(MPI_Datatype type) {
    watch_forget_memos();
    for (struct handles *handles = handles_first(); handles; handles = handles->next) {
        struct type_size *slot = handles_size_slot(handles, type);
        if (SHARED_LOAD(slot->type) == type)
            SHARED_STORE(slot->type, NO_TYPE);
    }
}
