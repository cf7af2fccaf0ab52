#include "job/mpi/merge_tree.h"

#include "cali/cali.h"

#include <stdlib.h>

enum { PROFILE_TAG = 1 };

/* An empty message stands for a profile that was lost. Whatever fails here, the same messages are
 * sent and received, so no rank is left waiting. */
struct message {
    char *bytes;
    size_t length;
};

static struct message receive_message(const struct participants *participants, uint32_t source) {
    MPI_Status status;
    int length = 0;
    if (PMPI(Probe)((int)source, PROFILE_TAG, participants->comm, &status) == MPI_SUCCESS)
        PMPI(Get_count)(&status, MPI_BYTE, &length);

    char *bytes = length > 0 ? malloc((size_t)length) : NULL;
    int result = PMPI(Recv)(bytes, bytes ? length : 0, MPI_BYTE, (int)source, PROFILE_TAG,
                            participants->comm, &status);
    return (struct message){bytes, bytes && result == MPI_SUCCESS ? (size_t)length : 0};
}

static void send_message(const struct participants *participants, struct message message,
                         uint32_t destination) {
    PMPI(Send)
    (message.length ? message.bytes : "", (int)message.length, MPI_BYTE, (int)destination,
     PROFILE_TAG, participants->comm);
}

static struct message write_message(const struct profile *profile) {
    struct text text = {0};
    if (profile)
        cali_write_bare(profile, &text);

    bool whole = !text.failed && text.length <= CALI_FILE_LIMIT_BYTES;
    return (struct message){text.bytes, whole ? text.length : 0};
}

static bool merge_message(struct profile *into, struct message message) {
    struct error ignored;
    return into && message.length && cali_merge(into, message.bytes, message.length, &ignored);
}

static bool receive_profile(const struct participants *participants, struct profile *into,
                            uint32_t source) {
    struct message message = receive_message(participants, source);
    bool merged = merge_message(into, message);
    free(message.bytes);
    return merged;
}

static void send_profile(const struct participants *participants, const struct profile *profile,
                         uint32_t destination) {
    struct message message = write_message(profile);
    send_message(participants, message, destination);
    free(message.bytes);
}

/* Up a binomial tree: a rank's children are rank + 1, + 2, + 4... below its lowest set bit. */
void merge_tree_gather(const struct participants *participants, struct profile **profile) {
    uint32_t rank = participants->rank, step = 1;
    bool whole = *profile;
    for (; step < participants->size && !(rank & step); step *= 2) {
        if (rank + step < participants->size)
            whole = receive_profile(participants, whole ? *profile : NULL, rank + step);
    }

    if (whole)
        profile_finish(*profile);

    if (!whole || !*profile || (*profile)->failed) {
        profile_free(*profile);
        *profile = NULL;
    }

    if (rank != 0)
        send_profile(participants, *profile, rank - step);
}

/* Down the same tree. A rank passes the message on before it reads it, so no rank waits for the
 * reading of another. */
void merge_tree_spread(const struct participants *participants, struct profile **profile) {
    uint32_t rank = participants->rank, step = 1;
    while (step < participants->size && !(rank & step))
        step *= 2;

    struct message message =
        rank == 0 ? write_message(*profile) : receive_message(participants, rank - step);
    while (step /= 2) {
        if (rank + step < participants->size)
            send_message(participants, message, rank + step);
    }

    if (rank != 0) {
        profile_free(*profile);
        *profile = profile_new();
        if (!merge_message(*profile, message)) {
            profile_free(*profile);
            *profile = NULL;
        }
    }
    free(message.bytes);
}
