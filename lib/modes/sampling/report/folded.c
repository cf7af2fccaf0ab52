/* Folded stacks for flame-graph tools: a line for each path, with its self time in microseconds. */
#include "tools/report/render.h"

#include "modes/sampling/code.h"
#include "profile/paths.h"
#include "table/row_path.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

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

static bool write_run(FILE *out, const struct render_run *run, uint32_t index,
                      const struct render_options *options) {
    (void)index;
    /* Sampled stacks, where there are any, hold the regions too. */
    struct summary sampled = code_sampled(run->summary);
    uint32_t top = sampled.tree_ns > 0 ? code_table(&sampled, TABLE_STACKS) : PROFILE_NONE;
    const struct summary *summary = top == PROFILE_NONE ? run->summary : &sampled;
    top = top == PROFILE_NONE ? PROFILE_ROOT : top;
    const struct profile_node *nodes = summary->profile->nodes.items;
    struct outline outline;
    struct row_path stack = {0};
    /* Rows that the options cut stay in their parent's time. */
    profile_number *beneath_ns = calloc(summary->profile->nodes.count, sizeof *beneath_ns);
    bool done = outline_build(&outline, summary, top, &options->outline) && beneath_ns;
    for (uint32_t i = 0; done && i < outline.nodes.count; i++)
        beneath_ns[nodes[outline.nodes.items[i]].parent] +=
            summary_inside_run_ns(summary, outline.nodes.items[i]);
    if (done && top == PROFILE_ROOT)
        write_line(out, "(outside all regions)", summary->time.avg - beneath_ns[PROFILE_ROOT]);
    for (uint32_t i = 0; done && i < outline.nodes.count && !ferror(out); i++) {
        uint32_t node = outline.nodes.items[i];
        uint32_t depth = nodes[node].depth - nodes[top].depth;
        if (depth > PATH_WHOLE_LEVELS)
            continue;

        add_frame(row_path_step(&stack, depth, ";"), nodes[node].name);
        write_line(out, text_string(&stack.text),
                   summary_inside_run_ns(summary, node) - beneath_ns[node]);

        /* A shortened stack would take its time from its ancestors, so the rest is one frame. */
        if (depth == PATH_WHOLE_LEVELS) {
            add_frame(row_path_step(&stack, depth + 1, ";"), "(deeper levels)");
            write_line(out, text_string(&stack.text), beneath_ns[node]);
        }
    }
    done = done && !stack.text.failed;
    free(beneath_ns);
    row_path_free(&stack);
    outline_free(&outline);
    return done;
}

const struct renderer render_folded = {.name = "folded", .run = write_run};
