#include "job/mpi/claims.h"

#include "job/mpi/transfers.h"

uint64_t claims_count_other(struct call call, const struct tracked *entry,
                            const MPI_Status *status) {
    if (entry->kind == TRACKED_RECEIVE)
        p2p_complete_receive(&call, entry, status, p2p_wildcard_peer(entry, status));
    else if (entry->kind == TRACKED_EXCHANGE)
        p2p_complete_exchange(&call, entry, status);
    else if (entry->kind == TRACKED_READ || entry->kind == TRACKED_WRITE)
        file_io_complete(&call, entry, status);
    else
        call.bytes += entry->bytes_out + entry->bytes_in; /* Counted when it was started. */

    return call.bytes;
}

bool claims_request_failed(int result) {
    return !error_has_class(result, MPI_ERR_ARG) && !error_has_class(result, MPI_ERR_REQUEST) &&
           !error_has_class(result, MPI_ERR_COUNT);
}

MPI_Status *claims_allocate_statuses(int count) {
    int saved_errno = errno;
    MPI_Status *statuses = malloc((size_t)count * sizeof *statuses);
    if (!statuses)
        call_warn("memory ran out, so some messages are not counted");
    errno = saved_errno;
    return statuses;
}

int claims_place_among(int index, const int *indices, int count, int *start) {
    for (int tried = 0; tried < count; tried++) {
        int place = (*start + tried) % count;
        if (indices[place] == index) {
            *start = place + 1;
            return place;
        }
    }

    return NOT_DONE;
}
