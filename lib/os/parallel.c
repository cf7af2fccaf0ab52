#include "os/parallel.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdbool.h>
#include <unistd.h>

struct lane {
    const struct parallel_work *work;
    uint32_t number;
    uint32_t stride; /* The number of lanes that run. */
    pthread_t thread;
    sem_t start, turn;
    struct lane *next;
};

static bool are_several;
static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;

uint32_t parallel_lanes_available(void) {
    cpu_set_t cpus;
    int count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
    return count < LANES_LIMIT ? (uint32_t)count : LANES_LIMIT;
}

static void run_lane(struct lane *lane) {
    const struct parallel_work *work = lane->work;
    void *state = (char *)work->lanes + lane->number * work->lane_bytes;

    for (uint32_t item = lane->number; item < work->items; item += lane->stride) {
        work->begin(state, item);
        if (work->in_turn) {
            TEMP_FAILURE_RETRY(sem_wait(&lane->turn));
            work->in_turn(state, item);
            sem_post(&lane->next->turn);
        }

        if (work->finish)
            work->finish(state, item);
    }
}

static void *run_thread(void *given) {
    struct lane *lane = given;
    TEMP_FAILURE_RETRY(sem_wait(&lane->start));
    run_lane(lane);
    return NULL;
}

/* Returns how many lanes there are. Each waits for its start, when that is known. */
static uint32_t create_threads(struct lane *lanes, uint32_t wanted) {
    uint32_t count = 1;
    while (count < wanted &&
           pthread_create(&lanes[count].thread, NULL, run_thread, &lanes[count]) == 0)
        count++;
    return count;
}

void parallel_run(const struct parallel_work *work) {
    struct lane lanes[LANES_LIMIT];
    for (uint32_t i = 0; i < LANES_LIMIT; i++) {
        lanes[i] = (struct lane){.work = work, .number = i};
        sem_init(&lanes[i].start, 0, 0);
        sem_init(&lanes[i].turn, 0, i == 0);
    }

    uint32_t count = create_threads(lanes, work->lane_count);
    if (count > 1)
        are_several = true;

    for (uint32_t i = 0; i < count; i++) {
        lanes[i].stride = count;
        lanes[i].next = &lanes[(i + 1) % count];
        sem_post(&lanes[i].start);
    }

    run_lane(&lanes[0]);
    for (uint32_t i = 1; i < count; i++)
        pthread_join(lanes[i].thread, NULL);
    if (count > 1)
        are_several = false;

    for (uint32_t i = 0; i < LANES_LIMIT; i++) {
        sem_destroy(&lanes[i].start);
        sem_destroy(&lanes[i].turn);
    }
}

void parallel_lock(void) {
    if (are_several)
        pthread_mutex_lock(&shared_lock);
}

void parallel_unlock(void) {
    if (are_several)
        pthread_mutex_unlock(&shared_lock);
}
