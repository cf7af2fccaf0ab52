#include "job/mpi/exchange.h"

#include "base/clock.h"
#include "base/ranges.h"
#include "job/mpi/flush_rounds.h"
#include "job/mpi/merge_tree.h"
#include "job/mpi/roll_call.h"
#include "job/mpi/roll_call_files.h"
#include "job/mpi/ucx_finalize.h"
#include "job/session/lifecycle.h"
#include "job/session/output_name.h"
#include "os/loader_lock.h"

#include <stdlib.h>

enum { CREATE_TAG = 29303, LOADER_PATIENCE_MS = 3000 };

/* All ranks that have announced themselves may flush a ConfigManager. Those with a config from the
 * environment merge that. Usually they are the same, and share a communicator. */
static struct participants flushers, configured, *participants = &configured;

static int create_group(MPI_Group members, MPI_Comm *made) {
#ifdef OPEN_MPI
    /* Open MPI sends ordinary messages with the tag, which the program's MPI_ANY_TAG would match.
     * It never matches a negative one, and Open MPI's own begin at -7. */
    enum { UNMATCHED_TAG = -5 };
    if (library_create_group_unchecked)
        return library_create_group_unchecked(MPI_COMM_WORLD, members, UNMATCHED_TAG, made);
#endif
    return PMPI(Comm_create_group)(MPI_COMM_WORLD, members, CREATE_TAG, made);
}

/* Not MPI_Comm_dup or MPI_Comm_split, which the other ranks would have to call too. */
static struct participants make_participants(MPI_Group members) {
    MPI_Comm comm;
    int rank, size;
    if (create_group(members, &comm) != MPI_SUCCESS)
        return (struct participants){0};

    PMPI(Comm_set_errhandler)(comm, MPI_ERRORS_RETURN);
    PMPI(Comm_rank)(comm, &rank);
    PMPI(Comm_size)(comm, &size);
    return (struct participants){comm, (uint32_t)rank, (uint32_t)size};
}

/* Of the ranks with at least that role; with no `roles`, of all. */
static struct participants make_participants_of(const uint8_t *roles, enum role least) {
    ARRAY(int) absent = {0};
    MPI_Group world, members;

    for (uint32_t rank = 0; roles && rank < runtime.size; rank++) {
        int *slot = roles[rank] < least ? ARRAY_ADD(absent) : NULL;
        if (slot)
            *slot = (int)rank;
    }

    PMPI(Comm_group)(MPI_COMM_WORLD, &world);
    if (absent.count)
        PMPI(Group_excl)(world, (int)absent.count, absent.items, &members);
    struct participants made = make_participants(absent.count ? members : world);

    if (absent.count)
        PMPI(Group_free)(&members);
    PMPI(Group_free)(&world);
    free(absent.items);
    return made;
}

static void make_flushers(const uint8_t *roles) {
    flushers = make_participants_of(roles, ROLE_MANAGER);
    if (!flushers.size)
        return;

    ucx_finalize_prepare(flushers.comm);
    if (roll_call_files_exist()) {
        PMPI(Barrier)(flushers.comm); /* All have read the verdict. */
        roll_call_files_remove();
    }
}

static void divide_by_role(const uint8_t *roles) {
    make_flushers(roles);
    if (roles[runtime.rank] != ROLE_CONFIG)
        return;

    bool are_the_same = !memchr(roles, ROLE_MANAGER, runtime.size);
    configured = are_the_same ? flushers : make_participants_of(roles, ROLE_CONFIG);
}

static const struct ranktap_channel *first_channel(void) {
    return runtime.channels.count ? runtime.channels.items[0] : NULL;
}

void exchange_announce(bool has_config) {
    struct text folder = {0};
    output_name_add_folder(&folder, first_channel());

    pthread_mutex_unlock(&runtime.lock); /* This may load PMIx. */
    roll_call_announce(has_config ? ROLE_CONFIG : ROLE_MANAGER, text_string(&folder));
    pthread_mutex_lock(&runtime.lock);
    text_free(&folder);
}

/* What the leader broadcasts ahead of its config. */
struct greeting {
    uint64_t run_id;
    int config_bytes;
    struct origin origin;
};

static bool adopt_leaders_config(void) {
    static char config[SPEC_LIMIT_BYTES + 2]; /* Room to be too long, as the leader's may be. */
    struct greeting greeting = {
        .run_id = hash_string(clock_wall_ns(), origin_get()->stamp) | 1,
        .config_bytes = (int)strnlen(lifecycle_config(), sizeof config - 1),
        .origin = *origin_get(),
    };
    memcpy(config, lifecycle_config(), (size_t)greeting.config_bytes);

    pthread_mutex_unlock(&runtime.lock);
    bool met =
        PMPI(Bcast)(&greeting, sizeof greeting, MPI_BYTE, 0, configured.comm) == MPI_SUCCESS &&
        PMPI(Bcast)(config, greeting.config_bytes, MPI_BYTE, 0, configured.comm) == MPI_SUCCESS;
    config[greeting.config_bytes] = '\0';

    /* A new config may load plug-ins, and the loader's lock must be taken before ours. */
    bool holds_loader =
        met && strcmp(config, lifecycle_config()) != 0 && loader_lock_take(LOADER_PATIENCE_MS);
    pthread_mutex_lock(&runtime.lock);

    if (met)
        lifecycle_adopt(config, &greeting.origin, greeting.run_id);
    if (holds_loader)
        loader_lock_release();
    return met;
}

/* As in "1,4-7". */
static void list_unconfigured(const uint8_t *roles, struct text *list) {
    enum { LIST_BYTES = 200 };

    for (uint32_t first = 0; first < runtime.size; first++) {
        if (roles[first] == ROLE_CONFIG)
            continue;
        if (list->length > LIST_BYTES) {
            text_add(list, ",...");
            return;
        }

        uint32_t last = first;
        while (last + 1 < runtime.size && roles[last + 1] != ROLE_CONFIG)
            last++;

        ranges_add(list, list->length == 0, first, last);
        first = last;
    }
}

bool exchange_meet(void) {
    pthread_mutex_unlock(&runtime.lock);
    uint8_t *roles = roll_call_finish(runtime.rank, runtime.size);
    if (roles && runtime.size > 1)
        divide_by_role(roles);
    pthread_mutex_lock(&runtime.lock);

    if (roles && configured.size)
        runtime.leader = (uint32_t)((uint8_t *)memchr(roles, ROLE_CONFIG, runtime.size) - roles);
    bool met = roles && configured.size && adopt_leaders_config();

    if (met && !exchange_has_all()) {
        struct text missing = {0};
        list_unconfigured(roles, &missing);
        lifecycle_lacks_ranks(text_string(&missing));
        text_free(&missing);
    } else if (!met && runtime.size > 1) {
        lifecycle_found_no_participants();
    }

    free(roles);
    return met;
}

bool exchange_has_all(void) { return configured.size == runtime.size; }

/* Lower ranks bring greater numbers, so the greatest names the lowest. */
uint32_t exchange_first(bool value) {
    int mine = value ? (int)(runtime.size - runtime.rank) : 0, most = mine;
    PMPI(Allreduce)(&mine, &most, 1, MPI_INT, MPI_MAX, configured.comm);
    return runtime.size - (uint32_t)most;
}

MPI_Comm exchange_comm(void) { return participants->size ? participants->comm : MPI_COMM_SELF; }

void exchange_end_flushes(void) {
    if (!flushers.size)
        return;

    pthread_mutex_unlock(&runtime.lock);
    flush_rounds_end(flushers.comm);
    pthread_mutex_lock(&runtime.lock);
}

void exchange_close(void) {
    roll_call_files_remove();
    if (!flushers.size)
        return;

    pthread_mutex_unlock(&runtime.lock);
    PMPI(Barrier)(flushers.comm);
    ucx_finalize_wait();
    pthread_mutex_lock(&runtime.lock);

    if (configured.size && configured.comm != flushers.comm)
        PMPI(Comm_free)(&configured.comm);
    PMPI(Comm_free)(&flushers.comm);
    flushers.size = configured.size = 0;
}

/* For ranks whose MPI_Init did not know that they would flush. */
static void meet_late(const struct ranktap_channel *channel) {
    struct text folder = {0};
    output_name_add_folder(&folder, channel);
    if (roll_call_late(runtime.rank, runtime.size, text_string(&folder), FLUSH_PATIENCE_MS))
        make_flushers(NULL);
    text_free(&folder);
}

/* A number that tells this channel's flush from others. It ignores digits, since ranks may put
 * their own number or time into the name of one output. */
static int key_of(const struct ranktap_channel *channel) {
    const char *output = spec_value(channel->spec, "output");
    uint64_t key = hash_string(0, channel->spec->config->name);

    for (; output && *output; output++) {
        if (*output < '0' || *output > '9')
            key = (key + (unsigned char)*output) * HASH_MULTIPLIER;
    }
    return (int)(key >> 33);
}

enum job_meeting exchange_begin_merge(const struct ranktap_channel *channel) {
    participants = channel->automatic ? &configured : &flushers;
    if (!channel->automatic && !flushers.size)
        meet_late(channel);
    if (!participants->size)
        return JOB_OTHERS_MAY_COME;

    enum round_outcome outcome = channel->automatic
                                     ? ROUND_ALL_CAME
                                     : flush_rounds_join(participants->comm, key_of(channel));
    if (outcome != ROUND_ALL_CAME)
        return outcome == ROUND_SOME_HAD_ENDED ? JOB_OTHERS_HAVE_ENDED : JOB_OTHERS_MAY_COME;
    return participants->size == runtime.size ? JOB_ALL_MET : JOB_SOME_MET;
}

bool exchange_leads(void) { return participants->rank == 0; }

bool exchange_share(bool outcome) {
    int shared = outcome;
    return PMPI(Bcast)(&shared, 1, MPI_INT, 0, participants->comm) == MPI_SUCCESS && shared;
}

void exchange_gather(struct profile **profile) { merge_tree_gather(participants, profile); }

void exchange_spread(struct profile **profile) { merge_tree_spread(participants, profile); }
