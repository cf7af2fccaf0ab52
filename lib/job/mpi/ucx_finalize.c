#include "job/mpi/ucx_finalize.h"

#include "base/hash.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Several time slices, for a rank that has to share its core. */
enum { PAUSE_NS = 20000000 };

static bool can_hang;

static bool library_is_affected(void) {
    const char *version = library_mpich_version();
    return version && strstr(version, "ch4:ucx") && strverscmp(version, "4.2") < 0;
}

void ucx_finalize_prepare(MPI_Comm own) {
    char host[HOST_NAME_MAX + 1] = "";
    if (!library_is_affected())
        return;

    gethostname(host, sizeof host - 1);
    int name = (int)(hash_string(0, host) & INT_MAX);

    enum { HOST, NEGATED_HOST, CHOOSES_TRANSPORT, WORDS };
    int mine[WORDS] = {name, -name, getenv("UCX_TLS") != NULL}, most[WORDS] = {0};
    PMPI(Allreduce)(mine, most, WORDS, MPI_INT, MPI_MAX, own);
    bool spans_hosts = most[HOST] != -most[NEGATED_HOST];

    /* Shared memory, which is the default within a host, needs no acknowledgement. */
    can_hang = spans_hosts || most[CHOOSES_TRANSPORT];
}

bool ucx_finalize_can_hang(void) { return can_hang; }

void ucx_finalize_wait(void) {
    struct timespec rest = {.tv_nsec = PAUSE_NS};
    while (can_hang && nanosleep(&rest, &rest) != 0 && errno == EINTR) {
    }
}
