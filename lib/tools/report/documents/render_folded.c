/* Folded stacks for flame-graph tools: a line for each path, with its self time in microseconds. */
#include "tools/report/render.h"

#include "profile/paths.h"
#include "table/row_path.h"
#include "tools/report/mode.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct folding {
    FILE *out;
    struct summary summary; /* Borrows from the run's. */
    uint32_t top;
    /* By node, the time of its children that have lines. Those that were cut stay in its time. */
    profile_number *beneath_ns;
    struct row_path stack;
};

/* A mode's stacks, where a run has any, hold the regions too. */
static void choose_tree(struct folding *folding, const struct summary *summary) {
    for (const struct report_mode *const *mode = report_modes(); *mode; mode++) {
        folding->top = (*mode)->stacks ? (*mode)->stacks(summary, &folding->summary) : PROFILE_NONE;
        if (folding->top != PROFILE_NONE)
            return;
    }

    folding->summary = *summary;
    folding->top = PROFILE_ROOT;
}

/* The format has no way to quote its separator. */
static void add_frame(struct text *text, const char *name) {
    size_t start = text->length;
    text_add_printable(text, *name ? name : "(unnamed)");

    for (size_t i = start; i < text->length; i++) {
        if (text->bytes[i] == ';')
            text->bytes[i] = ',';
    }
}

static void write_line(FILE *out, const char *stack, profile_number ns) {
    uint64_t microseconds = spread_count(ns / 1000);
    if (microseconds)
        fprintf(out, "%s %" PRIu64 "\n", stack, microseconds);
}

static void write_node(struct folding *folding, uint32_t node) {
    const struct profile_node *nodes = folding->summary.profile->nodes.items;
    uint32_t depth = nodes[node].depth - nodes[folding->top].depth;
    if (depth > PATH_WHOLE_LEVELS)
        return;

    add_frame(row_path_step(&folding->stack, depth, ";"), nodes[node].name);
    write_line(folding->out, text_string(&folding->stack.text),
               summary_inside_run_ns(&folding->summary, node) - folding->beneath_ns[node]);

    /* A shortened stack would take its time from its ancestors, so the rest is one frame. */
    if (depth == PATH_WHOLE_LEVELS) {
        add_frame(row_path_step(&folding->stack, depth + 1, ";"), "(deeper levels)");
        write_line(folding->out, text_string(&folding->stack.text), folding->beneath_ns[node]);
    }
}

static void write_nodes(struct folding *folding, const struct outline *outline) {
    const struct summary *summary = &folding->summary;
    for (uint32_t i = 0; i < outline->nodes.count; i++) {
        uint32_t node = outline->nodes.items[i];
        uint32_t parent = summary->profile->nodes.items[node].parent;
        folding->beneath_ns[parent] += summary_inside_run_ns(summary, node);
    }

    if (folding->top == PROFILE_ROOT)
        write_line(folding->out, "(outside all regions)",
                   summary->time.avg - folding->beneath_ns[PROFILE_ROOT]);

    for (uint32_t i = 0; i < outline->nodes.count && !ferror(folding->out); i++)
        write_node(folding, outline->nodes.items[i]);
}

static bool write_run(FILE *out, const struct render_run *run, uint32_t index,
                      const struct render_options *options) {
    (void)index;
    struct folding folding = {
        .out = out,
        .beneath_ns = calloc(run->summary->profile->nodes.count, sizeof(profile_number))};
    choose_tree(&folding, run->summary);

    struct outline outline;
    bool done = outline_build(&outline, &folding.summary, folding.top, &options->outline) &&
                folding.beneath_ns;
    if (done)
        write_nodes(&folding, &outline);
    done &= !folding.stack.text.failed;

    free(folding.beneath_ns);
    row_path_free(&folding.stack);
    outline_free(&outline);
    return done;
}

const struct renderer render_folded = {.name = "folded", .run = write_run};
