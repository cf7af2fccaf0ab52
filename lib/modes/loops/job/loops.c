/* The loop mode: the progress of marked loops, for loop-report and spot's timeseries. */
#include "base/clock.h"
#include "base/filter.h"
#include "job/core/job_mode.h"
#include "modes/loops/series.h"
#include "os/tasks.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LOOP_LIMIT = 64, BLOCK_LIMIT = 4096 };

/* All runs of the loops of one name, on all threads. */
struct loop {
    const char *name;
    uint64_t iterations, ns;
    struct series series;
};

struct loops {
    const struct ranktap_host *host;
    struct filter targets;
    int64_t first_width;
    uint32_t block_limit;
    double least_row_ns; /* The shortest time that a row of the report should cover. */
    bool main_thread_only;

    pthread_mutex_t lock; /* Guards the rest. */
    bool left_some_out;
    uint32_t count;
    struct loop all[LOOP_LIMIT];
};

/* A thread follows one loop at a time: the outermost target. */
struct follower {
    struct loop *loop;
    uint32_t depth;
    const char *refused; /* The last name not followed; its iterations then cost little. */
    uint64_t counted_ns; /* The loop's time has been counted up to this moment. */
    uint64_t began_ns;   /* Of the open iteration, or 0. */
    int64_t number;
};

static void loops_close(void *state) {
    struct loops *loops = state;
    for (uint32_t i = 0; i < loops->count; i++)
        series_free(&loops->all[i].series);

    filter_free(&loops->targets);
    pthread_mutex_destroy(&loops->lock);
    free(loops);
}

/* spot spells the options with a prefix, and loop-report without. */
static const char *setting(const struct ranktap_host *host, const struct ranktap_channel *channel,
                           const char *prefixed, const char *otherwise) {
    const char *value = host->option(channel, prefixed);
    if (!value)
        value = host->option(channel, prefixed + strlen("timeseries."));
    return value ? value : otherwise;
}

static bool loops_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                       void **state) {
    bool wanted = host->enabled(channel, "timeseries") || host->enabled(channel, "summary");
    struct loops *loops = wanted ? calloc(1, sizeof *loops) : NULL;
    if (!loops)
        return false;

    long rows = strtol(setting(host, channel, "timeseries.maxrows", "0"), NULL, 10);
    long width = strtol(setting(host, channel, "timeseries.iteration_interval", "0"), NULL, 10);
    double seconds = strtod(setting(host, channel, "timeseries.time_interval", "0"), NULL);
    const char *targets = setting(host, channel, "timeseries.target_loops", NULL);

    loops->host = host;
    loops->block_limit = rows > 0 && rows < BLOCK_LIMIT ? (uint32_t)rows : BLOCK_LIMIT;
    loops->first_width = width > 0 ? width : 1;
    loops->least_row_ns = width > 0 ? 0 : seconds * 1e9;
    loops->main_thread_only = host->enabled(channel, "main_thread_only");
    pthread_mutex_init(&loops->lock, NULL);

    struct error ignored; /* The list was checked when the config was parsed. */
    if (targets && !filter_parse(&loops->targets, targets, &ignored)) {
        loops_close(loops);
        return false;
    }

    host->watch(channel, RANKTAP_LOOP);
    *state = loops;
    return true;
}

static void loops_thread_start(struct ranktap_scope *scope) {
    const struct loops *loops = scope->state;
    if (!loops->main_thread_only || thread_id() == getpid())
        scope->local = calloc(1, sizeof(struct follower));
}

static void loops_thread_stop(struct ranktap_scope *scope) { free(scope->local); }

static struct loop *loop_named(struct loops *loops, const char *name) {
    for (uint32_t i = 0; i < loops->count; i++) {
        if (strcmp(loops->all[i].name, name) == 0)
            return &loops->all[i];
    }

    if (loops->count == LOOP_LIMIT ||
        !series_init(&loops->all[loops->count].series, loops->first_width, loops->block_limit)) {
        loops->left_some_out = true;
        return NULL;
    }

    loops->all[loops->count].name = name;
    return &loops->all[loops->count++];
}

static void follow(struct loops *loops, struct follower *follower,
                   const struct ranktap_frame *frame) {
    struct loop *loop = NULL;
    if (frame->name != follower->refused &&
        (!loops->targets.rules.count || filter_matches(&loops->targets, frame->name))) {
        pthread_mutex_lock(&loops->lock);
        loop = loop_named(loops, frame->name);
        pthread_mutex_unlock(&loops->lock);
    }

    if (loop)
        *follower = (struct follower){loop, frame->depth, .counted_ns = clock_monotonic_ns()};
    else
        *follower = (struct follower){.refused = frame->name};
}

static bool is_nested(const struct follower *follower, const struct ranktap_frame *frame) {
    return follower->loop && frame->depth > follower->depth;
}

static bool is_followed(const struct follower *follower, const struct ranktap_frame *frame) {
    return follower->loop && frame->depth == follower->depth &&
           (frame->name == follower->loop->name || strcmp(frame->name, follower->loop->name) == 0);
}

/* Counts the loop's time up to now, and the open iteration if there is one. */
static void count_progress(struct loops *loops, struct follower *follower) {
    struct loop *loop = follower->loop;
    uint64_t now_ns = clock_monotonic_ns();

    pthread_mutex_lock(&loops->lock);
    loop->ns += now_ns - follower->counted_ns;
    if (follower->began_ns) {
        loop->iterations++;
        series_add(&loop->series, follower->number, now_ns - follower->began_ns);
    }
    pthread_mutex_unlock(&loops->lock);

    follower->counted_ns = now_ns;
    follower->began_ns = 0;
}

static void loops_enter(struct ranktap_scope *scope, const struct ranktap_frame *frame) {
    if (scope->local && !is_nested(scope->local, frame))
        follow(scope->state, scope->local, frame);
}

static void loops_leave(struct ranktap_scope *scope, const struct ranktap_frame *frame) {
    struct follower *follower = scope->local;
    if (!follower || is_nested(follower, frame))
        return;

    if (is_followed(follower, frame))
        count_progress(scope->state, follower);
    follower->loop = NULL;
}

static void loops_iteration(struct ranktap_scope *scope, const struct ranktap_frame *frame,
                            int64_t number, bool begins) {
    struct follower *follower = scope->local;
    if (!follower || is_nested(follower, frame))
        return;

    if (!is_followed(follower, frame)) /* Recording may have begun inside the loop. */
        follow(scope->state, follower, frame);
    if (follower->began_ns) /* A `continue` can skip the mark that ends an iteration. */
        count_progress(scope->state, follower);

    if (follower->loop && begins) {
        follower->number = number;
        follower->began_ns = clock_monotonic_ns();
    }
}

static void report_loop(const struct loops *loops, const struct loop *loop,
                        struct ranktap_channel *channel) {
    const struct ranktap_host *host = loops->host;
    const char *path[] = {"timeseries", loop->name, NULL, NULL};
    char first[24];

    host->table_value(channel, path, "loop.iterations", "count", (double)loop->iterations);
    host->table_value(channel, path, "loop.time", "ns", (double)loop->ns);
    host->table_value(channel, path, "loop.width", "count", (double)loop->series.width);
    host->table_value(channel, path, "loop.interval", "ns", loops->least_row_ns);

    path[2] = first;
    for (uint32_t i = 0; i < loop->series.count; i++) {
        double iterations = (double)loop->series.blocks[i].iterations,
               ns = (double)loop->series.blocks[i].ns;
        snprintf(first, sizeof first, "%" PRId64, series_first_iteration(&loop->series, i));
        host->table_value(channel, path, "loop.iterations", "count", iterations);
        host->table_value(channel, path, "loop.time", "ns", ns);
        if (ns > 0)
            host->table_value(channel, path, "loop.rate", "iter/s", iterations * 1e9 / ns);
    }
}

static void loops_flush(void *state, struct ranktap_channel *channel) {
    struct loops *loops = state;
    struct error warning;

    pthread_mutex_lock(&loops->lock);
    for (uint32_t i = 0; i < loops->count; i++)
        report_loop(loops, &loops->all[i], channel);

    if (loops->left_some_out) {
        error_format(&warning,
                     "only the first %" PRIu32 " loops were followed; choose with target_loops",
                     loops->count);
        loops->host->warn(channel, warning.text);
    }

    pthread_mutex_unlock(&loops->lock);
}

/* Only the merged profile can tell, since a single rank may well take no part in a loop. */
static void warn_if_no_loop_ran(struct profile *profile, const struct ranktap_channel *channel) {
    const struct spec_channel *spec = channel->spec;
    if ((spec_enabled(spec, "timeseries") || spec_enabled(spec, "summary")) && !profile->part &&
        profile_find_table(profile, TABLE_TIMESERIES) == PROFILE_NONE)
        profile_add_warning(profile, &(struct profile_warning){
                                         .text = "there is no loop to report: none was marked with "
                                                 "CALI_MARK_LOOP_BEGIN, or none is a target"});
}

static const struct ranktap_mode loops_mode = {.abi = RANKTAP_MODE_ABI,
                                               .name = "loops",
                                               .open = loops_open,
                                               .thread_start = loops_thread_start,
                                               .thread_stop = loops_thread_stop,
                                               .enter = loops_enter,
                                               .leave = loops_leave,
                                               .iteration = loops_iteration,
                                               .flush = loops_flush,
                                               .close = loops_close};

const struct job_mode loops_job = {
    .order = 30, .mode = &loops_mode, .complete = warn_if_no_loop_ran};
