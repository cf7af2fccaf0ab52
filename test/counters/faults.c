/* Touches known numbers of fresh pages: 300 in "outer" itself, 1000 x (rank + 1) in "outer/inner",
 * and 500 in a thread's "worker". With "bare" it has no annotations, and with "crash" it is killed.
 */
#define _GNU_SOURCE
#include <caliper/cali.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void touch(size_t pages) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    volatile char *memory =
        mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, pages * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        memory[i * page] = 1;
    munmap((void *)memory, pages * page);
}

static void *work(void *unused) {
    touch(1);
    CALI_MARK_BEGIN("worker");
    touch(500);
    CALI_MARK_END("worker");
    return unused;
}

int main(int argc, char **argv) {
    const char *how = argc > 1 ? argv[1] : "";
    pthread_t thread;
    int rank, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(how, "bare") == 0) {
        touch(20000);
        return MPI_Finalize();
    }
    /* The first use of any code takes faults of its own. */
    CALI_MARK_BEGIN("warm");
    touch(1);
    CALI_MARK_END("warm");
    CALI_MARK_BEGIN("outer");
    touch(300);
    CALI_MARK_BEGIN("inner");
    touch(1000 * (size_t)(rank + 1));
    CALI_MARK_END("inner");
    CALI_MARK_END("outer");
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    if (strcmp(how, "crash") == 0)
        raise(SIGKILL);
    return MPI_Finalize();
}
