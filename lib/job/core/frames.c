#include "job/core/frames.h"

#include "base/clock.h"
#include "cali/cali.h"
#include "job/core/open_frames.h"
#include "job/core/slots.h"
#include "job/core/thread_stream.h"
#include "job/core/trouble.h"
#include "os/own_time.h"
#include "os/unwind.h"

static struct journal_node *parent_of(const struct tree *tree, const struct journal_node *node) {
    return tree_node(tree, node->record.parent);
}

static struct ranktap_frame describe(const struct journal_node *node, uint64_t now) {
    return (struct ranktap_frame){node->name, (enum ranktap_frame_kind)node->record.type,
                                  node->depth,
                                  now ? now - node->entered_ticks + node->carried_ticks : 0};
}

static bool watches(const struct mode_slot *slot, const struct journal_node *node) {
    return slot->active && slot->watched & node->record.type;
}

static void enter_without_modes(struct ranktap_thread *thread, struct journal_node *node) {
    node->record.needs_slow_path |= NODE_VISIT_SKIPS_MODES;
    tree_enter(&thread->tree, node, node_ticks(node));
}

/* The modes run before the clock is read, so a frame's time does not include their work. */
static void enter(struct ranktap_thread *thread, struct journal_node *node) {
    struct journal_node *outer = thread->tree.current;
    if (UNLIKELY(node->record.needs_slow_path & NODE_MADE_IN_HANDLER) &&
        unwind_is_in_signal_handler()) {
        enter_without_modes(thread, node);
        return;
    }

    node->record.needs_slow_path &= (uint8_t)~NODE_VISIT_SKIPS_MODES;
    SHARED_STORE(thread->tree.current, node);
    for (uint32_t i = 0; thread->watched & node->record.type && i < thread->slots.count; i++) {
        struct mode_slot *slot = thread->slots.items[i];
        if (!watches(slot, node))
            continue;

        struct ranktap_frame frame = describe(node, 0);
        if (slot->mode->enter)
            slot->mode->enter(&slot->scope, &frame);
        slots_read_counters(slot, outer);
    }

    tree_enter(&thread->tree, node, node_ticks(node));
    if (UNLIKELY(thread->stream))
        thread_stream_enter(thread, node, node->entered_ticks);
}

static void tell_of_leaving(struct mode_slot *slot, const struct journal_node *node, uint64_t now) {
    if (!watches(slot, node) || node->record.needs_slow_path & NODE_VISIT_SKIPS_MODES)
        return;
    struct ranktap_frame frame = describe(node, now);
    slots_read_counters(slot, node);
    if (slot->mode->leave)
        slot->mode->leave(&slot->scope, &frame);
}

enum { VISITS_PER_MEASURE = 64 };

/* The hooks of one leave, which began at `start`, stand for those of many enters and leaves. */
OUT_OF_LINE static void count_cost_of_modes(const struct ranktap_thread *thread, uint64_t start) {
    enum { LONGEST_NS = 50000 }; /* If it took longer, the thread was interrupted. */
    uint64_t rate = SHARED_LOAD(runtime.journal.header->rate);
    uint64_t ns = clock_ticks_to_ns(clock_ticks() - start, rate);
    if (thread == SHARED_LOAD(thread_lead) && ns < LONGEST_NS)
        own_time_add(ns * 2 * VISITS_PER_MEASURE);
}

static void leave(struct ranktap_thread *thread) {
    struct journal_node *node = thread->tree.current;
    uint64_t now = node_ticks(node);
    for (uint32_t i = 0; thread->watched & node->record.type && i < thread->slots.count; i++)
        tell_of_leaving(thread->slots.items[i], node, now);

    if (UNLIKELY(node->calls % VISITS_PER_MEASURE == 0) && thread->watched & node->record.type)
        count_cost_of_modes(thread, now);

    node->skipped = 0;
    node->carried_ticks = 0;
    tree_leave(&thread->tree, node, now);

    if (UNLIKELY(thread->stream) && !(node->record.needs_slow_path & NODE_VISIT_SKIPS_MODES))
        thread_stream_leave(thread, now);
}

/* Around the work on a thread's frames. */
struct work {
    int saved_errno;
    uintptr_t outer;
};

HOT_INLINE struct work work_begin(void) { return (struct work){errno, busy_begin()}; }

HOT_INLINE void work_end(struct work work) {
    busy_end(work.outer);
    errno = work.saved_errno;
}

void frames_enter(struct ranktap_thread *thread, struct journal_node *node) {
    if (busy_now()) {
        enter_without_modes(thread, node);
        return;
    }

    struct work work = work_begin();
    enter(thread, node);
    work_end(work);
}

void frames_leave(struct ranktap_thread *thread) {
    struct work work = work_begin();
    leave(thread);
    work_end(work);
}

OUT_OF_LINE static void move_to_anchor(struct tree *tree) {
    static const struct tree_label label = {"", "", JOURNAL_ANCHOR, 0};
    struct journal_node *root = tree->current;
    uint64_t key = TREE_ANCHOR_KEY(thread_lead_position());
    struct work work = work_begin();
    if (root->record.type == JOURNAL_ANCHOR)
        root = parent_of(tree, root);

    struct journal_node *anchor = tree_find(tree, tree_offset(tree, root), key);
    if (!anchor && root->record.needs_slow_path) {
        tree->keeps_tables = unwind_is_in_signal_handler();
        anchor = tree_child(tree, tree_offset(tree, root), key, &label);
        tree->keeps_tables = false;
    }

    SHARED_STORE(tree->current, anchor ? anchor : root);
    work_end(work);
}

/* A worker's outermost frames hang from wherever the lead thread is now. */
static void follow_lead(struct tree *tree) {
    if (!node_is_frame(tree->current) && !tree->current->skipped && !thread_is_at_anchor(tree))
        move_to_anchor(tree);
}

void frames_follow_lead(struct tree *tree) {
    if (!busy_now())
        follow_lead(tree);
}

static struct journal_node *find_child(struct tree *tree, const struct tree_label *label,
                                       uint32_t key, bool may_add) {
    uint32_t parent = tree_offset(tree, tree->current);
    struct journal_node *node =
        key ? tree_find(tree, parent, key) : tree_named_child(tree, parent, label, false);
    if (node || !may_add)
        return node;

    tree->keeps_tables = unwind_is_in_signal_handler();
    node = key ? tree_child(tree, parent, key, label) : tree_named_child(tree, parent, label, true);
    if (node && tree->keeps_tables)
        node->record.needs_slow_path |= NODE_MADE_IN_HANDLER;
    tree->keeps_tables = false;
    return node;
}

/* Regions may take half of the journal, and of its depth. The rest keeps calls and their bytes
 * exact, also inside an (overflow) region. */
static bool has_room_for(const struct tree *tree, bool is_call) {
    if (is_call)
        return tree->current->depth < CALI_DEPTH_LIMIT / 4 * 3;

    return tree->current->depth < CALI_DEPTH_LIMIT / 2 &&
           SHARED_LOAD(tree->journal->header->used_bytes) < tree->journal->limit_bytes / 2;
}

static struct journal_node *find_frame(struct tree *tree, const struct tree_label *label,
                                       uint32_t key) {
    static const struct tree_label overflow = {"(overflow)", ATTRIBUTE_REGION, JOURNAL_OVERFLOW, 0};
    bool is_call = key && label->type == JOURNAL_MODE_FRAME;
    bool in_overflow = tree->current->record.type == JOURNAL_OVERFLOW;
    if (in_overflow && !is_call)
        return NULL;

    struct journal_node *node = find_child(tree, label, key, has_room_for(tree, is_call));
    if (node || in_overflow)
        return node;

    trouble_warn_once(
        TROUBLE_OVERFLOW,
        "regions were too many or too deep for the journal, so '%.200s' and later new "
        "ones are counted as (overflow); raise journal.limit, or use fewer names",
        label->name);
    return find_child(tree, &overflow, FRAMES_BY_NAME, true);
}

static struct journal_node *begin(struct ranktap_thread *thread, const struct tree_label *label,
                                  uint32_t key) {
    struct tree *tree = &thread->tree;
    follow_lead(tree);

    struct journal_node *node = find_frame(tree, label, key);
    if (!node) {
        tree->current->skipped++;
        return NULL;
    }

    /* In a callback, calls must take the slow path, which leaves call_stack with the outer call. */
    node->record.needs_slow_path |=
        node_is_frame(tree->current) && tree->current->record.needs_slow_path;
    enter(thread, node);
    return node;
}

/* Apart, so that other regions need little of the stack. */
OUT_OF_LINE static struct journal_node *begin_cut(struct ranktap_thread *thread,
                                                  struct tree_label label, uint32_t key) {
    char cut[JOURNAL_NAME_LIMIT + 1];
    trouble_warn_once(TROUBLE_LONG_NAME, "the name '%.60s...' was cut to the limit of %d bytes",
                      label.name, JOURNAL_NAME_LIMIT);

    memcpy(cut, label.name, JOURNAL_NAME_LIMIT);
    cut[JOURNAL_NAME_LIMIT] = '\0';
    label.name = cut;
    return begin(thread, &label, key);
}

struct journal_node *frames_begin(struct ranktap_thread *thread, const struct tree_label *label,
                                  uint32_t key) {
    struct work work = work_begin();
    bool is_too_long = strnlen(label->name, JOURNAL_NAME_LIMIT + 1) > JOURNAL_NAME_LIMIT;
    struct journal_node *node =
        is_too_long ? begin_cut(thread, *label, key) : begin(thread, label, key);
    work_end(work);
    return node;
}

static struct journal_node *begin_phase(struct ranktap_thread *thread,
                                        const struct tree_label *label, uint32_t key) {
    struct tree *tree = &thread->tree;
    if (tree->current->skipped || tree->current->record.type == JOURNAL_OVERFLOW ||
        frames_in_callback(thread))
        return NULL;

    follow_lead(tree);
    struct journal_node *node = find_child(tree, label, key, has_room_for(tree, false));
    if (node) {
        enter(thread, node);
        node->carried_ticks = FRAMES_OPEN_PHASE;
    }
    return node;
}

bool frames_begin_phase(struct ranktap_thread *thread, const struct tree_label *label,
                        uint32_t key) {
    struct work work = work_begin();
    bool entered = begin_phase(thread, label, key);
    work_end(work);
    return entered;
}

/* Enters a frame like `left`, for the rest of its visit. */
static void continue_frame(struct ranktap_thread *thread, const struct journal_node *left) {
    struct tree_label label = tree_label_of(left);
    uint32_t key = left->record.key >> 32 ? FRAMES_BY_NAME : (uint32_t)left->record.key;
    struct journal_node *node =
        node_is_phase(left) ? begin_phase(thread, &label, key) : begin(thread, &label, key);

    if (node) {
        node->calls--;
        node->is_continued = true;
    }
}

/* Leaves a frame that has others open inside it. The phases among those go on beside it, and if it
 * is itself a phase, all of them do. */
OUT_OF_LINE static void leave_from_beneath(struct ranktap_thread *thread,
                                           const struct journal_node *ended) {
    enum { MOST_CONTINUED = 128 };
    struct tree *tree = &thread->tree;
    uint32_t going_on[MOST_CONTINUED], count = 0, skipped = 0;

    for (const struct journal_node *node = NULL; node != ended; leave(thread)) {
        node = tree->current;
        bool goes_on = node != ended && (node_is_phase(ended) || node_is_phase(node));
        if (goes_on && count < MOST_CONTINUED)
            going_on[count++] = tree_offset(tree, node);
        if (node_is_phase(ended))
            skipped += node->skipped;
    }

    while (count)
        continue_frame(thread, tree_node(tree, going_on[--count]));
    tree->current->skipped += skipped;
}

bool frames_end_phase(struct ranktap_thread *thread, uint32_t key) {
    struct journal_node *node = thread->tree.current;
    bool is_in_call = false;
    for (; node_is_frame(node) && node->record.key != key; node = parent_of(&thread->tree, node))
        is_in_call |= node->record.type == JOURNAL_MPI_CALL;

    if (!node_is_frame(node))
        return true;
    if (is_in_call)
        return false;

    struct work work = work_begin();
    leave_from_beneath(thread, node);
    work_end(work);
    return true;
}

/* An MPI call among the open frames was left by an exception or a longjmp, which is no fault. */
static struct journal_node *innermost_region(const struct tree *tree) {
    struct journal_node *node = tree->current;
    while (node->record.type == JOURNAL_MPI_CALL || node_is_phase(node))
        node = parent_of(tree, node);
    return node_is_frame(node) ? node : NULL;
}

OUT_OF_LINE static void warn_of_stray_end(const char *name, const char *attribute,
                                          const struct journal_node *open) {
    const char *kind = name ? attribute : "a region of";
    const char *which = name ? name : attribute;

    if (open)
        trouble_warn_once(TROUBLE_MISMATCH,
                          "%s '%.200s' ended but was not open (the open one was '%.200s'); the end "
                          "was ignored",
                          kind, which, open->name);
    else
        trouble_warn_once(TROUBLE_MISMATCH,
                          "%s '%.200s' ended but was not open; the end was ignored", kind, which);
}

static void end(struct ranktap_thread *thread, const char *name, const char *attribute) {
    struct tree *tree = &thread->tree;
    if (tree->current->skipped) {
        tree->current->skipped--;
        return;
    }

    struct journal_node *ended = open_frames_find(thread, name, attribute),
                        *inner = innermost_region(tree);
    if (!ended) {
        warn_of_stray_end(name, attribute, inner);
        return;
    }

    if (inner && inner != ended)
        trouble_warn_once(
            TROUBLE_MISMATCH,
            "%s '%.200s' ended while '%.200s' was still open inside it; both were closed",
            attribute, ended->name, inner->name);

    if (tree->current == ended)
        leave(thread);
    else
        leave_from_beneath(thread, ended);
}

void frames_end(struct ranktap_thread *thread, const char *name, const char *attribute) {
    struct work work = work_begin();
    end(thread, name, attribute);
    work_end(work);
}

void frames_iteration(struct ranktap_thread *thread, int64_t number, bool begins) {
    for (uint32_t i = 0; i < thread->slots.count; i++) {
        struct mode_slot *slot = thread->slots.items[i];
        if (!slot->active || !slot->mode->iteration)
            continue;

        struct work work = work_begin();
        const struct journal_node *loop = open_frames_find(thread, NULL, ATTRIBUTE_LOOP);
        if (loop && loop->record.type == JOURNAL_LOOP &&
            !(loop->record.needs_slow_path & NODE_VISIT_SKIPS_MODES)) {
            struct ranktap_frame frame = describe(loop, 0);
            slot->mode->iteration(&slot->scope, &frame, number, begins);
        }
        work_end(work);
    }
}

struct journal_node *frames_enter_call(struct ranktap_thread *thread, uint64_t key,
                                       const char *name) {
    struct tree *tree = &thread->tree;
    struct work work = work_begin();
    follow_lead(tree);

    struct journal_node *node =
        tree_child(tree, tree_offset(tree, tree->current), key,
                   &(struct tree_label){name, ATTRIBUTE_MPI, JOURNAL_MPI_CALL, 0});
    if (node)
        enter(thread, node);
    else
        trouble_out_of_room();

    work_end(work);
    return node;
}

void frames_leave_call(struct ranktap_thread *thread) {
    struct journal_node *call = thread->tree.current;
    while (node_is_frame(call) && call->record.type != JOURNAL_MPI_CALL)
        call = parent_of(&thread->tree, call);

    if (!node_is_frame(call))
        return;

    struct work work = work_begin();
    if (call != thread->tree.current)
        trouble_warn_once(
            TROUBLE_UNCLOSED,
            "'%.200s' was still open when its callback returned to %s, and was closed",
            thread->tree.current->name, call->name);

    while (thread->tree.current != call)
        leave(thread);

    leave(thread);
    work_end(work);
}

bool frames_in_callback(const struct ranktap_thread *thread) {
    const struct journal_node *node = thread->tree.current;
    while (node_is_frame(node) && node->record.needs_slow_path &&
           node->record.type != JOURNAL_MPI_CALL)
        node = parent_of(&thread->tree, node);
    return node->record.type == JOURNAL_MPI_CALL;
}

void frames_leave_all(struct ranktap_thread *thread) {
    struct tree *tree = &thread->tree;
    while (node_is_frame(tree->current))
        leave(thread);

    slots_read_all_counters(thread);
    tree->current->skipped = 0;
    if (tree->current->record.type == JOURNAL_ANCHOR)
        SHARED_STORE(tree->current, parent_of(tree, tree->current));

    tree_leave(tree, tree->current, clock_ticks());
    SHARED_STORE(tree->current, NULL);
}

void frames_finish_visits(struct ranktap_thread *thread, const struct ranktap_channel *channel) {
    struct tree *tree = &thread->tree;
    struct journal_node *innermost = tree->current;
    uint64_t now = clock_ticks();

    for (; node_is_frame(tree->current);
         SHARED_STORE(tree->current, parent_of(tree, tree->current))) {
        for (uint32_t i = 0; i < thread->slots.count; i++) {
            if (thread->slots.items[i]->instance->channel == channel)
                tell_of_leaving(thread->slots.items[i], tree->current, now);
        }
    }

    SHARED_STORE(tree->current, innermost);
}

/* A region that marks all of main has to enclose MPI_Finalize. */
static bool marks_main(const struct tree *tree, const struct journal_node *node) {
    const struct journal_node *outer = parent_of(tree, node);
    while (node_is_phase(outer))
        outer = parent_of(tree, outer);
    return !node_is_frame(outer) && strcmp(node->name, "main") == 0;
}

void frames_warn_of_open(struct ranktap_thread *thread, const char *when) {
    enum { NAMES_SHOWN = 4 };
    struct text names = {0};
    unsigned count = 0;

    for (const struct journal_node *node = thread->tree.current; node_is_frame(node);
         node = parent_of(&thread->tree, node)) {
        if (node->record.type == JOURNAL_MPI_CALL || node_is_phase(node) ||
            marks_main(&thread->tree, node))
            continue;
        if (++count <= NAMES_SHOWN)
            text_printf(&names, "%s'%.200s'", count > 1 ? " in " : "", node->name);
    }

    if (count)
        trouble_warn_once(TROUBLE_UNCLOSED,
                          "region %s%s was still open when %s, and is counted up to then",
                          text_string(&names), count > NAMES_SHOWN ? " in ..." : "", when);
    text_free(&names);
}
