#include "journal/view_team_samples.h"

#include "profile/accumulate.h"
#include "profile/places.h"
#include "profile/stacks.h"
#include "profile/teams.h"

#include <stdlib.h>

static long line_of(const char *location) {
    return code_has_line(location) ? strtol(strrchr(location, ':') + 1, NULL, 10) : 0;
}

typedef bool place_test(const char *place, const struct named_frame *frame);

static bool is_in_same_function(const char *place, const struct named_frame *frame) {
    const char *suffix = strstr(frame->function, SUFFIX_PARALLEL_BODY);
    size_t length = suffix ? (size_t)(suffix - frame->function) : strlen(frame->function);
    return strncmp(place, frame->function, length) == 0 && place[length] == '\t';
}

static bool is_earlier_in_file(const char *place, const struct named_frame *frame) {
    const char *location = place_location(place);
    if (!code_has_line(location) || line_of(location) > line_of(frame->line))
        return false;

    size_t file_length = (size_t)(strrchr(location, ':') - location);
    return strncmp(location, frame->line, file_length + 1) == 0;
}

/* Of the regions that pass the test, the last that begins by the frame's line, or failing that the
 * first. PROFILE_NONE if none passes. */
static uint32_t region_around(const struct profile *profile, uint32_t table,
                              const struct named_frame *frame, place_test *passes) {
    const struct profile_node *nodes = profile->nodes.items;
    long line = line_of(frame->line), best_line = -1;
    uint32_t best = PROFILE_NONE;

    for (uint32_t row = nodes[table].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        if (!passes(nodes[row].name, frame))
            continue;

        long first_line = line_of(place_location(nodes[row].name));
        if (first_line <= line && first_line > best_line) {
            best = row;
            best_line = first_line;
        } else if (best == PROFILE_NONE) {
            best = row;
        }
    }

    return best;
}

/* By the stack's outermost body. Names come first, since a program may have no lines. */
static uint32_t region_of(const struct profile *profile, uint32_t table,
                          const struct sampled_stack *stack) {
    const struct named_frame *end = stack->frames + stack->depth, *body = NULL;
    for (const struct named_frame *frame = stack->frames; frame < end; frame++) {
        if (strstr(frame->function, SUFFIX_PARALLEL_BODY))
            body = frame;
    }
    if (!body)
        return PROFILE_NONE;

    uint32_t row = region_around(profile, table, body, is_in_same_function);

    /* A task that runs at the region's last barrier lies directly beneath the region's starter. */
    bool may_be_task = strcmp(stack->runtime_metric, METRIC_TEAM_TASKS) == 0;
    if (row == PROFILE_NONE && may_be_task && body + 1 < end)
        row = region_around(profile, table, body + 1, is_in_same_function);

    /* Where clang has started the region by a jump, the body is named after the wrong function. */
    if (row == PROFILE_NONE)
        row = region_around(profile, table, body, is_earlier_in_file);
    return row;
}

void team_samples_add(struct profile *profile, uint32_t rank, const struct sampled_stack *stack) {
    uint32_t table = profile_find_node(profile, PROFILE_TABLES, TABLE_TEAMS);
    uint32_t row = table == PROFILE_NONE ? PROFILE_NONE : region_of(profile, table, stack);
    if (row == PROFILE_NONE)
        return;

    uint32_t metric = profile_metric(profile, stack->runtime_metric, "ns");
    profile_accumulate(profile, row, metric, rank, stack->ns);
    profile_accumulate(profile, table, metric, rank, stack->ns);
}
