#include "modes/hangs/job/timeout_progress.h"

#include "job/core/thread.h"
#include "modes/hangs/job/stalls.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Less than a byte in this time may be a log, or the reading of /proc. */
enum { NS_PER_BYTE = 1000, LEAST_BYTES = 64 << 10 };

static uint64_t last_calls, last_visit, last_traffic_bytes;

/* Stands for the lead thread's visit to its innermost region. Polls inside it change nothing. */
static uint64_t current_visit(void) {
    const char *journal = (const char *)runtime.journal.header;

    for (uint32_t offset = thread_lead_position(); offset;) {
        const struct journal_node *node = (const struct journal_node *)(journal + offset);
        uint8_t type = node->record.type;
        if (type == JOURNAL_REGION || type == JOURNAL_LOOP || type == JOURNAL_COMM_REGION)
            return SHARED_LOAD(node->calls) << 32 | offset;
        offset = node_is_frame(node) ? node->record.parent : 0;
    }

    return 0;
}

static uint64_t number_after(const char *content, const char *label) {
    const char *found = strstr(content, label);
    return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

static uint64_t traffic_bytes(void) {
    char content[256] = "";
    int file = open("/proc/self/io", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return last_traffic_bytes;

    bool is_read = read(file, content, sizeof content - 1) > 0;
    close(file);
    return is_read ? number_after(content, "rchar:") + number_after(content, "wchar:")
                   : last_traffic_bytes;
}

void progress_skip_traffic(void) { last_traffic_bytes = traffic_bytes(); }

bool progress_was_made(uint64_t passed_ns) {
    uint64_t calls = stalls_progress(), visit = current_visit(), bytes = traffic_bytes();
    bool was_made = calls != last_calls || visit != last_visit ||
                    bytes - last_traffic_bytes > LEAST_BYTES + passed_ns / NS_PER_BYTE;

    last_calls = calls;
    last_visit = visit;
    last_traffic_bytes = bytes;
    return was_made;
}
