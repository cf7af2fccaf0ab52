#include "job/core/hot_nodes.h"

#include "base/extremes.h"
#include "job/core/coarse_clock.h"
#include "job/core/thread.h"
#include "journal/live.h"

#include <sys/mman.h>

/* time.period's calls. Beside one that is longer or rarer, the clock costs next to nothing. */
enum { SHORT_CALL_NS = 1500, LEAST_CALLS = 10000, LONGEST_GAP_NS = 20000 };

/* No two nodes lie closer than this, so a node's offset gives its place in `counts`. */
enum { NODE_SPACING = 64, COST_CLASSES = 64, THREAD_PLACES = 256 };

struct count {
    uint32_t total;  /* The low bits of a frame's calls, or of a row's price, at the last look. */
    uint32_t visits; /* Between the last two looks; 0 if the node cannot be moved. */
};

static struct count *counts;
static size_t counts_bytes;
static uint64_t cost_by_class[COST_CLASSES]; /* By the number of bits in a node's visits. */

static uint64_t cost_by_thread[THREAD_PLACES];
static double busiest_share; /* Of all threads' cost. */

static bool make_room(uint32_t journal_bytes) {
    size_t bytes = 2 * (size_t)(journal_bytes / NODE_SPACING + 1) * sizeof *counts;
    if (bytes / 2 <= counts_bytes)
        return true;

    void *memory =
        counts ? mremap(counts, counts_bytes, bytes, MREMAP_MAYMOVE)
               : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return false;

    counts = memory;
    counts_bytes = bytes;
    return true;
}

/* NULL for a record that is neither frame nor row, or is newer than the counts' room. */
static struct count *count_of(const struct journal_header *header,
                              const struct journal_record *record) {
    size_t place = (size_t)((const char *)record - (const char *)header) / NODE_SPACING;
    bool has_cost = record->type < JOURNAL_ROOT || record->type == JOURNAL_ROW;
    return has_cost && place < counts_bytes / sizeof *counts ? &counts[place] : NULL;
}

/* The race with the node's thread is meant. */
__attribute__((no_sanitize("thread"))) static uint64_t peek(const volatile uint64_t *word) {
    return *word;
}

static uint64_t price_of(const struct journal_node *node, const struct hot_rules *rules) {
    bool reads_clock = !node_is_estimated(node);
    return node->record.type == JOURNAL_MPI_CALL ? price_of_call(reads_clock, rules->work)
                                                 : price_of_region(reads_clock);
}

static bool may_move(const struct journal_header *header, const struct journal_node *node,
                     const struct hot_rules *rules) {
    unsigned type = node->record.type;
    if (type == JOURNAL_ROW || type == JOURNAL_MODE_FRAME ||
        type & (rules->timed_types | JOURNAL_OVERFLOW) || node_is_estimated(node))
        return false;

    /* A file's time is taken from its calls. */
    if (type == JOURNAL_MPI_CALL && has_prefix(node->name, "MPI_File_"))
        return false;

    /* The figures of a comm region's visits need the times of its calls. */
    bool needs_calls = type == JOURNAL_MPI_CALL && rules->work.counts_bytes;
    while (needs_calls && node_is_frame(node) && node->record.type != JOURNAL_COMM_REGION)
        node = (const void *)((const char *)header + node->record.parent);
    return !needs_calls || !node_is_frame(node);
}

static bool is_short_call(const struct journal_header *header, const struct journal_node *node) {
    uint64_t calls = peek(&node->calls);
    uint64_t ns = clock_ticks_to_ns(peek(&node->ticks), SHARED_LOAD(header->rate));
    return node->record.type == JOURNAL_MPI_CALL && calls >= LEAST_CALLS &&
           ns < calls * SHORT_CALL_NS;
}

static void move(struct journal_node *node) {
    __atomic_or_fetch(&node->flags, JOURNAL_IS_ESTIMATED, __ATOMIC_RELAXED);
}

static struct hot_costs of_busiest_thread(struct hot_costs costs) {
    uint64_t most = 0;
    for (int i = 0; i < THREAD_PLACES; i++)
        most = larger(most, cost_by_thread[i]);

    busiest_share = most ? (double)most / (double)(costs.avoidable + costs.other) : 1;
    costs.avoidable = (uint64_t)((double)costs.avoidable * busiest_share);
    costs.other = (uint64_t)((double)costs.other * busiest_share);
    return costs;
}

struct hot_costs hot_nodes_look(struct journal_header *header, const struct hot_rules *rules,
                                uint64_t window_ns) {
    struct hot_costs costs = {0};
    memset(cost_by_class, 0, sizeof cost_by_class);
    memset(cost_by_thread, 0, sizeof cost_by_thread);
    if (!make_room(ACQUIRE(header->used_bytes)))
        return costs;

    struct live_walk walk = {.header = header, .thread = LIVE_ALL_THREADS};
    for (struct journal_record *record; (record = live_next(&walk));) {
        struct journal_node *node = (struct journal_node *)record;
        struct count *count = count_of(header, record);
        if (!count)
            continue;

        /* A mode prices its own rows, such as those of files and parallel regions. */
        bool is_row = record->type == JOURNAL_ROW;
        uint32_t total = (uint32_t)peek(is_row ? &node->price : &node->calls);
        uint32_t added = total - count->total;
        *count = (struct count){total, 0};

        /* A node's count can also fall by one: see continue_frame. */
        if (!added || added > INT32_MAX)
            continue;

        uint64_t cost = is_row ? added : added * price_of(node, rules);
        cost_by_thread[walk.at_thread % THREAD_PLACES] += cost;

        if (!may_move(header, node, rules)) {
            costs.other += cost;
        } else if (rules->spares_short_calls && added >= window_ns / LONGEST_GAP_NS &&
                   is_short_call(header, node)) {
            move(node);
            costs.other += cost;
            costs.wants_coarse_clock = true;
        } else {
            count->visits = added;
            cost_by_class[thread_size_class(added)] += cost;
            costs.avoidable += cost;
        }
    }

    return of_busiest_thread(costs);
}

void hot_nodes_spare(struct journal_header *header, const struct hot_rules *rules,
                     uint64_t allowed) {
    allowed = (uint64_t)((double)allowed / busiest_share);

    /* Classes below this one stay whole, and of this one as many nodes as fit. */
    uint32_t cut = 0;
    while (cut < COST_CLASSES && cost_by_class[cut] <= allowed)
        allowed -= cost_by_class[cut++];

    struct live_walk walk = {.header = header, .thread = LIVE_ALL_THREADS};
    for (struct journal_record *record; (record = live_next(&walk));) {
        struct journal_node *node = (struct journal_node *)record;
        const struct count *count = count_of(header, record);
        if (!count || !count->visits || thread_size_class(count->visits) < cut)
            continue;

        uint64_t cost = count->visits * price_of(node, rules);
        if (thread_size_class(count->visits) == cut && cost <= allowed)
            allowed -= cost;
        else
            move(node);
    }
}
