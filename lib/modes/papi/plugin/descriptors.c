#include "modes/papi/plugin/descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Our descriptors are marked with F_SETSIG. That signal is sent only under O_ASYNC, which ours
 * never have, and programs do not choose this one. Reading the mark is harmless on any file of the
 * program's, which an ioctl might not be. */
enum { MARK = SIGWINCH };

struct perf_descriptor perf_descriptor_adopt(int number) {
    struct perf_descriptor descriptor = {.number = number};
    fcntl(number, F_SETSIG, MARK);
    ioctl(number, PERF_EVENT_IOC_ID, &descriptor.id);
    return descriptor;
}

bool perf_descriptor_is_ours(const struct perf_descriptor *descriptor) {
    uint64_t id = 0;
    if (fcntl(descriptor->number, F_GETSIG) != MARK)
        return false;

    /* Our other events have the mark too, and one of them may have got this number. */
    ioctl(descriptor->number, PERF_EVENT_IOC_ID, &id);
    return id == descriptor->id;
}

static bool is_event(DIR *folder, const char *name) {
    char target[32] = "";
    return readlinkat(dirfd(folder), name, target, sizeof target - 1) > 0 &&
           strcmp(target, "anon_inode:[perf_event]") == 0;
}

perf_descriptors perf_descriptors_list(void) {
    perf_descriptors events = {0};
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return events;

    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct perf_descriptor *event = is_event(folder, entry->d_name) ? ARRAY_ADD(events) : NULL;
        if (event)
            event->number = (int)strtol(entry->d_name, NULL, 10);
    }

    closedir(folder);
    return events;
}

static bool is_listed(const perf_descriptors *list, int number) {
    for (uint32_t i = 0; i < list->count; i++) {
        if (list->items[i].number == number)
            return true;
    }
    return false;
}

perf_descriptors perf_descriptors_adopt_new(const perf_descriptors *before) {
    perf_descriptors events = perf_descriptors_list();
    uint32_t adopted = 0;

    for (uint32_t i = 0; i < events.count; i++) {
        int number = events.items[i].number;
        /* One with a signal set was opened meanwhile by another thread, for us or the program. */
        if (!is_listed(before, number) && fcntl(number, F_GETSIG) == 0 &&
            !(fcntl(number, F_GETFL) & O_ASYNC))
            events.items[adopted++] = perf_descriptor_adopt(number);
    }

    events.count = adopted;
    return events;
}
