#include "job/mpi/roll_call.h"

#include "job/core/runtime.h"
#include "job/mpi/launcher_store.h"
#include "job/mpi/library.h"
#include "job/mpi/roll_call_files.h"

#include <stdlib.h>
#include <string.h>

enum { ROLES_TAG = 29304, FILES_PATIENCE_MS = 2000 };

static enum { NOT_ANNOUNCED, IN_STORE, IN_FILES } announced;
static enum role own_role;
static uint8_t *roles; /* Allocated before announcing, after which a rank may not drop out. */
static uint32_t launcher_size;

void roll_call_announce(enum role role, const char *folder) {
    uint32_t rank;
    if (!runtime_launcher_rank(&rank, &launcher_size))
        launcher_size = 1; /* All ranks must decide alike below. */
    own_role = role;

    if (launcher_store_is_offered()) {
        roles = launcher_size > 1 ? calloc(launcher_size, sizeof *roles) : NULL;
        if (roles && launcher_store_announce(rank))
            announced = IN_STORE;
    }

    /* A program that may never profile leaves no file. */
    if (!announced && role == ROLE_CONFIG && (launcher_size > 1 || !launcher_store_is_offered()) &&
        roll_call_files_announce(folder, "start"))
        announced = IN_FILES;
}

/* The lowest rank from `first` to before `end` that has announced itself, else `end`. */
static uint32_t lowest_present(uint32_t first, uint32_t end) {
    while (first < end && !launcher_store_has(first))
        first++;
    return first;
}

static uint32_t at_most(uint32_t value, uint32_t limit) { return value < limit ? value : limit; }

static void send_roles(uint32_t first, uint32_t end, uint32_t to) {
    PMPI(Send)(roles + first, (int)(end - first), MPI_BYTE, (int)to, ROLES_TAG, MPI_COMM_WORLD);
}

static void receive_roles(uint32_t first, uint32_t end, uint32_t from) {
    (void)PMPI(Recv)(roles + first, (int)(end - first), MPI_BYTE, (int)from, ROLES_TAG,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Asking the store about every rank would be quadratic. So blocks of ranks join in pairs, each led
 * by its lowest rank that is present, and the whole list comes back the same way. Where all are
 * present, a rank asks about one other for each level. */
static void share_roles(uint32_t rank, uint32_t size) {
    uint32_t followers[32], follower_count = 0, leader = rank;
    roles[rank] = (uint8_t)own_role;

    for (uint32_t width = 1; width < size && leader == rank; width *= 2) {
        uint32_t own = rank / width * width, other = own ^ width;
        uint32_t other_end = at_most(other + width, size);
        uint32_t partner = lowest_present(other, other_end);
        if (partner >= other_end)
            continue;

        if (partner < rank) {
            leader = partner;
            send_roles(own, at_most(own + width, size), leader);
        } else {
            followers[follower_count++] = partner;
            receive_roles(other, other_end, partner);
        }
    }

    if (leader != rank)
        receive_roles(0, size, leader);
    while (follower_count)
        send_roles(0, size, followers[--follower_count]);
}

uint8_t *roll_call_finish(uint32_t rank, uint32_t size) {
    bool known = false;

    if (announced == IN_STORE) {
        known = size == launcher_size && launcher_store_is_published(rank);
        if (known)
            share_roles(rank, size);
    } else if (announced == IN_FILES) {
        free(roles);
        roles = malloc(size);
        known = roll_call_files_all_present(rank, size, FILES_PATIENCE_MS) && roles;
        if (known)
            memset(roles, ROLE_CONFIG, size);
    }

    if (known)
        return roles;

    free(roles);
    return NULL;
}

bool roll_call_late(uint32_t rank, uint32_t size, const char *folder, unsigned patience_ms) {
    if (announced == IN_FILES)
        return false;

    announced = IN_FILES;
    return roll_call_files_announce(folder, "flush") &&
           roll_call_files_all_present(rank, size, patience_ms);
}
