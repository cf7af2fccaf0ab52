#include "job/core/next_wait.h"

#include "summary/functions.h"

/* A search ends after so many calls, which bounds what one sample costs. */
enum { CALL_LIMIT = 64, RESULTS_KEPT = 1024 };

enum call_kind { NOT_YET_KNOWN, RETURNS_AT_ONCE, SENDS, WAITS };

static struct {
    bool enabled;
    uint32_t calls_left; /* 0 while there is no search. */
    bool has_met_send;
    uint32_t count;
    struct next_wait results[RESULTS_KEPT];
} search;

/* The site that the lead thread found last, with its totals before that call. */
static struct {
    const struct journal_node *call; /* NULL once it has been judged. */
    uint64_t calls, ticks;
} found;

void next_wait_enable(void) { SHARED_STORE(search.enabled, true); }

bool next_wait_is_enabled(void) { return SHARED_LOAD(search.enabled); }

uint32_t next_wait_search(struct ranktap_thread *lead) {
    uint32_t number = ACQUIRE(search.count), epoch = SHARED_LOAD(lead->mpi_epoch);
    SHARED_STORE(search.has_met_send, false);
    SHARED_STORE(search.calls_left, CALL_LIMIT);

    if (epoch != THREAD_NEVER_FAST)
        __atomic_compare_exchange_n(&lead->mpi_epoch, &epoch, THREAD_SEEKS_WAIT, false,
                                    __ATOMIC_RELEASE, __ATOMIC_RELAXED);
    return number;
}

uint32_t next_wait_count(void) { return ACQUIRE(search.count); }

struct next_wait next_wait_result(uint32_t number) {
    if (next_wait_count() - number >= RESULTS_KEPT / 2)
        return (struct next_wait){0};

    const struct next_wait *result = &search.results[number % RESULTS_KEPT];
    return (struct next_wait){SHARED_LOAD(result->site_key), SHARED_LOAD(result->kind),
                              SHARED_LOAD(result->earlier_calls)};
}

static void add_result(uint64_t site_key, enum next_wait_kind kind) {
    struct next_wait *result = &search.results[search.count % RESULTS_KEPT];
    SHARED_STORE(result->site_key, site_key);
    SHARED_STORE(result->kind, kind);
    SHARED_STORE(result->earlier_calls, (uint32_t)found.calls);
    PUBLISH(search.count, search.count + 1);
}

static enum call_kind find_kind(const char *name) {
    struct guard guard;
    guard_enter(&guard);
    enum function_role role = functions_role(name);
    guard_leave(&guard);

    if (role == ROLE_POSTING || role == ROLE_LOCAL)
        return RETURNS_AT_ONCE;

    bool sends = strcasestr(name, "send") && !has_prefix(name, "MPI_Sendrecv");
    return sends ? SENDS : WAITS;
}

static void advance_search(unsigned function, const struct journal_node *call) {
    static uint8_t kinds[THREAD_FUNCTION_LIMIT];
    if (!kinds[function])
        kinds[function] = (uint8_t)find_kind(call->name);

    if (kinds[function] == WAITS) {
        SHARED_STORE(search.calls_left, 0);
        add_result(call->record.key, NEXT_WAIT_FOUND);
        found = (__typeof__(found)){call, call->calls - 1, call->ticks};
        return;
    }

    if (kinds[function] == SENDS && !SHARED_LOAD(search.has_met_send)) {
        SHARED_STORE(search.has_met_send, true);
        add_result(call->record.key, NEXT_WAIT_SEND);
    }

    if (__atomic_sub_fetch(&search.calls_left, 1, __ATOMIC_RELAXED) == 0)
        add_result(0, NEXT_WAIT_FOUND);
}

static void judge_found_call(void) {
    uint64_t ticks = found.call->ticks - found.ticks;
    bool came_late = ticks && found.calls && ticks < found.ticks / found.calls;

    add_result(found.call->record.key, came_late ? NEXT_WAIT_CAME_LATE : NEXT_WAIT_CAME_EARLY);
    found.call = NULL;
}

void next_wait_notice_call(struct ranktap_thread *thread, unsigned function,
                           const struct journal_node *call) {
    bool is_lead = thread == SHARED_LOAD(thread_lead);
    if (is_lead && found.call)
        judge_found_call();
    if (is_lead && SHARED_LOAD(search.calls_left))
        advance_search(function, call);

    bool needs_next_call = is_lead && (found.call || SHARED_LOAD(search.calls_left));
    if (SHARED_LOAD(thread->mpi_epoch) == THREAD_SEEKS_WAIT && !needs_next_call)
        SHARED_STORE(thread->mpi_epoch, thread->epoch);
}
