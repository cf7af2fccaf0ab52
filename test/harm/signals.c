/* signals CASE: uses signals as programs do, and prints all that it finds. A profiler must change
 * neither what is printed nor how the program ends. It begins with a region, so it needs no MPI. */
#define _GNU_SOURCE
#include <caliper/cali.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum { PAGE = 4096 };
static volatile sig_atomic_t handled, worker_is_up;

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

__attribute__((noinline)) static void burn(void) {
    for (double end = cpu_seconds() + 0.2; cpu_seconds() < end;) {
        for (volatile int i = 0; i < 20000; i++) {
        }
    }
}

static void count(int number) {
    (void)number;
    handled++;
}

static const char *name_of(sighandler_t handler) {
    if (handler == SIG_DFL || handler == SIG_IGN)
        return handler == SIG_DFL ? "default" : "ignored";
    return handler == count ? "count" : "another";
}

static void print_all(void) {
    struct sigaction action;
    sigset_t blocked;
    stack_t stack;

    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number <= SIGRTMAX; number++) {
        if (sigaction(number, NULL, &action) == 0)
            printf("%d %s %x %lx %d\n", number, name_of(action.sa_handler), action.sa_flags,
                   *(unsigned long *)&action.sa_mask, sigismember(&blocked, number));
    }
    sigaltstack(NULL, &stack);
    printf("stack %d %zu\n", stack.ss_flags, stack.ss_size);
}

static void *print_from_thread(void *unused) {
    print_all();
    return unused;
}

static void query(void) {
    sighandler_t (*const setters[])(int, sighandler_t) = {signal, sysv_signal, sigset};
    pthread_t thread;

    print_all();
    for (size_t i = 0; i < sizeof setters / sizeof *setters; i++) {
        puts(name_of(setters[i](SIGTERM, count)));
        print_all();
        puts(name_of(setters[i](SIGTERM, SIG_DFL)));
        print_all();
    }

    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count, .sa_flags = SA_ONSTACK}, NULL);
    burn();
    pthread_create(&thread, NULL, print_from_thread, NULL);
    pthread_join(thread, NULL);
}

static void die(int number) { _exit(number); }

/* As PETSc does. */
static void all_fatal(void) {
    for (int number = 1; number <= SIGRTMAX; number++)
        signal(number, die);
    burn();
}

static void all_blocked(void) {
    struct signalfd_siginfo info;
    sigset_t all, pending;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    int file = signalfd(-1, &all, SFD_NONBLOCK);

    burn();
    sigpending(&pending);
    printf("%d %zd\n", sigisemptyset(&pending), read(file, &info, sizeof info));

    kill(getpid(), SIGURG);
    kill(getpid(), SIGTERM);
    for (int i = 0; i < 3; i++)
        printf("%d\n", sigtimedwait(&all, NULL, &(struct timespec){0, 30000000}));
}

static void name_thread(int number, siginfo_t *info, void *context) {
    (void)number, (void)context;
    printf("%s thread, from %d\n", syscall(SYS_gettid) == getpid() ? "main" : "other",
           info->si_pid);
    handled++;
}

/* What the kernel does with a kill() from process 7, if it passes the main thread over. */
static void *take_signal_for_process(void *unused) {
    siginfo_t info = {.si_signo = SIGUSR1, .si_code = SI_USER};
    info.si_pid = 7;
    sigrelse(SIGUSR1);
    syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), SIGUSR1, &info);
    return unused;
}

static void *take_signal_for_thread(void *unused) {
    siginfo_t info = {.si_signo = SIGUSR1, .si_code = SI_TKILL};
    info.si_pid = 8;
    syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), SIGUSR1, &info);
    return unused;
}

static void await_signal_of(void *(*start)(void *)) {
    pthread_t thread;
    handled = 0;
    pthread_create(&thread, NULL, start, NULL);
    pthread_join(thread, NULL);
    while (!handled)
        sched_yield();
}

static void passed_over(void) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = name_thread, .sa_flags = SA_SIGINFO},
              NULL);
    await_signal_of(take_signal_for_process);
    await_signal_of(take_signal_for_thread);

    sighold(SIGUSR1);
    await_signal_of(take_signal_for_process);
}

static void own_urgent(void) {
    signal(SIGURG, count);
    burn();
    raise(SIGURG);
    printf("%d\n", (int)handled);
}

static void *burn_in_thread(void *unused) {
    worker_is_up = 1;
    burn();
    return unused;
}

/* libc tells the other threads with the signal that the sampler shares. */
static void set_user(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, burn_in_thread, NULL);
    for (int i = 0; i < 20; i++)
        printf("%d\n", setuid(getuid()) + usleep(2000));
    pthread_join(thread, NULL);
}

static struct sigaction replaced;

static void chain(int number) {
    if (replaced.sa_handler != SIG_DFL) {
        replaced.sa_handler(number);
        return;
    }
    signal(number, SIG_DFL);
    raise(number);
}

static void chained(void) {
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = chain}, &replaced);
    raise(SIGTERM);
}

static void only_over_default(void) {
    sigaction(SIGTERM, NULL, &replaced);
    if (replaced.sa_handler == SIG_DFL)
        signal(SIGTERM, count);
    raise(SIGTERM);
    printf("%d\n", (int)handled);
    burn();
}

static void restored(void) {
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = count}, &replaced);
    sigaction(SIGTERM, &replaced, NULL);
    raise(SIGTERM);
}

/* Memory with nothing mapped below it. */
static char *guarded(size_t bytes) {
    char *guard = mmap(NULL, 16 * PAGE + bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(guard + 16 * PAGE, bytes, PROT_READ | PROT_WRITE);
    return guard + 16 * PAGE;
}

/* Too small for the kernel's signal frame alone. */
static void run_in_fiber(void (*function)(void)) {
    ucontext_t back, fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = guarded(PAGE), .ss_size = 640};
    fiber.uc_link = &back;
    makecontext(&fiber, function, 0);
    swapcontext(&back, &fiber);
}

static void *fiber_in_thread(void *unused) {
    run_in_fiber(burn);
    return unused;
}

static void fibers(void) {
    pthread_t thread;
    run_in_fiber(burn);
    pthread_create(&thread, NULL, fiber_in_thread, NULL);
    pthread_join(thread, NULL);
}

static void spin(void) {
    for (worker_is_up = 1; worker_is_up;) {
    }
}

static void *spin_in_fiber(void *unused) {
    run_in_fiber(spin);
    return unused;
}

static void fiber_terminated(void) {
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 16384);
    pthread_create(&thread, &small, spin_in_fiber, NULL);

    while (!worker_is_up)
        usleep(1000);
    pthread_kill(thread, SIGTERM); /* NOLINT(bugprone-bad-signal-to-kill-thread) */
    sleep(60);
}

static char *handlers_stack;

static void on_own_stack(int number) {
    char here;
    handled = number && &here > handlers_stack && &here < handlers_stack + 16 * PAGE;
}

static void own_stacks(void) {
    stack_t tiny = {.ss_sp = guarded(PAGE), .ss_size = 2048}, found;
    printf("%d\n", sigaltstack(&tiny, NULL));
    burn();

    handlers_stack = guarded(16 * PAGE);
    sigaltstack(&(stack_t){.ss_sp = handlers_stack, .ss_size = 16 * PAGE}, &found);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_own_stack, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGUSR1);
    printf("%d %zu %d\n", found.ss_sp == tiny.ss_sp, found.ss_size, (int)handled);

    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    munmap(handlers_stack, 16 * PAGE);
    print_all();
    run_in_fiber(burn);
}

enum { WAVE = 24 };
static pthread_barrier_t wave_is_up;

/* Past libc, so that it sees a profiler's stack. */
static void *find_installed_stack(void *unused) {
    stack_t stack;
    (void)unused;
    syscall(SYS_sigaltstack, NULL, &stack);
    pthread_barrier_wait(&wave_is_up);
    return stack.ss_sp;
}

/* Later threads may get the stacks of those that have ended, but never of one that lives. */
static void waves_of_threads(void) {
    pthread_barrier_init(&wave_is_up, NULL, WAVE);
    for (int wave = 0; wave < 3; wave++) {
        pthread_t threads[WAVE];
        void *stacks[WAVE];
        int shared = 0;
        for (int i = 0; i < WAVE; i++)
            pthread_create(&threads[i], NULL, find_installed_stack, NULL);

        for (int i = 0; i < WAVE; i++) {
            pthread_join(threads[i], &stacks[i]);
            for (int k = 0; k < i; k++)
                shared += stacks[i] && stacks[i] == stacks[k];
        }
        printf("%d\n", shared);
    }

    burn();
}

static void set_stack(char *memory, size_t bytes, int flags) {
    handlers_stack = memory;
    printf("%d\n", sigaltstack(&(stack_t){memory, flags, bytes}, NULL));
}

/* The memory is put to other use while it is still the thread's alternate stack. */
static void *reuse_stack(void *unused) {
    size_t bytes = 16 * PAGE, changed = 0;
    set_stack(guarded(bytes), bytes, 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_own_stack, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGUSR1);

    memset(handlers_stack, 7, bytes);
    burn();
    for (size_t i = 0; i < bytes; i++)
        changed += handlers_stack[i] != 7;
    printf("%d %zu\n", (int)handled, changed);

    munmap(handlers_stack, bytes);
    burn();
    return unused;
}

static void freed_stack(void) {
    pthread_t thread;
    reuse_stack(NULL);
    pthread_create(&thread, NULL, reuse_stack, NULL);
    pthread_join(thread, NULL);
}

static void describe_handler(int number, siginfo_t *info, void *context) {
    char here;
    stack_t stack;
    sigset_t blocked;
    sigaltstack(NULL, &stack);
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    printf("%d %d %td %x %lx %d\n", number, info->si_code, (&here - handlers_stack) / PAGE / 16,
           stack.ss_flags, *(unsigned long *)&blocked,
           sigismember(&((ucontext_t *)context)->uc_sigmask, SIGUSR1));

    if (number == SIGUSR1 && stack.ss_flags == SS_ONSTACK) {
        printf("%d\n", sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL));
        raise(SIGUSR2);
        burn();
    }
}

static void nested_handlers(void) {
    struct sigaction action = {.sa_sigaction = describe_handler,
                               .sa_flags = SA_ONSTACK | SA_SIGINFO};
    sigaddset(&action.sa_mask, SIGHUP);
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, NULL);

    set_stack(guarded(16 * PAGE), 16 * PAGE, 0);
    raise(SIGUSR1);
    set_stack(handlers_stack, 16 * PAGE, INT_MIN); /* SS_AUTODISARM */
    raise(SIGUSR1);
    print_all();
}

/* A handler must leave the vector registers of what it interrupts as they were. */
static void interrupted_sums(void) {
    double sum = 0;
    long steps = 0;
    set_stack(guarded(16 * PAGE), 16 * PAGE, 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count, .sa_flags = SA_ONSTACK}, NULL);

    ualarm(200, 200);
    for (; handled < 200; steps++)
        sum += 0.5;
    burn();
    ualarm(0, 0);
    printf("%d\n", sum == 0.5 * (double)steps);
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void __longjmp_chk(sigjmp_buf place, int value);
static sigjmp_buf recovered;

static void recover(int number) { __longjmp_chk(recovered, number); }

__attribute__((noinline)) static void fault_and_recover(void) {
    if (!sigsetjmp(recovered, 1))
        *(volatile char *)(guarded(PAGE) - 1) = 0;
    puts("recovered");
}

/* A fortified longjmp, from a stack that lies above the place that it jumps to. */
static void jump_down(void) {
    char memory[16 * PAGE];
    set_stack(memory, sizeof memory, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = recover, .sa_flags = SA_ONSTACK}, NULL);

    fault_and_recover();
    fault_and_recover();
    burn();
    set_stack(NULL, 0, SS_DISABLE);
}

static void use_much_stack(int number) {
    volatile char bytes[400 << 10];
    for (size_t i = sizeof bytes; i; i -= 512)
        bytes[i - 1] = (char)number;
}

static void *raise_in_thread(void *unused) {
    raise(SIGUSR1);
    return unused;
}

/* It asks for an alternate stack, sets none, and so counts on the room of the thread's own. */
static void large_handler(void) {
    pthread_t thread;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = use_much_stack, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGUSR1);
    pthread_create(&thread, NULL, raise_in_thread, NULL);
    pthread_join(thread, NULL);
    burn();
}

static jmp_buf way_out;

static void jump_out(int number) { longjmp(way_out, number); }

/* No mask is restored on the way, so a signal that was blocked for the handler stays blocked. */
static void handler_jumps(void) {
    sigaction(SIGUSR1,
              &(struct sigaction){.sa_handler = jump_out, .sa_flags = SA_ONSTACK | SA_NODEFER},
              NULL);
    if (!setjmp(way_out))
        raise(SIGUSR1);
    burn();
    set_user();
}

/* A timer's signal that is pending at an exec would end the new program. */
static void replaced_by_exec(void) {
    burn();
    execlp("sh", "sh", "-c", "sleep 0.1; echo ended", NULL);
}

/* Its journal takes so long to copy that samples fall due meanwhile. */
static void large_terminated(void) {
    static char name[2000];
    for (int i = 0; i < 10000; i++) {
        snprintf(name, sizeof name, "%01900d", i);
        CALI_MARK_BEGIN(name);
        CALI_MARK_END(name);
    }
    raise(SIGTERM);
}

static void *drain_slowly(void *end) {
    static char bytes[1 << 16];
    while (read(*(int *)end, bytes, sizeof bytes) > 0)
        usleep(200);
    return NULL;
}

/* Each of these fails or returns short if a signal with a handler comes meanwhile. */
static void system_calls(void) {
    static char bytes[16 << 20];
    int ends[2], sockets[2], zero = open("/dev/zero", O_RDONLY), short_reads = 0, failures = 0;
    pthread_t thread;

    socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
    setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 50000},
               sizeof(struct timeval));
    printf("%d\n", read(sockets[0], bytes, 1) < 0 ? errno : 0);

    printf("%d\n", pipe(ends));
    pthread_create(&thread, NULL, drain_slowly, &ends[0]);
    printf("%zd\n", write(ends[1], bytes, sizeof bytes));
    close(ends[1]);
    pthread_join(thread, NULL);

    for (double end = cpu_seconds() + 0.1; cpu_seconds() < end;)
        short_reads += read(zero, bytes, sizeof bytes) != sizeof bytes;
    for (int i = 0; i < 1000; i++)
        failures += syscall(SYS_nanosleep, &(struct timespec){0, 20000}, NULL) != 0;
    printf("%d %d\n", short_reads, failures);
    burn();
}

static void children(void) {
    int status;
    burn();
    fflush(stdout);
    if (fork() == 0) {
        print_all();
        fflush(stdout);
        raise(SIGTERM);
        _exit(0);
    }
    wait(&status);
    printf("%d\n", status);
}

#define CASE(function) \
    { #function, function }
static ucontext_t scheduler, coroutine;

static void yield_to_scheduler(int number) {
    (void)number;
    swapcontext(&coroutine, &scheduler);
    handled++;
}

static void be_preempted(void) { raise(SIGUSR1); }

/* The handler's frame must outlast the samples that are taken while it is suspended. */
static void suspended_handler(void) {
    struct sigaction action = {.sa_handler = yield_to_scheduler, .sa_flags = SA_ONSTACK};
    sigaction(SIGUSR1, &action, NULL);

    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = guarded(64 * PAGE), .ss_size = 64 * PAGE};
    coroutine.uc_link = &scheduler;
    makecontext(&coroutine, be_preempted, 0);

    swapcontext(&scheduler, &coroutine);
    burn();
    swapcontext(&scheduler, &coroutine);
    printf("resumed %d\n", handled);
}

static const struct {
    const char *name;
    void (*run)(void);
} cases[] = {CASE(suspended_handler), CASE(query),
             CASE(all_fatal),         CASE(all_blocked),
             CASE(own_urgent),        CASE(passed_over),
             CASE(set_user),          CASE(chained),
             CASE(restored),          CASE(fibers),
             CASE(own_stacks),        CASE(only_over_default),
             CASE(children),          CASE(fiber_terminated),
             CASE(system_calls),      CASE(large_handler),
             CASE(handler_jumps),     CASE(replaced_by_exec),
             CASE(large_terminated),  CASE(freed_stack),
             CASE(nested_handlers),   CASE(interrupted_sums),
             CASE(jump_down),         CASE(waves_of_threads)};

int main(int argc, char **argv) {
    CALI_MARK_BEGIN("main");
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            puts("ended");
        }
    }
    CALI_MARK_END("main");
    return 0;
}
