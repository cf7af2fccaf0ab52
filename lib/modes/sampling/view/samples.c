#include "modes/sampling/view/samples.h"

#include "modes/sampling/view/user_stacks.h"
#include "profile/accumulate.h"
#include "profile/stacks.h"

#include <stdlib.h>
#include <string.h>

struct samples_view {
    struct profile *profile;
    uint32_t rank;
    const struct code_notes *notes;
    uint32_t sampled, self, samples; /* Metrics. */
    struct user_stacks user_stacks;
};

static void add_to(struct samples_view *view, uint32_t row, uint32_t metric, uint64_t value) {
    profile_accumulate(view->profile, row, metric, view->rank, value);
}

/* The row of a table of stacks that stands for a node of the call tree. */
static uint32_t region_row(struct profile *profile, const char *table, uint32_t node) {
    uint32_t row = profile_table(profile, table), depth = profile->nodes.items[node].depth;
    uint32_t *path = calloc(depth + 1, sizeof *path);
    profile->failed |= !path;

    for (uint32_t i = depth; path && i-- > 0; node = profile->nodes.items[node].parent)
        path[i] = node;

    for (uint32_t i = 0; path && i < depth; i++)
        row = profile_node(profile, row, profile->nodes.items[path[i]].attribute,
                           profile->nodes.items[path[i]].name);

    free(path);
    return row;
}

static void add_upwards(struct samples_view *view, uint32_t row, uint64_t ns) {
    for (uint32_t at = row; at != PROFILE_NONE && at > PROFILE_TABLES;
         at = view->profile->nodes.items[at].parent)
        add_to(view, at, view->sampled, ns);
    add_to(view, row, view->self, ns);
}

static uint32_t frame_row(struct samples_view *view, uint32_t above,
                          const struct named_frame *frame, bool in_tree) {
    const struct code_notes *notes = view->notes;
    bool by_function = notes->by_function || notes->callpath || (notes->in_tree && !in_tree);
    bool is_call = !frame->code && strcmp(frame->module, MODULE_MPI) == 0;
    struct text name = {0};
    if (in_tree && by_function && notes->by_module && !is_call)
        text_printf(&name, "%s [%s]", frame->function, frame->module);
    else if (by_function)
        text_add(&name, frame->function);
    else if (notes->by_module)
        text_add(&name, frame->module);

    if (name.length)
        above = profile_node(view->profile, above,
                             is_call && !in_tree ? ATTRIBUTE_MPI : ATTRIBUTE_FUNCTION, name.bytes);

    view->profile->failed |= name.failed;
    text_free(&name);
    return above;
}

/* Where the options shape the tree, the table stays whole for our own reports. */
static void add_stack(struct samples_view *view, uint32_t row, bool in_tree,
                      const struct sampled_stack *stack) {
    const struct code_notes *notes = view->notes;
    const struct named_frame *frames = stack->frames;
    bool callers = notes->callpath || (notes->in_tree && !in_tree);
    for (uint32_t i = callers ? stack->depth : 1; i-- > 0;)
        row = frame_row(view, row, &frames[i], in_tree);

    if (notes->by_line && *frames[0].line)
        row = profile_node(view->profile, row, ATTRIBUTE_LINE, frames[0].line);
    add_upwards(view, row, stack->ns);

    if (in_tree)
        add_to(view, row, view->samples, stack->ns / notes->period_ns);
}

static void add_to_functions(struct samples_view *view, const struct sampled_stack *stack) {
    struct profile *profile = view->profile;
    uint64_t ns = stack->ns;
    const struct named_frame *frames = stack->frames;
    uint32_t table = profile_table(profile, TABLE_SAMPLED);

    add_to(view, table, view->sampled, ns);
    for (uint32_t i = 0; i < stack->depth; i++) {
        uint32_t row = profile_node(profile, table, frames[i].module, frames[i].function), same = 0;
        while (frames[same].function != frames[i].function)
            same++;

        if (same == i) /* A recursive function counts once. */
            add_to(view, row, view->sampled, ns);
        if (i == 0)
            add_to(view, row, view->self, ns);

        if (i == 0 && *frames[0].line)
            add_to(view, profile_node(profile, row, ATTRIBUTE_LINE, frames[0].line), view->self,
                   ns);
    }
}

static void add_sample(void *state, const struct sampled_stack *sample) {
    struct samples_view *view = state;
    struct profile *profile = view->profile;

    if (sample->on_mpi_thread) {
        add_stack(view, profile_table(profile, TABLE_MPI_THREADS), false, sample);
        if (view->notes->in_tree)
            add_stack(view,
                      profile_node(profile, PROFILE_ROOT, ATTRIBUTE_FUNCTION, ROW_MPI_THREADS),
                      true, sample);
        return;
    }

    add_stack(view, region_row(profile, TABLE_STACKS, sample->region), false, sample);
    if (view->notes->in_tree)
        add_stack(view, sample->region, true, sample);
    add_to_functions(view, sample);
}

static void add_user_stack(void *state, const struct sampled_stack *sample) {
    struct samples_view *view = state;
    if (!sample->on_mpi_thread)
        user_stacks_add(&view->user_stacks,
                        region_row(view->profile, TABLE_USER_STACKS, sample->region), sample);
}

/* A node that no sample ended in was measured all the same. */
static void add_zeroes_to_tree(struct samples_view *view) {
    for (uint32_t node = PROFILE_ROOT; node != PROFILE_NONE;
         node = profile_walk(view->profile, PROFILE_ROOT, node)) {
        add_to(view, node, view->self, 0);
        add_to(view, node, view->samples, 0);
        profile_compact(view->profile);
    }
}

void samples_add_tables(struct view_context *context) {
    struct profile *profile = context->profile;
    const struct journal_header *header = &context->contents->header;
    struct samples_view view = {.profile = profile,
                                .rank = header->rank,
                                .notes = &context->stacks.notes,
                                .user_stacks = {.profile = profile, .rank = header->rank}};

    view.sampled = profile_metric(profile, METRIC_SAMPLED, "ns");
    view.self = profile_metric(profile, METRIC_SAMPLED_SELF, "ns");
    if (view.notes->in_tree)
        view.samples = profile_metric(profile, METRIC_SAMPLES, "count");
    profile_table(profile, TABLE_STACKS);

    if (header->sample_weight_ns)
        add_to(&view, profile_table(profile, TABLE_SAMPLED),
               profile_metric(profile, METRIC_SAMPLE_WEIGHT, "ns"), header->sample_weight_ns);

    stack_reader_visit_samples(&context->stacks, add_sample, &view);
    stack_reader_visit_samples(&context->stacks, add_user_stack, &view);
    if (view.notes->in_tree)
        add_zeroes_to_tree(&view);
}
