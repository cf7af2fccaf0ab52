#include "profile/system_calls.h"

#include "base/patterns.h"

#include <stddef.h>

/* A family of calls, in the runtime and in the driver. */
#define CUDA(family) "cuda" family "*", "cu" family "*"

/* Waiting for a thread is not listed, since that thread does the rank's work meanwhile. */
/* clang-format off */
static const char *const *const patterns[SYSTEM_USES] = {
    [SYSTEM_SLEEPING] = (const char *const[]){
        "sleep", "usleep", "nanosleep", "clock_nanosleep", "thrd_sleep", NULL},
    [SYSTEM_BLOCKING] = (const char *const[]){
        "poll", "ppoll", "select", "pselect", "epoll_wait", "accept", "connect", "recv", "recvfrom",
        "flock", "lockf", "system", "pclose", "wait", "waitpid", "wait4", "waitid", NULL},
    [SYSTEM_ALLOCATING] = (const char *const[]){
        "malloc", "calloc", "realloc", "free", "cfree", "posix_memalign", "aligned_alloc",
        "memalign", "operator new*", "operator delete*", NULL},
    [SYSTEM_LOCKING] = (const char *const[]){
        "pthread_mutex_lock", "pthread_mutex_unlock", "pthread_rwlock_*", "pthread_spin_lock",
        "mtx_lock", "mtx_unlock", NULL},
    [SYSTEM_IN_MPI4PY] = (const char *const[]){SYSTEM_MPI4PY_NAME, NULL},
    [SYSTEM_IN_CUDA] = (const char *const[]){
        CUDA("Malloc"), CUDA("Free"), CUDA("Mem"), CUDA("Host"), CUDA("Launch"), CUDA("Graph"),
        CUDA("Stream"), CUDA("Event"), CUDA("Device"), CUDA("Ctx"), CUDA("Func"), CUDA("Occupancy"),
        CUDA("Pointer"), CUDA("Ipc"), CUDA("Library"), CUDA("Kernel"), "cuModule*", "cuInit",
        "cudaGetDevice*", "cudaSetDevice*", "cudaGetLastError", "cudaPeekAtLastError",
        "cudaGetSymbol*", "cudaGetDriverEntryPoint*",
        /* What nvcc makes of <<<...>>>. */
        "__cuda*CallConfiguration", "__cudaGetKernel", "__cudaLaunchKernel*", NULL},
    [SYSTEM_ATOMIC] = (const char *const[]){SYSTEM_ATOMIC_NAME, NULL},
    [SYSTEM_ON_FOLDERS] = (const char *const[]){
        "mkdir", "mkdirat", "rmdir", "opendir", "closedir", "readdir*", "scandir*", "getdents*",
        "shutil.rmtree", NULL},
};
/* clang-format on */

enum system_use system_use_of(const char *function) {
    for (enum system_use use = SYSTEM_SLEEPING; use < SYSTEM_USES; use++) {
        if (patterns_match(patterns[use], function))
            return use;
    }

    return SYSTEM_UNUSED;
}
