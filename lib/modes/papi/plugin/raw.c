/* Events that a recipe gives by their raw code, counted by the kernel without PAPI. PAPI may not
 * know the CPU, and it reads with rdpmc, which gives Intel's slot events as ratios, not counts. */
#include "modes/papi/plugin/events.h"

#include "base/file.h"
#include "modes/papi/plugin/descriptors.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

struct reading {
    uint64_t count, enabled_ns, running_ns, values[EVENT_LIMIT];
};

struct group {
    uint32_t count, opened;
    uint64_t codes[EVENT_LIMIT];
    struct perf_descriptor descriptors[EVENT_LIMIT]; /* The first is the group's leader. */
    uint64_t counted[EVENT_LIMIT];                   /* The kernel's counts at the last reading. */
    uint64_t estimated[EVENT_LIMIT]; /* The same, scaled for the time in which they did not run. */
};

/* User code only: perf_event_paranoid usually allows no more. */
static int open_event(uint32_t type, uint64_t config, int leader) {
    struct perf_event_attr event = {.type = type,
                                    .size = sizeof event,
                                    .config = config,
                                    .read_format = PERF_FORMAT_GROUP |
                                                   PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                   PERF_FORMAT_TOTAL_TIME_RUNNING,
                                    .disabled = leader < 0,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    return (int)syscall(SYS_perf_event_open, &event, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

static bool explain_refusal(int number, struct error *error) {
    struct text level = {0};
    if (number == ENOENT || number == ENODEV || number == EOPNOTSUPP || number == ENOSYS)
        return error_set(error, "this machine has no hardware counters (no PMU), like most virtual "
                                "machines. Run on a real node, or count software events such as "
                                "perf::PAGE-FAULTS");

    if (number != EACCES && number != EPERM)
        return error_set(error, "the kernel refuses (%s)", strerror(number));

    if (!file_read("/proc/sys/kernel/perf_event_paranoid", 16, &level, error))
        text_add(&level, "unknown");

    error_format(error,
                 "this user may not use the counters (perf_event_paranoid is %.*s). Have "
                 "kernel.perf_event_paranoid set to 2 or less, and in a container allow the "
                 "perf_event_open call",
                 (int)strcspn(text_string(&level), "\n"), text_string(&level));

    text_free(&level);
    return false;
}

bool raw_check_hardware(struct error *error) {
    int descriptor = open_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, -1);
    if (descriptor < 0)
        return explain_refusal(errno, error);

    close(descriptor);
    return true;
}

static void close_group(struct group *group) {
    while (group->opened) {
        const struct perf_descriptor *descriptor = &group->descriptors[--group->opened];
        if (perf_descriptor_is_ours(descriptor))
            close(descriptor->number);
    }
}

/* Starts counting from 0. Sets errno on failure. */
static bool open_group(struct group *group) {
    const struct perf_descriptor *leader = &group->descriptors[0];
    memset(group->counted, 0, sizeof group->counted);

    for (; group->opened < group->count; group->opened++) {
        int number = open_event(PERF_TYPE_RAW, group->codes[group->opened],
                                group->opened ? leader->number : -1);
        if (number < 0)
            break;
        group->descriptors[group->opened] = perf_descriptor_adopt(number);
    }

    if (group->opened == group->count && ioctl(leader->number, PERF_EVENT_IOC_ENABLE, 0) == 0)
        return true;

    int reason = errno;
    close_group(group);
    errno = reason;
    return false;
}

static void raw_stop(void *running) {
    close_group(running);
    free(running);
}

/* Sets errno on failure. */
static void *raw_start(const struct event_list *list, const uint8_t *members, uint32_t count) {
    struct group *group = calloc(1, sizeof *group);
    if (!group)
        return NULL;

    group->count = count;
    for (uint32_t i = 0; i < count; i++)
        group->codes[i] = list->items[members[i]].code;
    if (open_group(group))
        return group;

    int reason = errno;
    free(group);
    errno = reason;
    return NULL;
}

static bool take_reading(const struct group *group, struct reading *reading) {
    const struct perf_descriptor *leader = &group->descriptors[0];
    return group->opened && perf_descriptor_is_ours(leader) &&
           read(leader->number, reading, sizeof *reading) > 0 && reading->count == group->count;
}

/* Each increase is scaled by the share of all time so far in which the group has run. Within one
 * short visit that share would be all or nothing; this way a region's visits are a fair sample. */
static bool raw_read(void *running, uint64_t *counts, bool *scaled) {
    struct group *group = running;
    struct reading now;
    if (!take_reading(group, &now)) {
        /* The program has closed a descriptor. The counts since the last reading are lost. */
        if (group->opened) {
            close_group(group);
            open_group(group);
        }
        return false;
    }

    *scaled = now.running_ns < now.enabled_ns;
    for (uint32_t i = 0; i < group->count; i++) {
        uint64_t rise = now.values[i] > group->counted[i] ? now.values[i] - group->counted[i] : 0;
        group->counted[i] += rise;
        if (*scaled && now.running_ns)
            rise = (uint64_t)((unsigned __int128)rise * now.enabled_ns / now.running_ns);

        group->estimated[i] += rise;
        counts[i] = group->estimated[i];
    }

    return true;
}

/* Checks that the group really runs. The kernel accepts one that needs every counter, but never
 * schedules it if its watchdog holds one of them. */
static bool try_group(const struct event_list *list, uint32_t number) {
    uint8_t members[EVENT_LIMIT] = {0};
    uint32_t count = 0;
    struct reading reading;

    for (uint32_t i = 0; i < list->count; i++) {
        if (list->items[i].source == &raw_source && list->items[i].group == number)
            members[count++] = (uint8_t)i;
    }

    struct group *group = raw_start(list, members, count);
    if (!group)
        return false;

    bool runs = count == 1 || (take_reading(group, &reading) && reading.running_ns);
    raw_stop(group);
    return runs;
}

/* An event joins the latest group, or else starts a new one. So the recipe's order decides which
 * events lead, and which are counted together. */
static bool raw_admit(struct event_list *list, struct error *error) {
    struct event *event = &list->items[list->count - 1];
    for (const struct event *other = list->items; other < event; other++) {
        if (other->source == &raw_source)
            event->group = other->group;
    }

    if (try_group(list, event->group))
        return true;

    event->group++;
    event->is_multiplexed = true;
    if (try_group(list, event->group))
        return true;

    int reason = errno;
    return raw_check_hardware(error) &&
           error_set(error,
                     "the kernel refuses the raw code %#llx (%s). Check the recipe; Intel's slot "
                     "events need Linux 5.10, or 5.12 for level 2",
                     (unsigned long long)event->code, strerror(reason));
}

const struct source raw_source = {raw_admit, raw_start, raw_read, raw_stop};
