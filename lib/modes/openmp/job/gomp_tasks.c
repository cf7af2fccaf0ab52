/* A task that a thread runs while it waits is work. libgomp copies a task's data and writes into
 * it, so we cannot add the body's address there. Each body gets a function of its own instead. */
#include "modes/openmp/job/gomp_tasks.h"

#include "job/process/interposing.h"
#include "modes/openmp/job/sites.h"
#include "modes/openmp/job/team.h"

/* clang-format off */
#define EIGHT(X, p) X(p##0) X(p##1) X(p##2) X(p##3) X(p##4) X(p##5) X(p##6) X(p##7)
#define SIXTY_FOUR(X, p) EIGHT(X, p##0) EIGHT(X, p##1) EIGHT(X, p##2) EIGHT(X, p##3) \
                         EIGHT(X, p##4) EIGHT(X, p##5) EIGHT(X, p##6) EIGHT(X, p##7)
/* The numbers from 0 to 255, in octal. */
#define EACH_BODY(X) SIXTY_FOUR(X, 00) SIXTY_FOUR(X, 01) SIXTY_FOUR(X, 02) SIXTY_FOUR(X, 03)
/* clang-format on */
enum { BODY_LIMIT = 256 };

static gomp_body *bodies[BODY_LIMIT];

FORWARDING OUT_OF_LINE static void ranktap_run_task(void *data, gomp_body *body) {
    team_self.tasks += team_self.slot != NULL;
    if (team_self.since_ticks || !team_self.slot) {
        body(data);
        return;
    }

    /* A worker in the region's last barrier has left the team, for all that the sampler knows. */
    struct team_member before = team_member;
    SHARED_STORE(team_member.team, &team_self.team->start);
    team_resume_for_task();

    body(data);

    team_pause();
    SHARED_STORE(team_member.team, before.team);
    SHARED_STORE(team_member.is_idle, before.is_idle);
}

#define DEFINE_TASK(number)                                   \
    FORWARDING static void ranktap_task##number(void *data) { \
        ranktap_run_task(data, ACQUIRE(bodies[number]));      \
    }
#define TASK(number) ranktap_task##number,

EACH_BODY(DEFINE_TASK)

/* Past the limit, the body runs as it is. */
OUT_OF_LINE static gomp_body *assign_task(gomp_body *body) {
    static gomp_body *const tasks[BODY_LIMIT] = {EACH_BODY(TASK)};

    for (int i = 0; i < BODY_LIMIT; i++) {
        gomp_body *taken = NULL;
        if (__atomic_compare_exchange_n(&bodies[i], &taken, body, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE) ||
            taken == body)
            return tasks[i];
    }

    return body;
}

HOT_INLINE gomp_body *timed_task(const struct site *site) {
    gomp_body **task = &((struct site *)site)->timed_task;
    if (UNLIKELY(!ACQUIRE(*task)))
        PUBLISH(*task, assign_task((gomp_body *)site->address));
    return ACQUIRE(*task);
}

/* Older compilers pass fewer arguments, and the flags tell libgomp not to read the others. */
FORWARDING static void ranktap_task(gomp_body *body, void *data, void *copy, long bytes,
                                    long alignment, bool may_defer, unsigned flags, void **depends,
                                    int priority, void *detach) {
    const struct site *site = site_find((const void *)body, CALL_task);
    ((__typeof__(&ranktap_task))site->function)(team_works_for_gomp() ? timed_task(site) : body,
                                                data, copy, bytes, alignment, may_defer, flags,
                                                depends, priority, detach);
}

/* The call waits for its tasks. Both forms have arguments of the same sizes. */
#define DEFINE_TASK_LOOP(name)                                                                   \
    FORWARDING static void ranktap_##name(gomp_body *body, void *data, void *copy, long bytes,   \
                                          long alignment, unsigned flags, unsigned long tasks,   \
                                          int priority, long start, long end, long step) {       \
        const struct site *site = site_find((const void *)body, CALL_##name);                    \
        gomp_body *task = team_works_for_gomp() ? timed_task(site) : body;                       \
        if (task != body)                                                                        \
            team_pause();                                                                        \
        ((__typeof__(&ranktap_##name))site->function)(task, data, copy, bytes, alignment, flags, \
                                                      tasks, priority, start, end, step);        \
        if (task != body)                                                                        \
            team_resume();                                                                       \
    }

DEFINE_TASK_LOOP(taskloop)
DEFINE_TASK_LOOP(taskloop_ull)

void *const gomp_tasks[GOMP_CALLS] = {[CALL_task] = (void *)ranktap_task,
                                      [CALL_taskloop] = (void *)ranktap_taskloop,
                                      [CALL_taskloop_ull] = (void *)ranktap_taskloop_ull};
