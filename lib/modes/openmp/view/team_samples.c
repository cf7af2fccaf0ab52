#include "modes/openmp/view/team_samples.h"

#include "modes/openmp/team_rows.h"
#include "profile/accumulate.h"
#include "profile/stacks.h"

/* A code in a region's body, or in a call that started it. */
struct team_anchor {
    uint64_t code;
    uint32_t row; /* Of TABLE_TEAMS. */
    bool counts_for_run;
};

struct team_samples {
    struct profile *profile;
    uint32_t rank;
    ARRAY(struct team_anchor) anchors;
};

static void add_anchor(struct team_samples *samples, uint64_t code, struct destination to) {
    if (!code)
        return;

    struct team_anchor *anchor = ARRAY_ADD(samples->anchors);
    samples->profile->failed |= !anchor;
    if (anchor)
        *anchor = (struct team_anchor){code, to.function, !to.hidden};
}

static struct team_samples find_anchors(struct profile *profile,
                                        const struct journal_contents *contents,
                                        const struct destination *destinations) {
    struct team_samples samples = {.profile = profile, .rank = contents->header.rank};
    uint32_t table = profile_find_table(profile, TABLE_TEAMS);

    for (uint32_t i = 0; table != PROFILE_NONE && i < contents->nodes.count; i++) {
        const struct listed_node *listed = &contents->nodes.items[i];
        if (!team_row_is_of(listed, TABLE_TEAMS) || destinations[i].node != table ||
            destinations[i].function == PROFILE_NONE)
            continue;

        struct team_codes codes = team_row_codes(listed);
        add_anchor(&samples, codes.region, destinations[i]);
        add_anchor(&samples, codes.spare, destinations[i]);
    }

    return samples;
}

static bool is_in_function_of(const char *place, const struct named_frame *frame) {
    const char *suffix = strstr(frame->function, SUFFIX_PARALLEL_BODY);
    size_t length = suffix ? (size_t)(suffix - frame->function) : strlen(frame->function);
    return strncmp(place, frame->function, length) == 0 && place[length] == '\t';
}

/* The last anchor that comes before the frame's code in its module, or NULL. */
static const struct team_anchor *anchor_before(const struct team_samples *samples,
                                               const struct named_frame *frame) {
    const struct team_anchor *best = NULL;
    for (uint32_t i = 0; i < samples->anchors.count; i++) {
        const struct team_anchor *anchor = &samples->anchors.items[i];
        if (JOURNAL_CODE_MODULE(anchor->code) != JOURNAL_CODE_MODULE(frame->code) ||
            anchor->code > frame->code)
            continue;

        if (!best || anchor->code > best->code ||
            (anchor->code == best->code && anchor->counts_for_run))
            best = anchor;
    }

    return best;
}

/* A loop's outermost body is its region's. But a task that runs at the region's last barrier lies
 * directly beneath the region's starter, and its code may be anywhere. */
static const struct team_anchor *anchor_of(const struct team_samples *samples,
                                           const struct sampled_stack *stack) {
    const struct named_frame *end = stack->frames + stack->depth, *body = NULL;
    for (const struct named_frame *frame = stack->frames; frame < end; frame++) {
        if (strstr(frame->function, SUFFIX_PARALLEL_BODY))
            body = frame;
    }

    if (!body)
        return NULL;

    const struct team_anchor *anchor = anchor_before(samples, body);
    if (strcmp(stack->runtime_metric, METRIC_TEAM_MAKING_TASKS) != 0 ||
        (anchor && is_in_function_of(samples->profile->nodes.items[anchor->row].name, body)))
        return anchor;

    for (const struct named_frame *caller = body + 1; caller < end; caller++) {
        anchor = anchor_before(samples, caller);
        if (anchor && anchor->code == caller->code)
            return anchor;
    }

    return NULL;
}

static void add_sample(void *state, const struct sampled_stack *stack) {
    const struct team_samples *samples = state;
    if (!stack->runtime_metric || stack->on_mpi_thread)
        return;

    const struct team_anchor *anchor = anchor_of(samples, stack);
    if (!anchor)
        return;

    struct profile *profile = samples->profile;
    uint32_t metric = profile_metric(profile, stack->runtime_metric, "ns");
    profile_accumulate(profile, anchor->row, metric, samples->rank, stack->ns);
    if (anchor->counts_for_run)
        profile_accumulate(profile, profile->nodes.items[anchor->row].parent, metric, samples->rank,
                           stack->ns);
}

void team_samples_add(struct view_context *view) {
    struct team_samples samples = find_anchors(view->profile, view->contents, view->destinations);
    if (samples.anchors.count)
        stack_reader_visit_samples(&view->stacks, add_sample, &samples);
    free(samples.anchors.items);
}
