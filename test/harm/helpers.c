/* helpers CASE: does what ranktap's helper threads might disturb, and exits with 0 if they do not.
 */
#include <fcntl.h>
#include <link.h>
#include <mpi.h>
#include <string.h>
#include <unistd.h>

static volatile int disturbed, sink;

static void reopen_input(void) {
    for (int i = 0; i < 20; i++) {
        close(STDIN_FILENO);
        disturbed |= open("/dev/null", O_RDONLY) != STDIN_FILENO;
    }
}

/* Each path gives another stack, so the samples keep the journal growing. */
static void descend(int depth, unsigned path) { /* NOLINT(misc-no-recursion) */
    unsigned rotated = path >> 1 | path << 31;
    if (!depth) {
        reopen_input();
    } else if (path & 1) {
        descend(depth - 1, rotated);
        sink = sink + 1;
    } else {
        descend(depth - 1, rotated);
        sink = sink - 2;
    }
}

static int finalize_with_the_list(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)object, (void)size, (void)unused;
    usleep(100000);
    MPI_Finalize();
    return 1;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    if (strcmp(argv[1], "loaders_list") == 0)
        return !dl_iterate_phdr(finalize_with_the_list, NULL);

    double end = MPI_Wtime() + 1;
    for (unsigned path = 1; MPI_Wtime() < end; path = path * 1664525 + 1013904223)
        descend(100, path);
    MPI_Finalize();
    return disturbed;
}
