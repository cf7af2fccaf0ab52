#include "runtime/frames.h"

#include "base/clock.h"
#include "profile/cali.h"
#include "runtime/channel.h"
#include "runtime/early.h"
#include "runtime/tracing.h"

#include <stdio.h>

enum trouble { MISMATCH, UNCLOSED, OVERFLOW, NO_ROOM, LONG_NAME, TROUBLES };

/* Each kind once: a fault inside a loop would otherwise flood the journal. */
PRINTF_LIKE(2, 3) static void warn_once(enum trouble trouble, const char *format, ...) {
    static bool warned[TROUBLES];
    struct guard guard;
    if (SHARED_LOAD(warned[trouble]) || !runtime_enter_soon(&guard))
        return;
    struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    if (!warned[trouble])
        runtime_warn(NULL, text_string(&text));
    SHARED_STORE(warned[trouble], true);
    text_free(&text);
    runtime_leave(&guard);
}

void frames_out_of_room(void) {
    warn_once(NO_ROOM,
              "the journal is full, so calls and bytes in places first seen after that are "
              "missing; raise journal.limit");
}

static bool is_frame(const struct journal_node *node) { return node->record.type < JOURNAL_ROOT; }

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

/* The modes run before the clock is read, so a frame's time does not include their work. */
static void enter(struct ranktap_thread *thread, struct journal_node *node) {
    struct journal_node *outer = thread->tree.current;
    SHARED_STORE(thread->tree.current, node);
    for (uint32_t i = 0; thread->watched & node->record.type && i < thread->slots.count; i++) {
        struct mode_slot *slot = thread->slots.items[i];
        if (!watches(slot, node))
            continue;
        struct ranktap_frame frame = describe(node, 0);
        if (slot->mode->enter)
            slot->mode->enter(&slot->scope, &frame);
        thread_read_counters(slot, outer);
    }
    tree_enter(&thread->tree, node, clock_ticks());
    if (UNLIKELY(thread->stream))
        tracing_enter(thread, node, node->entered_ticks);
}

static void tell_of_leaving(struct mode_slot *slot, const struct journal_node *node, uint64_t now) {
    if (!watches(slot, node))
        return;
    struct ranktap_frame frame = describe(node, now);
    thread_read_counters(slot, node);
    if (slot->mode->leave)
        slot->mode->leave(&slot->scope, &frame);
}

static void leave(struct ranktap_thread *thread) {
    struct journal_node *node = thread->tree.current;
    uint64_t now = clock_ticks();
    for (uint32_t i = 0; thread->watched & node->record.type && i < thread->slots.count; i++)
        tell_of_leaving(thread->slots.items[i], node, now);
    node->skipped = 0;
    node->carried_ticks = 0;
    tree_leave(&thread->tree, node, now);
    if (UNLIKELY(thread->stream))
        tracing_leave(thread, now);
}

void frames_enter(struct ranktap_thread *thread, struct journal_node *node) {
    int saved_errno = errno;
    enter(thread, node);
    errno = saved_errno;
}

void frames_leave(struct ranktap_thread *thread) {
    int saved_errno = errno;
    leave(thread);
    errno = saved_errno;
}

OUT_OF_LINE static void move_to_anchor(struct tree *tree) {
    static const struct tree_label label = {"", "", JOURNAL_ANCHOR, 0};
    struct journal_node *root = tree->current;
    uint64_t key = TREE_ANCHOR_KEY(thread_lead_position());
    int saved_errno = errno;
    if (root->record.type == JOURNAL_ANCHOR)
        root = parent_of(tree, root);
    struct journal_node *anchor =
        root->record.unusual ? tree_child(tree, tree_offset(tree, root), key, &label) : NULL;
    SHARED_STORE(tree->current, anchor ? anchor : root);
    errno = saved_errno;
}

/* A worker's outermost frames hang from wherever the lead thread is now. */
void frames_follow_lead(struct tree *tree) {
    if (!is_frame(tree->current) && !tree->current->skipped && !thread_is_at_anchor(tree))
        move_to_anchor(tree);
}

/* Regions may take half of the journal; the rest keeps MPI calls and their bytes exact. */
static struct journal_node *find_region(struct tree *tree, const struct tree_label *label) {
    static const struct tree_label overflow = {"(overflow)", ATTRIBUTE_REGION, JOURNAL_OVERFLOW, 0};
    uint32_t parent = tree_offset(tree, tree->current);
    bool has_room =
        SHARED_LOAD(tree->journal->header->used_bytes) < tree->journal->limit_bytes / 2 &&
        tree->current->depth < CALI_DEPTH_LIMIT / 2;
    struct journal_node *node = tree_named_child(tree, parent, label, has_room);
    if (node)
        return node;
    warn_once(OVERFLOW,
              "regions were too many or too deep for the journal, so '%.200s' and later new "
              "ones are counted as (overflow); raise journal.limit, or use fewer names",
              label->name);
    return tree_named_child(tree, parent, &overflow, true);
}

static struct journal_node *begin(struct ranktap_thread *thread, struct tree_label label) {
    struct tree *tree = &thread->tree;
    char cut[JOURNAL_NAME_LIMIT + 1];
    if (strnlen(label.name, sizeof cut) == sizeof cut) {
        warn_once(LONG_NAME, "the name '%.60s...' was cut to the limit of %d bytes", label.name,
                  JOURNAL_NAME_LIMIT);
        snprintf(cut, sizeof cut, "%.*s", JOURNAL_NAME_LIMIT, label.name);
        label.name = cut;
    }
    frames_follow_lead(tree);
    struct journal_node *node =
        tree->current->record.type == JOURNAL_OVERFLOW ? NULL : find_region(tree, &label);
    if (!node) {
        tree->current->skipped++;
        return NULL;
    }
    /* In a callback, calls must take the slow path, which leaves call_stack with the outer call. */
    node->record.unusual |= is_frame(tree->current) && tree->current->record.unusual;
    enter(thread, node);
    return node;
}

struct journal_node *frames_begin(const struct tree_label *given) {
    struct tree_label label = *given;
    struct ranktap_thread *thread = thread_current();
    int saved_errno = errno;
    label.name = label.name ? label.name : "";
    struct journal_node *node = thread ? begin(thread, label) : NULL;
    if (!thread && !runtime.forked && ranktap_idle.depth++ <= ranktap_idle.watch)
        early_remember(&label, ranktap_idle.depth - 1);
    errno = saved_errno;
    return node;
}

static bool is_ended_by(const struct journal_node *node, const char *name, const char *attribute) {
    if (node->record.type == JOURNAL_OVERFLOW)
        return true;
    if (node->record.type == JOURNAL_MPI_CALL)
        return false;
    return name ? strncmp(node->name, name, JOURNAL_NAME_LIMIT) == 0
                : strcmp(tree_label_of(node).attribute, attribute) == 0;
}

static void end(struct ranktap_thread *thread, const char *name, const char *attribute) {
    struct tree *tree = &thread->tree;
    struct journal_node *ended = tree->current, *inner = NULL;
    if (ended->skipped) {
        ended->skipped--;
        return;
    }
    for (; is_frame(ended) && !is_ended_by(ended, name, attribute);
         ended = parent_of(tree, ended)) {
        /* An MPI call here was left by an exception or a longjmp, which is no fault. */
        if (!inner && ended->record.type != JOURNAL_MPI_CALL)
            inner = ended;
    }
    if (!is_frame(ended)) {
        warn_once(MISMATCH, "%s '%.200s' ended but was not open%s%.200s%s; the end was ignored",
                  name ? attribute : "a region of", name ? name : attribute,
                  inner ? " (the open one was '" : "", inner ? inner->name : "", inner ? "')" : "");
        return;
    }
    if (inner)
        warn_once(MISMATCH,
                  "%s '%.200s' ended while '%.200s' was still open inside it; both were closed",
                  attribute, ended->name, inner->name);
    while (tree->current != ended)
        leave(thread);
    leave(thread);
}

void frames_end(const char *name, const char *attribute) {
    struct ranktap_thread *thread = thread_current();
    int saved_errno = errno;
    if (thread)
        end(thread, name, attribute);
    else
        ranktap_idle.depth--;
    errno = saved_errno;
}

void frames_iteration(int64_t number, bool begins) {
    struct ranktap_thread *thread = thread_current();
    for (uint32_t i = 0; thread && i < thread->slots.count; i++) {
        struct mode_slot *slot = thread->slots.items[i];
        if (!slot->active || !slot->mode->iteration)
            continue;
        const struct journal_node *loop = thread->tree.current;
        while (is_frame(loop) && loop->record.type != JOURNAL_LOOP)
            loop = parent_of(&thread->tree, loop);
        int saved_errno = errno;
        struct ranktap_frame frame = describe(loop, 0);
        if (is_frame(loop))
            slot->mode->iteration(&slot->scope, &frame, number, begins);
        errno = saved_errno;
    }
}

uint32_t frames_place(void) {
    struct ranktap_thread *thread = thread_current();
    if (!thread)
        return 0;
    frames_follow_lead(&thread->tree);
    return tree_offset(&thread->tree, thread->tree.current);
}

struct journal_node *frames_enter_call(struct ranktap_thread *thread, uint64_t key,
                                       const char *name) {
    struct tree *tree = &thread->tree;
    int saved_errno = errno;
    frames_follow_lead(tree);
    struct journal_node *node =
        tree_child(tree, tree_offset(tree, tree->current), key,
                   &(struct tree_label){name, ATTRIBUTE_MPI, JOURNAL_MPI_CALL, 0});
    if (node)
        enter(thread, node);
    else
        frames_out_of_room();
    errno = saved_errno;
    return node;
}

void frames_leave_call(struct ranktap_thread *thread) {
    if (thread_current() != thread)
        return;
    struct journal_node *call = thread->tree.current;
    while (is_frame(call) && call->record.type != JOURNAL_MPI_CALL)
        call = parent_of(&thread->tree, call);
    if (!is_frame(call))
        return;
    int saved_errno = errno;
    if (call != thread->tree.current)
        warn_once(UNCLOSED,
                  "'%.200s' was still open when its callback returned to %s, and was closed",
                  thread->tree.current->name, call->name);
    while (thread->tree.current != call)
        leave(thread);
    leave(thread);
    errno = saved_errno;
}

bool frames_in_callback(const struct ranktap_thread *thread) {
    const struct journal_node *node = thread->tree.current;
    while (is_frame(node) && node->record.unusual && node->record.type != JOURNAL_MPI_CALL)
        node = parent_of(&thread->tree, node);
    return node->record.type == JOURNAL_MPI_CALL;
}

void frames_leave_all(struct ranktap_thread *thread) {
    struct tree *tree = &thread->tree;
    while (is_frame(tree->current))
        leave(thread);
    thread_settle_counters(thread);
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
    for (; is_frame(tree->current); SHARED_STORE(tree->current, parent_of(tree, tree->current))) {
        for (uint32_t i = 0; i < thread->slots.count; i++) {
            if (thread->slots.items[i]->opening->channel == channel)
                tell_of_leaving(thread->slots.items[i], tree->current, now);
        }
    }
    SHARED_STORE(tree->current, innermost);
}

void frames_warn_of_open(struct ranktap_thread *thread, const char *when) {
    enum { NAMES_SHOWN = 4 };
    struct text names = {0};
    unsigned count = 0;
    for (const struct journal_node *node = thread->tree.current; is_frame(node);
         node = parent_of(&thread->tree, node)) {
        /* A region that marks all of main has to enclose MPI_Finalize. */
        if (node->record.type == JOURNAL_MPI_CALL ||
            (node->depth == 1 && strcmp(node->name, "main") == 0))
            continue;
        if (++count <= NAMES_SHOWN)
            text_printf(&names, "%s'%.200s'", count > 1 ? " in " : "", node->name);
    }
    if (count)
        warn_once(UNCLOSED, "region %s%s was still open when %s, and is counted up to then",
                  text_string(&names), count > NAMES_SHOWN ? " in ..." : "", when);
    text_free(&names);
}
