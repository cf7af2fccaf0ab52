#include "os/spare_descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NEEDED = 6, CHILD_STACK_BYTES = 256 << 10 };

struct call {
    void (*function)(void *);
    void *argument;
};

/* System calls are made directly, so that no wrapper takes these descriptors for the program's. */

static bool has_room(void) {
    long opened[NEEDED];
    int count = 0;
    while (count < NEEDED &&
           (opened[count] = syscall(SYS_openat, AT_FDCWD, "/", O_PATH | O_CLOEXEC)) >= 0)
        count++;

    bool is_full = count < NEEDED && errno == EMFILE;
    while (count > 0)
        syscall(SYS_close, opened[--count]);
    return !is_full;
}

static int run_in_child(void *given) {
    const struct call *call = given;
    for (int descriptor = STDERR_FILENO + 1; descriptor <= STDERR_FILENO + NEEDED; descriptor++)
        syscall(SYS_close, descriptor);

    call->function(call->argument);
    return 0;
}

/* The child takes no signal, and sends none as it ends. */
static bool call_in_child(struct call *call) {
    char *stack = mmap(NULL, CHILD_STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        return false;

    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);

    pid_t child = clone(run_in_child, stack + CHILD_STACK_BYTES, CLONE_VM | CLONE_VFORK, call);
    if (child > 0)
        waitpid(child, NULL, (int)__WCLONE);

    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    munmap(stack, CHILD_STACK_BYTES);
    return child > 0;
}

void spare_descriptors_call(void (*function)(void *), void *argument) {
    if (has_room() || !call_in_child(&(struct call){function, argument}))
        function(argument);
}
