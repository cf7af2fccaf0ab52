#include "mpi/exchange.h"

#include "base/clock.h"
#include "mpi/library.h"
#include "mpi/ucx_finalize.h"
#include "profile/cali.h"
#include "runtime/job.h"
#include "runtime/lifecycle.h"
#include "runtime/ticker.h"

#include <stdlib.h>
#include <unistd.h>

enum { CREATE_TAG = 29303, PROFILE_TAG = 1, PATIENCE_SECONDS = 20 };

static MPI_Comm own;
static bool has_own;

static bool complain_of_absent_ranks(void) {
    message_print("rank %u has waited %d s for the other ranks to join ranktap. If some lack the "
                  "library or the config, or do not flush, the job hangs here. Give all ranks "
                  "both, or add aggregate_across_ranks=false to the config, under which each rank "
                  "works alone",
                  runtime.rank, PATIENCE_SECONDS);
    return false;
}

static int create_group(MPI_Group world) {
#ifdef OPEN_MPI
    /* Open MPI sends ordinary messages with the tag, which the program's MPI_ANY_TAG would match.
     * It never matches a negative one, and Open MPI's own begin at -7. */
    enum { UNMATCHED_TAG = -5 };
    if (library_create_group_unchecked)
        return library_create_group_unchecked(MPI_COMM_WORLD, world, UNMATCHED_TAG, &own);
#endif
    return PMPI(Comm_create_group)(MPI_COMM_WORLD, world, CREATE_TAG, &own);
}

/* Not MPI_Comm_dup: on ranks without ranktap it would pair with a collective of the program's and
 * corrupt its data. This only blocks. */
static bool create_own(void) {
    struct ticker watchdog = {.tick = complain_of_absent_ranks};
    MPI_Group world;
    if (has_own || PMPI(Comm_group)(MPI_COMM_WORLD, &world) != MPI_SUCCESS)
        return has_own;
    ticker_start(&watchdog, PATIENCE_SECONDS * NS_PER_SECOND, 0);
    has_own = create_group(world) == MPI_SUCCESS;
    ticker_stop(&watchdog);
    PMPI(Group_free)(&world);
    if (has_own) {
        PMPI(Comm_set_errhandler)(own, MPI_ERRORS_RETURN);
        ucx_finalize_prepare(own);
    }
    return has_own;
}

MPI_Comm exchange_comm(void) { return create_own() ? own : MPI_COMM_SELF; }

void exchange_close(void) {
    if (!has_own)
        return;
    pthread_mutex_unlock(&runtime.lock);
    job_meet(true); /* Also frees a rank that waits in a flush which the others never made. */
    ucx_finalize_wait();
    pthread_mutex_lock(&runtime.lock);
    PMPI(Comm_free)(&own);
    has_own = false;
}

bool exchange_meet(void) {
    static char config[SPEC_LIMIT_BYTES + 2]; /* Room to be too long, as rank 0's may be. */
    struct {
        uint64_t run_id;
        int config_bytes;
        struct channel_origin origin;
    } greeting = {hash_string(clock_wall_ns(), channel_origin()->stamp) | 1,
                  (int)strnlen(lifecycle_config(), sizeof config - 1), *channel_origin()};
    memcpy(config, lifecycle_config(), (size_t)greeting.config_bytes);
    pthread_mutex_unlock(&runtime.lock);
    bool met = create_own() &&
               PMPI(Bcast)(&greeting, sizeof greeting, MPI_BYTE, 0, own) == MPI_SUCCESS &&
               PMPI(Bcast)(config, greeting.config_bytes, MPI_BYTE, 0, own) == MPI_SUCCESS;
    pthread_mutex_lock(&runtime.lock);
    if (met) {
        config[greeting.config_bytes] = '\0';
        lifecycle_adopt(config, &greeting.origin, greeting.run_id);
    }
    return met;
}

uint32_t exchange_first(bool value) {
    int mine = value ? (int)(runtime.size - runtime.rank) : 0, most = mine;
    PMPI(Allreduce)(&mine, &most, 1, MPI_INT, MPI_MAX, own);
    return runtime.size - (uint32_t)most;
}

bool job_meet(bool at_end) {
    struct ticker watchdog = {.tick = complain_of_absent_ranks};
    int mine[] = {!at_end, at_end}, any[] = {0, 0};
    if (!create_own())
        return true;
    if (!at_end)
        ticker_start(&watchdog, PATIENCE_SECONDS * NS_PER_SECOND, 0);
    while (PMPI(Allreduce)(mine, any, 2, MPI_INT, MPI_MAX, own) == MPI_SUCCESS && at_end &&
           any[0]) {
    }
    ticker_stop(&watchdog);
    return at_end || !any[1];
}

bool job_share(bool outcome) {
    int shared = outcome;
    return has_own && PMPI(Bcast)(&shared, 1, MPI_INT, 0, own) == MPI_SUCCESS && shared;
}

/* An empty message stands for a profile that was lost. Whatever fails here, the same messages are
 * sent and received, so no rank is left waiting. */
static bool receive_profile(struct profile *into, int source) {
    MPI_Status status;
    struct error ignored;
    int length = 0;
    if (PMPI(Probe)(source, PROFILE_TAG, own, &status) == MPI_SUCCESS)
        PMPI(Get_count)(&status, MPI_BYTE, &length);
    char *bytes = length > 0 ? malloc((size_t)length) : NULL;
    int result = PMPI(Recv)(bytes, bytes ? length : 0, MPI_BYTE, source, PROFILE_TAG, own, &status);
    bool merged =
        into && bytes && result == MPI_SUCCESS && cali_merge(into, bytes, (size_t)length, &ignored);
    free(bytes);
    return merged;
}

static void send_profile(const struct profile *profile, int destination) {
    struct text text = {0};
    if (profile)
        cali_write_bare(profile, &text);
    bool whole = !text.failed && text.length <= CALI_FILE_LIMIT_BYTES;
    PMPI(Send)
    (text_string(&text), whole ? (int)text.length : 0, MPI_BYTE, destination, PROFILE_TAG, own);
    text_free(&text);
}

void job_gather(struct profile **profile) {
    uint32_t rank = runtime.rank, step = 1;
    bool whole = create_own() && *profile;
    for (; has_own && step < runtime.size && !(rank & step); step *= 2) {
        if (rank + step < runtime.size)
            whole = receive_profile(whole ? *profile : NULL, (int)(rank + step));
    }
    if (whole)
        profile_settle(*profile);
    if (!whole || !*profile || (*profile)->failed) {
        profile_free(*profile);
        *profile = NULL;
    }
    if (has_own && rank != 0)
        send_profile(*profile, (int)(rank - step));
}

void job_spread(struct profile **profile) {
    uint32_t rank = runtime.rank, step = 1;
    while (step < runtime.size && !(rank & step))
        step *= 2;
    if (has_own && rank != 0) {
        profile_free(*profile);
        *profile = profile_new();
        if (!receive_profile(*profile, (int)(rank - step))) {
            profile_free(*profile);
            *profile = NULL;
        }
    }
    while (has_own && (step /= 2)) {
        if (rank + step < runtime.size)
            send_profile(*profile, (int)(rank + step));
    }
}
