#include "job/core/phases.h"

#include "base/clock.h"
#include "job/core/marks.h"
#include "job/core/trouble.h"
#include "os/pages.h"

#include <sys/mman.h>

enum { DEPTH_LIMIT = 128, SPAN_LIMIT = 256 };

/* A range that has a number. The thread that began it takes the place and frees it. */
struct span {
    uint64_t id; /* 0 while the place is free. */
    bool has_ended;
};

struct visit {
    uintptr_t group; /* Or the address of its span. */
    uint16_t phase;
    bool is_recorded, is_span;
    bool has_ended; /* But its frame could not be left yet. */
};

/* One thread's open visits, outermost first. */
struct visits {
    uint32_t count;
    uint32_t too_deep; /* Those beyond DEPTH_LIMIT. */
    uint32_t late_ends_seen;
    struct visit items[DEPTH_LIMIT];
};

static THREAD_LOCAL struct visits *own_visits;
static pthread_key_t exit_key;
static bool has_exit_key;

/* Rises when a visit has ended but stays in its thread's list, so that the thread looks for it. */
static uint32_t late_ends;

static struct span spans[SPAN_LIMIT];
static bool ends_elsewhere[PHASE_LIMIT];

static struct span *span_of(const struct visit *visit) { return (struct span *)visit->group; }

static void free_visits(void *argument) {
    struct visits *visits = argument;
    for (uint32_t i = 0; i < visits->count; i++) {
        if (visits->items[i].is_span)
            PUBLISH(span_of(&visits->items[i])->id, 0);
    }

    own_visits = NULL;
    munmap(visits, sizeof *visits);
}

static void make_exit_key(void) { has_exit_key = pthread_key_create(&exit_key, free_visits) == 0; }

static void make_visits(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    void *memory = pages_allocate(sizeof *own_visits);
    if (!memory)
        return;

    own_visits = memory;
    pthread_once(&once, make_exit_key);
    if (has_exit_key)
        pthread_setspecific(exit_key, memory);
}

HOT_INLINE bool regions_are_fast(const struct ranktap_thread *thread) {
    return thread->region_epoch == SHARED_LOAD(runtime_epoch);
}

/* The node that may be entered at once, or NULL. */
HOT_INLINE struct journal_node *guess_node(const struct ranktap_thread *thread, uint32_t key) {
    const struct tree *tree = &thread->tree;
    if (UNLIKELY(!regions_are_fast(thread) || tree->current->skipped))
        return NULL;
    if (UNLIKELY(tree->current->record.needs_slow_path) && !thread_is_at_anchor(tree))
        return NULL;

    uint32_t parent = tree_offset(tree, tree->current);
    return tree_find(tree, parent, key);
}

OUT_OF_LINE static bool enter_slowly(uint32_t phase) {
    struct ranktap_thread *thread = marks_thread();
    return thread && frames_begin_phase(thread, phase_label(phase), JOURNAL_PHASE_KEY | phase);
}

HOT_INLINE void enter(struct visit *visit) {
    struct ranktap_thread *thread = thread_locals.thread;
    struct journal_node *node = guess_node(thread, JOURNAL_PHASE_KEY | visit->phase);
    if (UNLIKELY(!node)) {
        visit->is_recorded = enter_slowly(visit->phase);
        return;
    }

    visit->is_recorded = true;
    node->carried_ticks = FRAMES_OPEN_PHASE;
    tree_enter(&thread->tree, node, node_counter(node));
}

OUT_OF_LINE static bool leave_slowly(uint32_t key) {
    if (!thread_locals.thread->tree.current)
        return true;

    struct ranktap_thread *thread = marks_thread();
    return thread && frames_end_phase(thread, key);
}

/* Returns false if that has to wait. */
HOT_INLINE bool leave(const struct visit *visit) {
    struct ranktap_thread *thread = thread_locals.thread;
    struct journal_node *node = thread->tree.current;
    uint32_t key = JOURNAL_PHASE_KEY | visit->phase;
    if (UNLIKELY(!regions_are_fast(thread) || node->record.key != key || node->skipped ||
                 node->carried_ticks != FRAMES_OPEN_PHASE))
        return leave_slowly(key);

    node->carried_ticks = 0;
    tree_leave(&thread->tree, node, node_counter(node));
    return true;
}

static void note_late_end(void) { __atomic_add_fetch(&late_ends, 1, __ATOMIC_RELEASE); }

HOT_INLINE void end_visit(struct visits *visits, uint32_t place) {
    struct visit *visit = &visits->items[place];
    if (visit->is_recorded && UNLIKELY(!leave(visit))) {
        visit->has_ended = true;
        note_late_end();
        return;
    }

    if (UNLIKELY(visit->is_span))
        PUBLISH(span_of(visit)->id, 0);
    if (UNLIKELY(place + 1 < visits->count))
        memmove(visit, visit + 1, (visits->count - place - 1) * sizeof *visit);
    visits->count--;
}

static void give_up_phase(uint32_t phase) {
    SHARED_STORE(ends_elsewhere[phase], true);
    trouble_warn_once(TROUBLE_ENDED_ELSEWHERE,
                      "the range '%.200s' was ended by another thread, so its time is too long; "
                      "later visits to such ranges are left out",
                      phase_label(phase)->name);
}

OUT_OF_LINE static void catch_up(void) {
    int saved_errno = errno;
    if (!own_visits)
        make_visits();

    struct visits *visits = own_visits;
    if (visits)
        visits->late_ends_seen = ACQUIRE(late_ends);

    for (uint32_t place = visits ? visits->count : 0; place-- > 0;) {
        struct visit visit = visits->items[place];
        bool ended_elsewhere = visit.is_span && SHARED_LOAD(span_of(&visit)->has_ended);
        if (visit.has_ended || ended_elsewhere)
            end_visit(visits, place);
        if (ended_elsewhere && visit.is_recorded)
            give_up_phase(visit.phase);
    }

    errno = saved_errno;
}

/* The list of a thread that is about to begin a visit, or NULL if that must be skipped. */
HOT_INLINE struct visits *visits_with_room(void) {
    if (UNLIKELY(!own_visits || own_visits->late_ends_seen != SHARED_LOAD(late_ends)))
        catch_up();

    struct visits *visits = own_visits;
    if (UNLIKELY(visits && visits->count == DEPTH_LIMIT)) {
        visits->too_deep++;
        return NULL;
    }
    return visits;
}

/* The list of a thread that is about to end a visit, or NULL if that was skipped. */
HOT_INLINE struct visits *visits_to_search(void) {
    struct visits *visits = own_visits;
    if (UNLIKELY(!visits))
        return NULL;
    if (UNLIKELY(visits->late_ends_seen != SHARED_LOAD(late_ends)))
        catch_up();

    if (UNLIKELY(visits->too_deep)) {
        visits->too_deep--;
        return NULL;
    }
    return visits;
}

HOT_INLINE struct visit *add_visit(struct visits *visits, uint32_t phase, uintptr_t group) {
    struct visit *visit = &visits->items[visits->count++];
    __atomic_signal_fence(__ATOMIC_SEQ_CST); /* A signal handler's visit takes the next place. */
    *visit = (struct visit){.group = group, .phase = (uint16_t)phase};
    return visit;
}

void phases_begin(uint32_t phase, uintptr_t group) {
    struct visits *visits = visits_with_room();
    struct visit *visit = visits ? add_visit(visits, phase, group) : NULL;
    if (visit && phase != PHASE_NONE)
        enter(visit);
}

void phases_begin_outermost(uint32_t phase, uintptr_t group) {
    struct visits *visits = visits_with_room();
    if (!visits)
        return;

    bool is_open = false;
    for (uint32_t i = 0; i < visits->count; i++)
        is_open |= visits->items[i].phase == phase && visits->items[i].group == group;

    struct visit *visit = add_visit(visits, phase, group);
    if (!is_open && phase != PHASE_NONE)
        enter(visit);
}

void phases_begin_hidden(uint32_t phase, uintptr_t group) {
    struct visits *visits = visits_with_room();
    if (visits)
        add_visit(visits, phase, group);
}

void phases_end(uint32_t phase) {
    struct visits *visits = visits_to_search();
    for (uint32_t place = visits ? visits->count : 0; place-- > 0;) {
        if (visits->items[place].phase == phase && !visits->items[place].has_ended) {
            end_visit(visits, place);
            return;
        }
    }
}

/* Returns whether there was one. */
static bool end_in_group(struct visits *visits, uintptr_t group) {
    for (uint32_t place = visits ? visits->count : 0; place-- > 0;) {
        if (visits->items[place].group == group && !visits->items[place].has_ended) {
            end_visit(visits, place);
            return true;
        }
    }
    return false;
}

void phases_end_in(uintptr_t group) { end_in_group(visits_to_search(), group); }

/* Spans may stay open while many others come and go, so a place that is taken is passed over. */
static struct span *find_span(uint64_t id, uint64_t held) {
    enum { PLACES_TRIED = 16 };
    for (uint64_t i = 0; i < PLACES_TRIED; i++) {
        struct span *span = &spans[(id + i) % SPAN_LIMIT];
        uint64_t expected = held;
        if (__atomic_compare_exchange_n(&span->id, &expected, id, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_RELAXED))
            return span;
    }
    return NULL;
}

void phases_begin_span(uint32_t phase, uint64_t id) {
    catch_up();

    /* Spans that never end must leave room for the other phases. */
    struct visits *visits = own_visits;
    if (!visits || visits->count >= DEPTH_LIMIT / 2 || !id || phase == PHASE_NONE ||
        SHARED_LOAD(ends_elsewhere[phase]))
        return;

    struct span *span = find_span(id, 0);
    if (!span)
        return;

    SHARED_STORE(span->has_ended, false);
    struct visit *visit = add_visit(visits, phase, (uintptr_t)span);
    visit->is_span = true;
    enter(visit);
}

void phases_end_span(uint64_t id) {
    struct span *span = id ? find_span(id, id) : NULL;
    if (span && !end_in_group(own_visits, (uintptr_t)span)) {
        SHARED_STORE(span->has_ended, true);
        note_late_end();
    }
}
