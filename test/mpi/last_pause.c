/* Prints the seconds that ranktap takes inside MPI_Finalize: between the deletion of an attribute
 * of MPI_COMM_SELF and one of MPI_COMM_WORLD. Prints "none" unless this is MPICH before 4.2 over
 * UCX. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int needs_pause;

/* With OWN_HOSTS, each rank seems to have one, once MPI has chosen its transports. */
int gethostname(char *name, size_t room) {
    int started = 0;
    if (getenv("OWN_HOSTS"))
        PMPI_Initialized(&started);
    snprintf(name, room, started ? "host%d" : "localhost", getpid());
    return 0;
}

static int on_delete(MPI_Comm comm, int key, void *value, void *extra) {
    static struct timespec first;
    struct timespec now;
    (void)key, (void)value, (void)extra;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (comm == MPI_COMM_SELF)
        first = now;
    else if (needs_pause)
        printf("%.6f\n",
               (double)(now.tv_sec - first.tv_sec) + (double)(now.tv_nsec - first.tv_nsec) / 1e9);
    fflush(stdout);
    return MPI_SUCCESS;
}

int main(int argc, char **argv) {
    int key;
    MPI_Init(&argc, &argv);
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40200000
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(version, &key);
    needs_pause = strstr(version, "ch4:ucx") != NULL;
#endif
    if (!needs_pause)
        puts("none");
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL);
    return MPI_Finalize();
}
