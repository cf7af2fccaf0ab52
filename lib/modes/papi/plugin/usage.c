/* perf's software events, from the statistics that Linux keeps for every thread anyway. They need
 * no PMU, no permission and no PAPI, which turns perf off on a CPU that it does not know. */
#include "modes/papi/plugin/events.h"

#include "base/text.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/resource.h>
#include <time.h>

enum figure { FAULTS, MINOR_FAULTS, MAJOR_FAULTS, SWITCHES, CPU_NS, FIGURES };

static const char *const names[FIGURES][4] = {
    {"PAGE-FAULTS", "FAULTS", "PERF_COUNT_SW_PAGE_FAULTS"},
    {"MINOR-FAULTS", "PERF_COUNT_SW_PAGE_FAULTS_MIN"},
    {"MAJOR-FAULTS", "PERF_COUNT_SW_PAGE_FAULTS_MAJ"},
    {"CONTEXT-SWITCHES", "CS", "PERF_COUNT_SW_CONTEXT_SWITCHES"},
    {"TASK-CLOCK", "CPU-CLOCK", "PERF_COUNT_SW_TASK_CLOCK", "PERF_COUNT_SW_CPU_CLOCK"}};

struct usage {
    uint32_t count;
    uint8_t figures[EVENT_LIMIT];
    uint64_t at_start[FIGURES];
};

static enum figure figure_named(const char *name) {
    if (has_prefix_any_case(name, "perf::"))
        name += strlen("perf::");

    for (enum figure figure = 0; figure < FIGURES; figure++) {
        for (size_t i = 0; i < COUNT_OF(names[0]) && names[figure][i]; i++) {
            if (strcasecmp(names[figure][i], name) == 0)
                return figure;
        }
    }

    return FIGURES;
}

bool usage_knows(const char *name) { return figure_named(name) != FIGURES; }

/* CPU time is read by a different system call than the others, so it has a group of its own. */
static bool usage_admit(struct event_list *list, struct error *error) {
    struct event *event = &list->items[list->count - 1];
    (void)error;
    event->code = figure_named(event->name);
    event->group = event->code == CPU_NS;
    return true;
}

static bool take_figures(const struct usage *usage, uint64_t *figures) {
    struct timespec used;
    struct rusage account;
    if (usage->figures[0] == CPU_NS) {
        if (clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used) != 0)
            return false;
        figures[CPU_NS] = (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
        return true;
    }

    if (getrusage(RUSAGE_THREAD, &account) != 0)
        return false;

    figures[MINOR_FAULTS] = (uint64_t)account.ru_minflt;
    figures[MAJOR_FAULTS] = (uint64_t)account.ru_majflt;
    figures[FAULTS] = figures[MINOR_FAULTS] + figures[MAJOR_FAULTS];
    figures[SWITCHES] = (uint64_t)(account.ru_nvcsw + account.ru_nivcsw);
    return true;
}

static void *usage_start(const struct event_list *list, const uint8_t *members, uint32_t count) {
    struct usage *usage = calloc(1, sizeof *usage);
    if (!usage)
        return NULL;

    usage->count = count;
    for (uint32_t i = 0; i < count; i++)
        usage->figures[i] = (uint8_t)list->items[members[i]].code;

    if (take_figures(usage, usage->at_start))
        return usage;

    free(usage);
    return NULL;
}

static bool usage_read(void *running, uint64_t *counts, bool *scaled) {
    const struct usage *usage = running;
    uint64_t figures[FIGURES] = {0};
    (void)scaled;

    if (!take_figures(usage, figures))
        return false;

    for (uint32_t i = 0; i < usage->count; i++)
        counts[i] = figures[usage->figures[i]] - usage->at_start[usage->figures[i]];
    return true;
}

const struct source usage_source = {usage_admit, usage_start, usage_read, free};
