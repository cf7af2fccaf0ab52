/* A run of four ranks with round numbers, for the tests of the reporter.
 *
 *   MPI_Init          500 ms, outside the run time of 100 ms
 *   main              100 ms
 *     work            20, 40, 60, 80 ms on ranks 0 to 3
 *     halo            the rest
 *       MPI_Send      10 messages of 100 * (rank + 1) bytes to the right, in no time
 *       MPI_Recv      all of halo's time, and the left neighbour's messages
 *     io              rank 1 alone, in no time
 *       MPI_Send      1 empty message to rank 0, which never receives it
 */
#pragma once

#include "tools/report/render.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define MS UINT64_C(1000000)

#define assert_near(value, expected) assert_true(fabsl((value) - (long double)(expected)) < 1e-9L)

/* The node at "a/b/c", added if need be. Names that start with MPI_ are MPI calls. */
static inline uint32_t node_at(struct profile *profile, const char *path) {
    char *copy = strdup(path), *rest = copy;
    uint32_t node = PROFILE_ROOT;
    for (const char *name; (name = strsep(&rest, "/"));)
        node =
            profile_node(profile, node, strncmp(name, "MPI_", 4) ? "region" : ATTRIBUTE_MPI, name);
    free(copy);
    return node;
}

static inline uint32_t function_row(struct profile *profile, const char *name) {
    return profile_node(profile, profile_table(profile, TABLE_FUNCTIONS), ATTRIBUTE_MPI, name);
}

static inline void put(struct profile *profile, uint32_t node, const char *metric, uint32_t rank,
                       profile_number value) {
    profile_add_value(profile, node, profile_metric(profile, metric, ""), rank, value);
}

static inline void visit(struct profile *profile, uint32_t node, uint32_t rank, uint64_t calls,
                         uint64_t ns, uint64_t self_ns) {
    put(profile, node, METRIC_CALLS, rank, calls);
    put(profile, node, METRIC_TIME, rank, ns);
    put(profile, node, METRIC_SELF, rank, self_ns);
}

static inline void add_sample_calls(struct profile *profile, uint32_t rank, uint32_t send,
                                    uint32_t receive, uint64_t more_sends) {
    static const char *const classes[] = {"p2p.sent.size.7", "p2p.sent.size.8", "p2p.sent.size.9",
                                          "p2p.sent.size.9"};
    uint64_t wait_ns = MS * 20 * (4 - rank);
    visit(profile, send, rank, 10 + more_sends, 0, 0);
    put(profile, send, "p2p.sent", rank, 1000 * (rank + 1));
    put(profile, send, "p2p.sent.count", rank, 10 + more_sends);
    put(profile, send, classes[rank], rank, 10);
    visit(profile, receive, rank, 10, wait_ns, wait_ns);
    put(profile, receive, "p2p.received", rank, 1000 * ((rank + 3) % 4 + 1));
    put(profile, receive, "p2p.received.count", rank, 10);
}

static inline void add_sample_rank(struct profile *profile, uint32_t rank) {
    uint64_t work_ns = MS * 20 * (rank + 1), wait_ns = 100 * MS - work_ns;
    profile_add_rank(profile,
                     &(struct profile_rank){rank, rank < 2 ? "a" : "b", 100 * MS, wait_ns});
    visit(profile, PROFILE_ROOT, rank, 1, 600 * MS, 0);
    visit(profile, node_at(profile, "MPI_Init"), rank, 1, 500 * MS, 500 * MS);
    visit(profile, function_row(profile, "MPI_Init"), rank, 1, 500 * MS, 500 * MS);
    visit(profile, node_at(profile, "main"), rank, 1, 100 * MS, 0);
    visit(profile, node_at(profile, "main/work"), rank, 10, work_ns, work_ns);
    visit(profile, node_at(profile, "main/halo"), rank, 10, wait_ns, 0);
    uint32_t send = node_at(profile, "main/halo/MPI_Send");
    add_sample_calls(profile, rank, send, node_at(profile, "main/halo/MPI_Recv"), 0);
    send = function_row(profile, "MPI_Send");
    add_sample_calls(profile, rank, send, function_row(profile, "MPI_Recv"), rank == 1);
    profile_add_pair(profile,
                     &(struct profile_pair){rank, (rank + 1) % 4, 10, UINT64_C(1000) * (rank + 1)});
    if (rank != 1)
        return;
    visit(profile, node_at(profile, "main/io"), rank, 1, 0, 0);
    visit(profile, node_at(profile, "main/io/MPI_Send"), rank, 1, 0, 0);
    put(profile, node_at(profile, "main/io/MPI_Send"), "p2p.sent.count", rank, 1);
    put(profile, node_at(profile, "main/io/MPI_Send"), "p2p.sent.size.0", rank, 1);
    put(profile, send, "p2p.sent.size.0", rank, 1);
    profile_add_pair(profile, &(struct profile_pair){1, 0, 1, 0});
}

static inline struct profile *sample_profile(void) {
    struct profile *profile = profile_new();
    profile->size = 4;
    for (uint32_t rank = 0; rank < 4; rank++)
        add_sample_rank(profile, rank);
    profile_finish(profile);
    return profile;
}

/* A profile with `present` of `size` ranks and nothing else. */
static inline struct profile *bare_profile(uint32_t present, uint32_t size) {
    struct profile *profile = profile_new();
    profile->size = size;
    for (uint32_t rank = 0; rank < present; rank++)
        profile_add_rank(profile, &(struct profile_rank){rank, "a", 100 * MS, PROFILE_UNMEASURED});
    return profile;
}

static inline struct summary summary_of(struct profile *profile, uint32_t rank) {
    struct summary summary;
    struct error error;
    profile_finish(profile);
    assert_true(summary_build(&summary, profile, rank, &error));
    return summary;
}

/* Frees the profile. The caller frees the text. */
static inline char *render(const struct renderer *renderer, struct profile *profile,
                           struct render_options options) {
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    struct summary summary = summary_of(profile, PROFILE_NONE);
    bool running =
        profile->positions.count && !strcmp(profile->positions.items[0].state, "running");
    if (renderer->begin)
        renderer->begin(out, &options);
    assert_true(
        renderer->run(out, &(struct render_run){"run.cali", true, running, &summary}, 0, &options));
    assert_true(!renderer->end || renderer->end(out, NULL, NULL, &options));
    assert_int_equal(fclose(out), 0);
    summary_free(&summary);
    profile_free(profile);
    return text;
}

static inline void assert_contains(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("'%s' is not in:\n%s", part, text);
}
