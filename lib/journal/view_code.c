#include "journal/view_code.h"

#include "base/clock.h"
#include "journal/code.h"
#include "journal/team_rows.h"
#include "journal/view_communicators.h"
#include "journal/view_team_samples.h"
#include "journal/view_team_stacks.h"
#include "journal/view_user_stacks.h"
#include "journal/view_work_before.h"
#include "profile/accumulate.h"
#include "profile/stacks.h"

#include <stdlib.h>
#include <string.h>

enum { STACK_LIMIT = 256 };

struct code_view {
    struct profile *profile;
    const struct journal_contents *contents;
    const struct destination *destinations;
    struct code_notes notes;
    struct map frame_at; /* The offsets of the journal's frames. */
    struct frame_names *names;
    struct map first_named;          /* From a code to its frames in `names`. */
    ARRAY(struct named_frame) stack; /* Of one sample or site, innermost first. */
    uint32_t sampled, self, samples;
    struct user_stacks user_stacks;
    struct team_samples team_samples;
    struct map site_rows; /* By the sites' keys. */
};

static void add_to(struct code_view *view, uint32_t row, uint32_t metric, uint64_t value) {
    profile_accumulate(view->profile, row, metric, view->contents->header.rank, value);
}

static void push(struct code_view *view, struct named_frame frame) {
    struct named_frame *slot = ARRAY_ADD(view->stack);
    view->profile->failed |= !slot;
    if (slot)
        *slot = frame;
}

static void push_code(struct code_view *view, uint64_t code) {
    uint32_t at = map_find(&view->first_named, code);
    if (at == MAP_NONE) {
        at = frame_names_find(view->names, code_module(&view->notes, code), code);
        view->profile->failed |=
            view->names->strings->failed || !map_add(&view->first_named, code, at);
    }

    for (; !view->profile->failed && view->names->frames.items[at].function; at++) {
        struct named_frame frame = view->names->frames.items[at];
        frame.code = code;
        push(view, frame);
    }
}

/* Other threads begin in libc too, but not in __libc_start_main. A stack that was cut short tells
 * nothing, and is taken for the main thread's. */
static bool is_main_thread(const struct code_view *view) {
    for (uint32_t i = 0; i < view->stack.count; i++) {
        if (view->stack.items[i].code == JOURNAL_CODE_WORKER)
            return false;
    }

    const struct named_frame *outermost = &view->stack.items[view->stack.count - 1];
    return !has_prefix(outermost->module, "libc.so") ||
           has_prefix(outermost->function, "__libc_start");
}

/* What starts the program or a thread is the same in every stack. */
static void drop_startup(struct code_view *view) {
    const struct named_frame *frames = view->stack.items;
    uint32_t count = view->stack.count;
    if (count > 2 && has_prefix(frames[count - 2].module, "libc.so") &&
        has_prefix(frames[count - 2].function, "__libc_start"))
        count--;

    while (count > 1 && has_prefix(frames[count - 1].module, "libc.so"))
        count--;
    view->stack.count = count;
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

static void add_upwards(struct code_view *view, uint32_t row, uint64_t ns) {
    for (uint32_t at = row; at != PROFILE_NONE && at > PROFILE_TABLES;
         at = view->profile->nodes.items[at].parent)
        add_to(view, at, view->sampled, ns);
    add_to(view, row, view->self, ns);
}

static uint32_t frame_row(struct code_view *view, uint32_t above, const struct named_frame *frame,
                          bool in_tree) {
    const struct code_notes *notes = &view->notes;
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
static void add_stack(struct code_view *view, uint32_t row, bool in_tree, uint64_t ns) {
    const struct code_notes *notes = &view->notes;
    const struct named_frame *frames = view->stack.items;
    bool callers = notes->callpath || (notes->in_tree && !in_tree);
    for (uint32_t i = callers ? view->stack.count : 1; i-- > 0;)
        row = frame_row(view, row, &frames[i], in_tree);

    if (notes->by_line && *frames[0].line)
        row = profile_node(view->profile, row, ATTRIBUTE_LINE, frames[0].line);
    add_upwards(view, row, ns);

    if (in_tree)
        add_to(view, row, view->samples, ns / notes->period_ns);
}

static void add_to_functions(struct code_view *view, uint64_t ns) {
    struct profile *profile = view->profile;
    const struct named_frame *frames = view->stack.items;
    uint32_t table = profile_table(profile, TABLE_SAMPLED);

    add_to(view, table, view->sampled, ns);
    for (uint32_t i = 0; i < view->stack.count; i++) {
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

static const struct journal_frame *frame_at(const struct code_view *view, uint32_t offset) {
    return map_find(&view->frame_at, offset) == MAP_NONE ? NULL
                                                         : journal_frame_at(view->contents, offset);
}

struct sample {
    struct sampled_stack stack; /* Its frames are the view's `stack`. */
    uint32_t region;
    bool on_mpi_thread;
};

/* Reads the stack that ends in `leaf`. Returns false if the profile leaves it out. */
static bool read_sample(struct code_view *view, const struct journal_frame *leaf,
                        struct sample *sample) {
    struct profile *profile = view->profile;
    const struct journal_frame *outermost = leaf;
    for (int i = 0; i < STACK_LIMIT && frame_at(view, outermost->record.parent); i++)
        outermost = frame_at(view, outermost->record.parent);

    uint32_t entry = map_find(&view->contents->node_at, outermost->record.parent);
    if (entry == MAP_NONE || view->destinations[entry].node == PROFILE_NONE)
        return false;

    const struct journal_node *node = view->contents->nodes.items[entry].node;
    bool in_mpi = node->record.type == JOURNAL_MPI_CALL;
    bool apart = outermost->record.key == JOURNAL_CODE_MPI_THREAD;
    if (in_mpi && profile_is_outside_run(node->name))
        return false;

    uint32_t region = view->destinations[entry].node;
    while (profile_is_mpi(profile, region))
        region = profile->nodes.items[region].parent;

    view->stack.count = 0;
    if (in_mpi)
        push(view,
             (struct named_frame){.function = profile_string(view->names->strings, node->name),
                                  .line = "",
                                  .module = MODULE_MPI});

    for (const struct journal_frame *frame = leaf; frame;
         frame = frame == outermost ? NULL : frame_at(view, frame->record.parent)) {
        if (!apart || frame != outermost)
            push_code(view, frame->record.key);
    }

    if (profile->failed || !view->stack.count)
        return false;

    *sample = (struct sample){
        .stack = {.ns = leaf->ns, .in_mpi = in_mpi, .on_main_thread = is_main_thread(view)},
        .region = region,
        .on_mpi_thread = apart};

    drop_startup(view);
    team_stack_tidy(&sample->stack, view->names->strings, view->stack.items, view->stack.count);
    view->stack.count = sample->stack.depth;
    return true;
}

static void add_sample(struct code_view *view, const struct sample *sample) {
    struct profile *profile = view->profile;
    uint64_t ns = sample->stack.ns;

    if (sample->on_mpi_thread) {
        add_stack(view, profile_table(profile, TABLE_MPI_THREADS), false, ns);
        if (view->notes.in_tree)
            add_stack(view,
                      profile_node(profile, PROFILE_ROOT, ATTRIBUTE_FUNCTION, ROW_MPI_THREADS),
                      true, ns);
        return;
    }

    add_stack(view, region_row(profile, TABLE_STACKS, sample->region), false, ns);
    if (view->notes.in_tree)
        add_stack(view, sample->region, true, ns);
    add_to_functions(view, ns);
    if (sample->stack.runtime_metric)
        team_samples_add(&view->team_samples, &sample->stack);
}

static void add_user_stack(struct code_view *view, const struct sample *sample) {
    if (!sample->on_mpi_thread)
        user_stacks_add(&view->user_stacks,
                        region_row(view->profile, TABLE_USER_STACKS, sample->region),
                        &sample->stack);
}

static void visit_samples(struct code_view *view,
                          void (*visit)(struct code_view *view, const struct sample *sample)) {
    for (uint32_t i = 0; !view->profile->failed && i < view->contents->frames.count; i++) {
        const struct journal_frame *frame = frame_at(view, view->contents->frames.items[i]);
        struct sample sample;
        if (frame->ns && read_sample(view, frame, &sample))
            visit(view, &sample);
        profile_compact(view->profile);
    }
}

static void add_samples(struct code_view *view) {
    const struct journal_contents *contents = view->contents;
    view->sampled = profile_metric(view->profile, METRIC_SAMPLED, "ns");
    view->self = profile_metric(view->profile, METRIC_SAMPLED_SELF, "ns");

    if (view->notes.in_tree)
        view->samples = profile_metric(view->profile, METRIC_SAMPLES, "count");
    profile_table(view->profile, TABLE_STACKS);

    if (contents->header.sample_weight_ns)
        add_to(view, profile_table(view->profile, TABLE_SAMPLED),
               profile_metric(view->profile, METRIC_SAMPLE_WEIGHT, "ns"),
               contents->header.sample_weight_ns);

    for (uint32_t i = 0; i < contents->frames.count; i++)
        view->profile->failed |= !map_add(&view->frame_at, contents->frames.items[i], i);

    view->team_samples = team_samples_prepare(view->profile, contents, view->destinations);
    visit_samples(view, add_sample);
    visit_samples(view, add_user_stack);

    /* A node that no sample ended in was measured all the same. */
    for (uint32_t node = PROFILE_ROOT; view->notes.in_tree && node != PROFILE_NONE;
         node = profile_walk(view->profile, PROFILE_ROOT, node)) {
        add_to(view, node, view->self, 0);
        add_to(view, node, view->samples, 0);
        profile_compact(view->profile);
    }
}

/* The row of the site's outermost frame. Inlined frames count as frames. */
static uint32_t site_row(struct code_view *view, uint32_t entry) {
    const struct journal_node *node = view->contents->nodes.items[entry].node;
    uint32_t found = map_find(&view->notes.site_index, node->record.key);
    if (found == MAP_NONE || node->record.type != JOURNAL_MPI_CALL ||
        view->destinations[entry].function == PROFILE_NONE)
        return PROFILE_NONE;

    const struct code_site *site = &view->notes.sites.items[found];
    uint32_t row = profile_node(view->profile, profile_table(view->profile, TABLE_CALLSITES),
                                ATTRIBUTE_MPI, node->name);
    struct text name = {0};

    view->stack.count = 0;
    for (uint32_t i = 0; i < site->depth; i++)
        push_code(view, view->notes.site_codes.items[site->first + i]);

    drop_startup(view);
    for (uint32_t i = 0; i < view->stack.count && i < view->notes.site_depth; i++) {
        text_truncate(&name, 0);
        const struct named_frame *frame = &view->stack.items[i];
        text_printf(&name, "%s\t%s", frame->function, frame->line);
        if (!*frame->line && *frame->module)
            code_add_offset(&name, code_module(&view->notes, frame->code), frame->code);
        row = profile_node(view->profile, row, ATTRIBUTE_LINE, text_string(&name));
    }

    view->profile->failed |= name.failed;
    text_free(&name);
    return row;
}

static const char *site_metric(const struct channel_notes *notes, uint64_t key) {
    static const char *const names[] = {
        "p2p.sent",     "collective.sent",     "onesided.sent",     "file.written",
        "p2p.received", "collective.received", "onesided.received", "file.read"};

    for (uint32_t i = 0; i < notes->metrics.count; i++) {
        for (size_t j = 0;
             notes->metrics.items[i].id == JOURNAL_KEY_METRIC(key) && j < COUNT_OF(names); j++) {
            if (strcmp(notes->metrics.items[i].name, names[j]) == 0)
                return j < COUNT_OF(names) / 2 ? METRIC_SITE_SENT : METRIC_SITE_RECEIVED;
        }
    }

    return NULL;
}

static void add_sites(struct code_view *view, const struct channel_notes *notes,
                      const uint64_t *ticks) {
    struct profile *profile = view->profile;
    const struct journal_contents *contents = view->contents;
    uint32_t *rows = calloc(contents->nodes.count + 1, sizeof *rows);

    profile->failed |= !rows;
    for (uint32_t i = 0; rows && i < contents->nodes.count; i++) {
        uint64_t calls = contents->nodes.items[i].node->calls;
        uint64_t key = contents->nodes.items[i].node->record.key;
        rows[i] = site_row(view, i);
        if (rows[i] != PROFILE_NONE && map_find(&view->site_rows, key) == MAP_NONE)
            profile->failed |= !map_add(&view->site_rows, key, rows[i]);

        add_to(view, rows[i], profile_metric(profile, METRIC_CALLS, "count"), calls);
        add_to(view, rows[i], profile_metric(profile, METRIC_TIME, "ns"),
               clock_ticks_to_ns(ticks[i], contents->header.rate));
        profile_compact(profile);
    }

    for (uint32_t i = 0; rows && i < contents->values.count; i++) {
        const struct listed_value *listed = &contents->values.items[i];
        const char *metric = site_metric(notes, listed->value->record.key);
        if (metric)
            add_to(view, rows[listed->node], profile_metric(profile, metric, "bytes"),
                   listed->value->sum);
        profile_compact(profile);
    }

    free(rows);
}

/* After the samples and the sites. */
static void add_work_before(struct code_view *view) {
    const struct journal_contents *contents = view->contents;
    struct work_before work = {0};

    for (uint32_t i = 0; i < contents->work_before.count; i++) {
        const struct journal_frame *part =
            journal_frame_at(contents, contents->work_before.items[i]);
        const struct journal_frame *leaf = frame_at(view, part->record.parent);
        uint64_t side = part->record.key & (JOURNAL_CAME_LATE | JOURNAL_CAME_EARLY);
        uint32_t site = map_find(&view->site_rows, part->record.key - side);
        struct sample sample;
        if (leaf && site != MAP_NONE && read_sample(view, leaf, &sample))
            work_before_add_stack(&work, site, &sample.stack, part->ns, side);
    }

    work_before_finish(&work, view->profile, contents->header.rank);
}

void view_add_code(struct profile *profile, const struct journal_contents *contents,
                   uint32_t channel, const struct channel_notes *notes,
                   const struct destination *destinations, const uint64_t *ticks,
                   struct frame_names *known_names) {
    struct frame_names own_names = {.strings = profile};
    struct code_view view = {.profile = profile,
                             .names = known_names ? known_names : &own_names,
                             .contents = contents,
                             .destinations = destinations,
                             .user_stacks = {.profile = profile, .rank = contents->header.rank}};
    code_notes_read(&view.notes, contents, channel);
    profile->failed |= view.notes.failed;

    if (view.notes.period_ns && !profile->failed)
        add_samples(&view);
    if (view.notes.site_depth && !profile->failed)
        add_sites(&view, notes, ticks);
    if (!profile->failed)
        view_add_communicators(&(struct communicator_view){profile, contents, notes, destinations,
                                                           ticks, &view.site_rows, site_metric});
    if (!profile->failed)
        add_work_before(&view);

    profile->failed |= view.names->strings->failed;
    if (view.first_named.count)
        code_add_warnings(profile);

    code_notes_free(&view.notes);
    map_free(&view.frame_at);
    map_free(&view.site_rows);
    map_free(&view.first_named);
    frame_names_free(&own_names);
    free(view.team_samples.anchors.items);
    free(view.stack.items);
}
