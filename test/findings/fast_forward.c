/* Linked behind ranktap, this lets hours pass at once on CLOCK_MONOTONIC, so that no pause of the
 * machine's can weigh beside a planted fault. A thrd_sleep skips a thousand times its length, a
 * message takes time by its size, and a rank that waits for another skips ahead to that one's time.
 */
#define _GNU_SOURCE 1
#include <mpi.h>

#include <stdint.h>
#include <sys/syscall.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

enum { STRETCH = 1000, NS_PER_BYTE = 8, TIME_TAG = 999, SECOND = 1000000000 };

static _Atomic int64_t skipped_ns;

int clock_gettime(clockid_t clock, struct timespec *now) {
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    if (result == 0 && clock == CLOCK_MONOTONIC) {
        int64_t ns = now->tv_nsec + skipped_ns;
        *now = (struct timespec){now->tv_sec + ns / SECOND, ns % SECOND};
    }
    return result;
}

int thrd_sleep(const struct timespec *length, struct timespec *left) {
    (void)left;
    skipped_ns += STRETCH * (length->tv_sec * SECOND + length->tv_nsec);
    return 0;
}

static void catch_up(int64_t ns) {
    if (ns > skipped_ns)
        skipped_ns = ns;
}

static void transfer(int count, MPI_Datatype type) {
    int size;
    PMPI_Type_size(type, &size);
    skipped_ns += (int64_t)NS_PER_BYTE * count * size;
}

int MPI_Barrier(MPI_Comm comm) {
    int64_t own = skipped_ns, latest;
    int result = PMPI_Allreduce(&own, &latest, 1, MPI_INT64_T, MPI_MAX, comm);
    catch_up(latest);
    return result;
}

int MPI_Bcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
    int64_t roots = skipped_ns;
    PMPI_Bcast(&roots, 1, MPI_INT64_T, root, comm);
    catch_up(roots);
    return PMPI_Bcast(data, count, type, root, comm);
}

int MPI_Send(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
    int result = PMPI_Send(data, count, type, to, tag, comm);
    int64_t own = skipped_ns;
    PMPI_Send(&own, 1, MPI_INT64_T, to, TIME_TAG, comm);
    transfer(count, type);
    return result;
}

int MPI_Recv(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
             MPI_Status *status) {
    MPI_Status own;
    int64_t senders;
    status = status == MPI_STATUS_IGNORE ? &own : status;
    int result = PMPI_Recv(data, count, type, from, tag, comm, status);
    PMPI_Recv(&senders, 1, MPI_INT64_T, status->MPI_SOURCE, TIME_TAG, comm, MPI_STATUS_IGNORE);
    catch_up(senders);
    transfer(count, type);
    return result;
}
