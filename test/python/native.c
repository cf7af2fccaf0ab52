/* A library for the scripts to call through ctypes, as they would a user's extension. */
#include <mpi.h>
#include <time.h>

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void native_spin(int milliseconds) {
    for (double end = cpu_seconds() + milliseconds * 1e-3; cpu_seconds() < end;) {
        for (volatile int i = 0; i < 100000; i++)
            continue;
    }
}

int native_call_back(int (*function)(void)) { return function() + 1; }

int native_barrier(void) { return MPI_Barrier(MPI_COMM_WORLD) + 1; /* line: native */ }

long native_world(void) { return (long)MPI_COMM_WORLD; }

/* Like the kernels of a BLAS, it has no unwinding information. */
void bare_count(long turns);
__asm__(".text; .globl bare_count; .type bare_count, @function\n"
        "bare_count: dec %rdi; jnz bare_count; ret\n"
        ".size bare_count, . - bare_count");
