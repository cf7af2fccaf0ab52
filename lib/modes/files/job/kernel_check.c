#include "modes/files/job/kernel_check.h"

#include "base/file_write.h"
#include "job/core/host.h"

uint64_t kernel_check_seen[2];

/* ranktap's own bytes are noted first, because the kernel's figure will not include the read that
 * fetches it. */
static void take_reading(struct kernel_check *check, struct kernel_reading *reading) {
    struct file_traffic *own = &file_process_traffic;
    reading->seen[OPERATION_READ] =
        SHARED_LOAD(kernel_check_seen[OPERATION_READ]) + SHARED_LOAD(own->read_bytes);
    reading->seen[OPERATION_WRITE] =
        SHARED_LOAD(kernel_check_seen[OPERATION_WRITE]) + SHARED_LOAD(own->written_bytes);

    if (check->file && proc_read(check->file) &&
        proc_number(check->file, "rchar:", &reading->kernel[OPERATION_READ]) &&
        proc_number(check->file, "wchar:", &reading->kernel[OPERATION_WRITE]))
        return;

    kernel_check_close(check);
}

void kernel_check_open(struct kernel_check *check) {
    check->file = proc_open("/proc/self/io");
    kernel_check_begin(check);
}

void kernel_check_begin(struct kernel_check *check) {
    take_reading(check, &check->first);
    check->has_ended = false;
}

void kernel_check_end(struct kernel_check *check) {
    take_reading(check, &check->last);
    check->has_ended = true;
}

void kernel_check_store(struct kernel_check *check, struct ranktap_channel *channel) {
    static const char *const table[] = {TABLE_FILES, NULL};
    static const char *const kernel_metrics[] = {METRIC_KERNEL_READ, METRIC_KERNEL_WRITTEN};
    static const char *const missed_metrics[] = {METRIC_MISSED_READ, METRIC_MISSED_WRITTEN};
    if (!check->has_ended)
        take_reading(check, &check->last);

    for (enum operation kind = OPERATION_READ; check->file && kind <= OPERATION_WRITE; kind++) {
        uint64_t kernel = check->last.kernel[kind] - check->first.kernel[kind];
        uint64_t seen = check->last.seen[kind] - check->first.seen[kind];
        uint64_t missed = kernel > seen ? kernel - seen : 0;

        runtime_host.table_value(channel, table, kernel_metrics[kind], "bytes", (double)kernel);
        runtime_host.table_value(channel, table, missed_metrics[kind], "bytes", (double)missed);
    }
}

void kernel_check_close(struct kernel_check *check) {
    proc_close(check->file);
    check->file = NULL;
}
