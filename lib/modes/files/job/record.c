#include "modes/files/job/record.h"

#include "base/extremes.h"
#include "job/core/job.h"
#include "job/core/marks.h"
#include "job/core/rows.h"
#include "modes/files/job/sites.h"
#include "modes/files/job/spare_stack.h"
#include "os/unwind.h"
#include "profile/prices.h"

#include <unistd.h>

static struct {
    uint32_t times[OPERATIONS], bytes[2], time, blocking, lines, numbers[PATTERN_NUMBERS];
} metrics;

/* Of a repeated operation, in the unit of profile/prices.h. */
enum { PRICE_OF_OPERATION = 300 };

static uint64_t timed_pairs_ticks;
static pid_t own_process;
static bool expects_mpi;
static uint64_t lead_ticks;

/* The values of one operation. The first `site_count` go to its site, and the rest to its file. */
struct additions {
    uint32_t count, site_count;
    struct addition {
        uint32_t metric;
        uint64_t value;
    } each[5 + PATTERN_NUMBERS];
};

void record_declare(const struct ranktap_host *host, struct ranktap_channel *channel) {
    static const char *const number_metrics[PATTERN_NUMBERS] = {
        METRIC_FILES_NUMBER "0", METRIC_FILES_NUMBER "1", METRIC_FILES_NUMBER "2",
        METRIC_FILES_NUMBER "3", METRIC_FILES_NUMBER "4", METRIC_FILES_NUMBER "5",
        METRIC_FILES_NUMBER "6", METRIC_FILES_NUMBER "7"};
    const unsigned in_regions = RANKTAP_KEEP_SUM | RANKTAP_KEEP_HIDDEN;
    const unsigned in_rows = RANKTAP_KEEP_SUM | JOURNAL_KEEP_ROWS_ONLY;
    const unsigned by_size = in_regions | RANKTAP_KEEP_COUNT | RANKTAP_KEEP_SIZES;

    /* Other threads may be recording for an earlier channel, and the numbers stay the same. */
    __typeof__(metrics) made = {.bytes = {[OPERATION_READ] = host->shared_metric(
                                              channel, METRIC_FILES_READ, "bytes", by_size)}};
    made.bytes[OPERATION_WRITE] =
        host->shared_metric(channel, METRIC_FILES_WRITTEN, "bytes", by_size);
    made.time = host->shared_metric(channel, METRIC_FILES_TIME, RANKTAP_TICKS, in_regions);
    made.blocking = host->shared_metric(channel, METRIC_FILES_BLOCKING, RANKTAP_TICKS, in_regions);
    made.lines = host->shared_metric(channel, METRIC_FILES_LINES, "count", in_rows);

    for (enum operation kind = 0; kind < OPERATIONS; kind++) {
        unsigned keep = kind > OPERATION_WRITE ? in_rows | RANKTAP_KEEP_COUNT : in_rows;
        made.times[kind] =
            host->shared_metric(channel, operation_metrics[kind], RANKTAP_TICKS, keep);
    }

    for (uint32_t i = 0; i < PATTERN_NUMBERS; i++)
        made.numbers[i] =
            host->shared_metric(channel, number_metrics[i], "",
                                RANKTAP_KEEP_MIN | RANKTAP_KEEP_MAX | JOURNAL_KEEP_ROWS_ONLY);

    if (!own_process) {
        metrics = made;
        timed_pairs_ticks = larger(clock_time_pairs(), 1);
        own_process = getpid();
        expects_mpi = job_ops.mpi_init_expected();
    }
    host->show(channel, TABLE_FILES, RANKTAP_IN_TABLE);
}

bool record_is_own_process(void) { return getpid() == own_process; }

uint64_t record_lead_ticks(void) { return SHARED_LOAD(lead_ticks); }

static void add(struct additions *additions, uint32_t metric, uint64_t value) {
    additions->each[additions->count++] = (struct addition){metric, value};
}

/* A program without MPI has no run but its whole life. */
static bool blocks_run(const struct ranktap_thread *thread) {
    if (thread != ACQUIRE(thread_lead))
        return false;
    return SHARED_LOAD(runtime.in_run) || (!expects_mpi && SHARED_LOAD(runtime.phase) == JOB_NONE);
}

static void list_additions(struct additions *additions, const struct file_operation *operation,
                           bool blocks) {
    additions->count = 0;
    add(additions, metrics.time, operation->ticks);
    add(additions, metrics.times[operation->kind], operation->ticks);
    if (blocks)
        add(additions, metrics.blocking, operation->ticks);
    if (operation->kind <= OPERATION_WRITE && !operation->only_begins)
        add(additions, metrics.bytes[operation->kind], operation->bytes);
    if (operation->ends_line)
        add(additions, metrics.lines, 1);

    additions->site_count = additions->count;
    for (uint32_t i = 0; i < operation->file.numbers.count; i++)
        add(additions, metrics.numbers[i], operation->file.numbers.each[i]);
}

static uint64_t file_hash(const struct file_operation *operation) {
    return (operation->file.number + (uintptr_t)&metrics) * HASH_MULTIPLIER;
}

static uint64_t site_hash(const struct file_operation *operation, uint64_t site_key) {
    return (site_key + operation->interface) * HASH_MULTIPLIER;
}

/* Naming a file and walking the stack take long enough to be timed. */
static uint64_t price_of(const struct file_operation *operation) {
    if (!operation->slow_since_ticks)
        return PRICE_OF_OPERATION;

    uint64_t ticks = clock_ticks() - operation->slow_since_ticks;
    return PRICE_OF_OPERATION + ticks * CLOCK_TIMED_PAIRS * PRICE_OF_PAIR / timed_pairs_ticks;
}

/* Returns false, having added nothing, unless all the records exist. */
static bool add_again(const struct ranktap_thread *thread, const struct file_operation *operation) {
    const struct tree *tree = &thread->tree;
    const struct journal_node *frame = rows_frame(thread);
    const struct journal_node *file =
        frame ? rows_recall(tree, frame, file_hash(operation), TABLE_FILES) : NULL;
    uint64_t key = file ? file_site_recall(thread, operation->floor) : 0;
    struct journal_node *site =
        key ? rows_recall(tree, file, site_hash(operation, key), ATTRIBUTE_ROW_SITE) : NULL;
    if (!site)
        return false;

    struct additions additions;
    struct journal_value *totals[COUNT_OF(additions.each)];
    list_additions(&additions, operation, blocks_run(thread));

    for (uint32_t i = 0; i < additions.count; i++) {
        struct addition addition = additions.each[i];
        totals[i] = tree_find(tree, tree_offset(tree, i < additions.site_count ? site : file),
                              thread_value_key(addition.metric, addition.value));
        if (!totals[i])
            return false;
    }

    for (uint32_t i = 0; i < additions.count; i++)
        tree_add_value(totals[i], additions.each[i].value);
    site->price += price_of(operation);
    return true;
}

static void add_rows(struct ranktap_thread *thread, uint32_t frame,
                     const struct file_operation *operation, const struct file_site *site) {
    static const char *const interfaces[] = {INTERFACE_POSIX, INTERFACE_STDIO, INTERFACE_UNBUFFERED,
                                             INTERFACE_INDEPENDENT, INTERFACE_COLLECTIVE};
    char label[64], name[ROW_SITE_DEPTH * ROW_SITE_CODE_BYTES + sizeof label + 2];
    stpcpy(stpcpy(stpcpy(label, interfaces[operation->interface]), "\t"), site->library);
    row_site_write_name(name, site->codes, site->depth, label);

    struct tree *tree = &thread->tree;
    tree->keeps_tables = site->in_handler;
    uint32_t file_row = rows_find(tree, frame, file_hash(operation), TABLE_FILES,
                                  known_file_name(operation->file.number));
    uint32_t site_row = file_row;
    if (file_row != frame)
        site_row =
            rows_find(tree, file_row, site_hash(operation, site->key), ATTRIBUTE_ROW_SITE, name);

    struct additions additions;
    list_additions(&additions, operation, blocks_run(thread));
    for (uint32_t i = 0; i < additions.count; i++)
        thread_add_value(thread, i < additions.site_count ? site_row : file_row,
                         additions.each[i].metric, RANKTAP_NO_PEER, additions.each[i].value);
    tree->keeps_tables = false;

    if (site_row != frame)
        tree_node(tree, site_row)->price += price_of(operation);
}

struct first_addition {
    struct ranktap_thread *thread;
    struct file_operation operation;
    struct unwind walk;
};

static void add_on_spare_stack(void *argument) {
    struct first_addition *first = argument;
    struct tree *tree = &first->thread->tree;
    struct file_site site;

    file_site_find(&site, first->thread, &first->walk, first->operation.floor);
    add_rows(first->thread, tree_offset(tree, tree->current), &first->operation, &site);
}

OUT_OF_LINE static void add_first(const struct file_operation *operation) {
    struct first_addition first = {.operation = *operation};
    if (!operation->slow_since_ticks)
        first.operation.slow_since_ticks = clock_ticks();

    first.thread = record_is_own_process() ? marks_thread() : NULL;
    if (!first.thread)
        return;

    frames_follow_lead(&first.thread->tree);
    unwind_from_here(&first.walk);
    spare_stack_run(add_on_spare_stack, &first);
}

void record_operation(const struct file_operation *operation) {
    const struct ranktap_thread *thread = thread_locals.thread;
    const struct journal_node *frame = thread->tree.current;
    if (thread == ACQUIRE(thread_lead) && frame && frame->record.type != JOURNAL_MPI_CALL)
        SHARED_STORE(lead_ticks, lead_ticks + operation->ticks);

    if (UNLIKELY(!add_again(thread, operation)))
        add_first(operation);
}

/* Channels have stopped by the time that they are written, so the root is that of their start. */
static struct {
    struct ranktap_thread *thread;
    uint32_t root;
} started;

void record_note_start(void) {
    started.root = tree_current_root(&thread_locals.thread->tree);
    started.thread = started.root ? thread_locals.thread : NULL;
}

bool record_later_write(const struct file_operation *operation) {
    if (started.thread != thread_locals.thread)
        return false;

    add_rows(started.thread, started.root, operation, &(struct file_site){.library = ""});
    return true;
}
