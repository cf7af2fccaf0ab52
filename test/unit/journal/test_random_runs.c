/* Random runs through the journal, the tree and the view, against a model that adds each step of
 * the clock to every open path. */
#include "recorder.h"

#include <stdio.h>

enum { CHANNELS = 2, DEPTH = 3, NAMES = 4, FIRST_CALL = 3, PATHS = 125 /* (NAMES + 1) ^ DEPTH */ };

/* A path is a number whose digits are these. Workers never use the lead's region names, since that
 * would move their regions up; test_view.c covers it. */
static const char *const names[2][NAMES + 1] = {{NULL, "a", "b", "MPI_Send", "MPI_Ssend"},
                                                {NULL, "x", "y", "MPI_Bsend", "MPI_Rsend"}};

struct tally {
    uint64_t calls, ticks, mpi_ticks, own_ticks, messages, bytes;
    unsigned peers; /* A bit for each, here and beneath. */
};

struct run {
    struct recorder recorder;
    uint64_t seed;
    uint32_t channels[CHANNELS];
    unsigned recording; /* A bit for each channel. */
    bool in_run;
    int path[RECORDER_THREADS];
    struct tally tallies[CHANNELS][RECORDER_THREADS][PATHS];
    uint64_t run_ticks[CHANNELS], mpi_ticks[CHANNELS][RECORDER_THREADS],
        sent[CHANNELS][RECORDER_SIZE];
};

static int parent_of(int path) { return path / (NAMES + 1); }

static bool is_call(int path) { return path % (NAMES + 1) >= FIRST_CALL; }

static void pass_time(struct run *run) {
    uint64_t ticks = 1 + random_below(&run->seed, 1000);
    run->recorder.now += ticks;
    for (int i = 0; i < CHANNELS * RECORDER_THREADS; i++) {
        int channel = i % CHANNELS, thread = i / CHANNELS, path = run->path[thread];
        struct tally *tallies = run->tallies[channel][thread];
        if (!(run->recording >> channel & 1))
            continue;
        run->run_ticks[channel] += run->in_run && thread == 0 ? ticks : 0;
        run->mpi_ticks[channel][thread] += run->in_run && is_call(path) ? ticks : 0;
        tallies[path].own_ticks += ticks;
        for (int at = path; at; at = parent_of(at)) {
            tallies[at].ticks += ticks;
            tallies[at].mpi_ticks += is_call(path) ? ticks : 0;
        }
    }
}

static void enter(struct run *run, int thread) {
    int digit = 1 + (int)random_below(&run->seed, NAMES);
    int path = run->path[thread] = run->path[thread] * (NAMES + 1) + digit;
    int peer = (int)random_below(&run->seed, RECORDER_SIZE);
    uint64_t bytes = random_next(&run->seed) >> 12;
    recorder_enter(&run->recorder, thread, is_call(path) ? JOURNAL_MPI_CALL : JOURNAL_REGION,
                   names[thread > 0][digit]);
    if (is_call(path))
        recorder_add(&run->recorder, thread, 0, 0, peer, bytes);
    for (int channel = 0; channel < CHANNELS; channel++) {
        struct tally *tallies = run->tallies[channel][thread];
        bool recording = run->recording >> channel & 1;
        tallies[path].calls += recording;
        if (!recording || !is_call(path))
            continue;
        tallies[path].messages++;
        tallies[path].bytes += bytes;
        run->sent[channel][peer] += bytes;
        for (int at = path; at; at = parent_of(at))
            tallies[at].peers |= 1u << peer;
    }
}

static void leave(struct run *run, int thread) {
    recorder_leave(&run->recorder, thread);
    run->path[thread] = parent_of(run->path[thread]);
}

static void begin_roots(struct run *run, unsigned recording, bool in_run) {
    char name[32];
    run->recording = recording;
    run->in_run = in_run;
    snprintf(name, sizeof name, "%u,%u", recording & 1 ? run->channels[0] : 0,
             recording & 2 ? run->channels[1] : 0);
    for (int thread = 0; thread < RECORDER_THREADS; thread++)
        recorder_enter(&run->recorder, thread, in_run ? JOURNAL_ROOT_IN_RUN : JOURNAL_ROOT, name);
}

static void end_roots(struct run *run) {
    for (int thread = 0; thread < RECORDER_THREADS; thread++) {
        while (run->path[thread])
            leave(run, thread);
        recorder_leave(&run->recorder, thread);
    }
}

/* Ends with frames open, as a killed run does. */
static void play(struct run *run) {
    begin_roots(run, 3, true);
    for (int step = 0; step < 600; step++) {
        int thread = (int)random_below(&run->seed, RECORDER_THREADS), path = run->path[thread];
        if (random_below(&run->seed, 60) == 0) {
            end_roots(run);
            begin_roots(run, random_below(&run->seed, 4), step % 2);
        } else if (is_call(path) || path >= PATHS / (NAMES + 1) ||
                   (path && random_below(&run->seed, 3) == 0)) {
            leave(run, thread);
        } else {
            enter(run, thread);
        }
        pass_time(run);
    }
}

static uint32_t find_path(const struct profile *profile, int path, bool worker) {
    uint32_t node = PROFILE_ROOT;
    for (int unit = PATHS / (NAMES + 1); unit && node != PROFILE_NONE; unit /= NAMES + 1) {
        const char *name = names[worker][path / unit % (NAMES + 1)];
        if (path >= unit)
            node = name ? profile_find_node(profile, node, name) : PROFILE_NONE;
    }
    return node;
}

static uint64_t or_absent(uint64_t value) { return value ? value : ABSENT; }

/* Counts add up over threads; the time is the slowest thread's. */
static void check_path(const struct profile *profile, int path, bool worker,
                       const struct tally *one, const struct tally *other) {
    uint32_t node = find_path(profile, path, worker);
    assert_int_equal(value_of(profile, node, METRIC_CALLS), or_absent(one->calls + other->calls));
    if (node == PROFILE_NONE)
        return;
    assert_int_equal(value_of(profile, node, METRIC_TIME),
                     one->ticks > other->ticks ? one->ticks : other->ticks);
    assert_int_equal(value_of(profile, node, "sent"), or_absent(one->bytes + other->bytes));
    assert_int_equal(value_of(profile, node, "sent.count"),
                     or_absent(one->messages + other->messages));
    assert_int_equal(value_of(profile, node, "sent.peers"),
                     or_absent((uint64_t)__builtin_popcount(one->peers | other->peers)));
    if (worker)
        return;
    assert_int_equal(value_of(profile, node, METRIC_SELF), one->own_ticks);
    assert_int_equal(value_of(profile, node, METRIC_COMPUTE),
                     is_call(path) ? ABSENT : one->ticks - one->mpi_ticks);
}

static void check_totals(const struct run *run, int channel, const struct profile *profile) {
    uint64_t mpi_ticks = 0, calls = 0, ticks = 0;
    for (int thread = 0; thread < RECORDER_THREADS; thread++) {
        if (run->mpi_ticks[channel][thread] > mpi_ticks)
            mpi_ticks = run->mpi_ticks[channel][thread];
    }
    assert_int_equal(profile->ranks.items[0].run_ns, run->run_ticks[channel]);
    assert_int_equal(profile->ranks.items[0].mpi_ns, mpi_ticks);
    for (int path = FIRST_CALL; path < PATHS; path += NAMES + 1) {
        calls += run->tallies[channel][0][path].calls;
        ticks += run->tallies[channel][0][path].ticks;
    }
    uint32_t row = node_at(profile, PROFILE_TABLES, "mpi/MPI_Send");
    assert_int_equal(value_of(profile, row, METRIC_CALLS), or_absent(calls));
    assert_int_equal(value_of(profile, row, METRIC_TIME), or_absent(ticks));
    uint64_t sent[RECORDER_SIZE] = {0};
    for (uint32_t i = 0; i < profile->pairs.count; i++)
        sent[profile->pairs.items[i].to] = profile->pairs.items[i].bytes;
    assert_memory_equal(sent, run->sent[channel], sizeof sent);
}

TEST(each_channel_sees_what_the_model_saw) {
    for (uint64_t seed = 0; seed < 60; seed++) {
        struct run *run = calloc(1, sizeof *run);
        assert_that(run);
        run->seed = seed;
        recorder_open(&run->recorder);
        for (int channel = 0; channel < CHANNELS; channel++) /* Keeps sum, count, peers, matrix. */
            run->channels[channel] =
                recorder_channel(&run->recorder, "view mpi true;value 0 sent bytes 195");
        play(run);
        for (int channel = 0; channel < CHANNELS; channel++) {
            struct profile *profile = recorder_view(&run->recorder, run->channels[channel], NULL);
            struct tally(*tallies)[PATHS] = run->tallies[channel];
            for (int path = 1; path < PATHS; path++) {
                check_path(profile, path, false, &tallies[0][path], &(struct tally){0});
                check_path(profile, path, true, &tallies[1][path], &tallies[2][path]);
            }
            check_totals(run, channel, profile);
            profile_free(profile);
        }
        recorder_close(&run->recorder);
        free(run);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_channel_sees_what_the_model_saw),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
