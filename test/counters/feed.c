/* Raises PAPI's software-defined events sde:::feed::NAME inside the region "kernel".
 * Each argument is NAME=COUNT, or NAME=COUNT,COUNT,... with a count for each rank.
 * With FEED_SLOWLY set, the region takes half a second. */
#include <caliper/cali.h>
#include <mpi.h>
#include <sde_lib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
    static long long counts[64];
    char *amounts[64];
    int rank, events = argc - 1;
    papi_handle_t library = papi_sde_init("feed");
    for (int i = 0; i < events; i++) {
        amounts[i] = argv[i + 1];
        papi_sde_register_counter(library, strsep(&amounts[i], "="), PAPI_SDE_RO | PAPI_SDE_DELTA,
                                  PAPI_SDE_long_long, &counts[i]);
    }
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CALI_MARK_BEGIN("kernel");
    for (int i = 0; i < events; i++) {
        for (int skipped = 0; skipped < rank && strchr(amounts[i], ','); skipped++)
            strsep(&amounts[i], ",");
        counts[i] += strtoll(amounts[i], NULL, 10);
    }
    if (getenv("FEED_SLOWLY"))
        usleep(500000);
    CALI_MARK_END("kernel");
    return MPI_Finalize();
}
