#include "tools/replay/simulations.h"

#include "base/words.h"
#include "tools/analyze/progress.h"
#include "tools/replay/engine.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Each takes its own memory, and this may be a login node. */
enum { MOST_AT_ONCE = 4, POLL_US = 2000 };

struct child {
    pid_t pid; /* 0 unless it is running. */
    int log;   /* Its standard output and error. */
};

static struct outcome *outcome_create(const struct workload *workload) {
    uint32_t jobs = workload->jobs.count;
    size_t bytes = sizeof(struct outcome) + jobs * sizeof(struct job_outcome);
    for (uint32_t job = 0; job < jobs; job++)
        bytes += workload->jobs.items[job].trace.paths->nodes.count * sizeof(double);

    struct outcome *outcome =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (outcome == MAP_FAILED)
        return NULL;

    outcome->mapped_bytes = bytes;
    double *next = (double *)&outcome->jobs[jobs];
    for (uint32_t job = 0; job < jobs; job++) {
        outcome->jobs[job].path_seconds = next;
        next += workload->jobs.items[job].trace.paths->nodes.count;
    }

    return outcome;
}

void outcome_free(struct outcome *outcome) {
    if (outcome)
        munmap(outcome, outcome->mapped_bytes);
}

static uint64_t count_instructions(const struct workload *workload) {
    uint64_t total = 0;
    for (const struct job *job = workload->jobs.items;
         job < workload->jobs.items + workload->jobs.count; job++)
        for (uint32_t i = 0, passes = 1; i < job->instructions.count; i++) {
            total += passes;
            if (job->instructions.items[i].kind >= DO_ENTER_LOOP)
                passes = job->instructions.items[i].kind == DO_ENTER_LOOP ? job->whatif.passes : 1;
        }

    return total;
}

static bool start(struct child *child, const struct workload *workload,
                  const struct scenario *scenario, struct outcome **outcome, struct error *error) {
    *outcome = outcome_create(workload);
    child->log = *outcome ? memfd_create("log", 0) : -1;

    pid_t pid = child->log < 0 ? -1 : fork();
    if (pid < 0)
        return error_set(error, "cannot start a simulation: %s", strerror(errno));

    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        dup2(child->log, STDOUT_FILENO);
        dup2(child->log, STDERR_FILENO);
        engine_run(workload, scenario, *outcome);
    }

    child->pid = pid;
    return true;
}

static const char *describe_ending(int status) {
    if (!WIFSIGNALED(status))
        return "it gave no reason";
    if (WTERMSIG(status) == SIGKILL)
        return "it was killed, perhaps for lack of memory; try a --window";
    return strsignal(WTERMSIG(status));
}

/* SimGrid's first line names the cause; a backtrace follows. */
static void explain_abort(const struct child *child, const struct scenario *scenario,
                          const struct outcome *outcome, int status, struct error *error) {
    char log[768] = "";
    if (pread(child->log, log, sizeof log - 1, 0) < 0)
        log[0] = '\0';

    const char *cause = words_skip_space(log), *thrown = strstr(cause, "Uncaught exception");
    if (thrown && strstr(thrown, ": "))
        cause = strstr(thrown, ": ") + 2;

    if (!*cause)
        cause = describe_ending(status);

    int length = (int)strcspn(cause, "\n");
    if (!outcome->running && scenario->network.kind == NETWORK_PLATFORM)
        error_format(error, "SimGrid cannot use the platform %s: %.*s", scenario->network.path,
                     length, cause);
    else
        error_format(error, "SimGrid stopped: %.*s", length, cause);
}

static uint32_t count_at_once(void) {
    cpu_set_t cpus;
    int count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
    return count < MOST_AT_ONCE ? (uint32_t)count : MOST_AT_ONCE;
}

bool simulations_run(const struct workload *workload, const struct scenario *scenarios,
                     struct outcome **outcomes, uint32_t count, uint32_t *failed,
                     struct error *error) {
    struct child children[MOST_AT_ONCE] = {0};
    struct progress progress = {.label = "Replaying"};
    uint32_t at_once = count_at_once(), started = 0, ended = 0;
    uint64_t total = count * count_instructions(workload);
    bool done = true;

    signal(SIGCHLD, SIG_DFL);

    /* Waiting for them in order makes the first failure the same every time. */
    while (done && ended < count) {
        struct child *oldest = &children[ended % at_once];
        int status = 0;
        if (started < count && started - ended < at_once) {
            done = start(&children[started % at_once], workload, &scenarios[started],
                         &outcomes[started], error);
            started++;
        } else if (waitpid(oldest->pid, &status, WNOHANG) == 0) {
            uint64_t instructions = 0;
            for (uint32_t i = 0; i < started; i++)
                instructions += SHARED_LOAD(outcomes[i]->instructions);
            progress_show(&progress, instructions, total);
            usleep(POLL_US);
        } else {
            done = outcomes[ended]->done;
            *error = outcomes[ended]->error;
            if (!done && !*error->text)
                explain_abort(oldest, &scenarios[ended], outcomes[ended], status, error);
            close(oldest->log);
            oldest->pid = 0;
            ended += done;
        }
    }

    progress_end(&progress);
    for (uint32_t i = 0; i < at_once; i++)
        if (children[i].pid && kill(children[i].pid, SIGKILL) == 0)
            waitpid(children[i].pid, NULL, 0);

    *failed = ended;
    return done;
}
