#include "modes/openmp/report/find_serial.h"
#include "modes/openmp/report/region_findings.h"

#include "modes/openmp/report/find_too_fine.h"
#include "modes/openmp/report/parallel_regions.h"
#include "profile/file_calls.h"
#include "profile/places.h"
#include "profile/stacks.h"
#include "profile/system_calls.h"
#include "profile/user_code.h"
#include "table/function_name.h"

#include <math.h>
#include <stdlib.h>

enum { NAME_WIDTH = 32, SHOWN_CALLERS = 3 };

static const struct finding_kind serial_finding = {"openmp_serial", "Serial code"};

/* With less of the run in parallel regions, the threads may be only some library's. */
static const double LEAST_PARALLEL_SHARE = 0.05;

/* The rest of the functions are about rows of TABLE_USER_STACKS. */
static profile_number sampled_ns(const struct summary *summary, uint32_t row, const char *metric) {
    return summary_total(summary, row, metric) / summary->ranks;
}

static profile_number all_serial_ns(const struct summary *summary, uint32_t row) {
    return sampled_ns(summary, row, METRIC_SAMPLED_WORK) -
           sampled_ns(summary, row, METRIC_SAMPLED_PARALLEL);
}

/* The serial time that a finding about the row's function accounts for. Samples tell only a part of
 * the work of formatting, so a function that is mainly about files has all of its own time. */
static profile_number on_files_ns(const struct summary *summary, uint32_t row) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    profile_number own_ns = all_serial_ns(summary, row);
    profile_number files_ns = sampled_ns(summary, row, METRIC_SAMPLED_FILES);

    for (uint32_t child = nodes[row].first_child; child != PROFILE_NONE;
         child = nodes[child].next_sibling) {
        if (stacks_is_function(&nodes[child]))
            own_ns -= fmaxl(0, all_serial_ns(summary, child) -
                                   sampled_ns(summary, child, METRIC_SAMPLED_FILES));
    }

    return files_ns > own_ns / 3 ? own_ns : files_ns;
}

/* Of the serial time in and beneath the row, that which findings about files have reported. */
static profile_number reported_ns(const struct diagnosis *diagnosis, uint32_t top) {
    const struct profile *profile = diagnosis->profile;
    profile_number ns = 0;

    for (uint32_t row = top; row != PROFILE_NONE; row = profile_walk(profile, top, row)) {
        const struct profile_node *node = &profile->nodes.items[row];
        if (stacks_is_function(node) &&
            findings_have(diagnosis->findings, &file_io_finding, node->name))
            ns += on_files_ns(diagnosis->summary, row);
    }

    return ns;
}

/* Of the same, that which is spent allocating or waiting. It has no loop to share among threads. */
static profile_number in_system_ns(const struct summary *summary, uint32_t top) {
    const struct profile *profile = summary->profile;
    profile_number ns = 0;

    for (uint32_t row = top; row != PROFILE_NONE; row = profile_walk(profile, top, row)) {
        const struct profile_node *node = &profile->nodes.items[row];
        if (strcmp(node->attribute, ATTRIBUTE_LIBRARY_CALL) != 0)
            continue;

        /* Time on folders is left out with that on files. */
        enum system_use use = system_use_of(node->name);
        if (use != SYSTEM_UNUSED && use != SYSTEM_ON_FOLDERS)
            ns += all_serial_ns(summary, row);
    }

    return ns;
}

static profile_number serial_ns(const struct diagnosis *diagnosis, uint32_t row) {
    const struct summary *summary = diagnosis->summary;
    return fmaxl(0, all_serial_ns(summary, row) - reported_ns(diagnosis, row) -
                        in_system_ns(summary, row));
}

struct children {
    uint32_t largest; /* PROFILE_NONE if none has serial time. */
    profile_number largest_ns, all_ns;
};

/* Either the row's lines, or its other children. */
static struct children children_of(const struct diagnosis *diagnosis, uint32_t row, bool lines) {
    const struct profile_node *nodes = diagnosis->profile->nodes.items;
    struct children children = {.largest = PROFILE_NONE};

    for (uint32_t child = nodes[row].first_child; child != PROFILE_NONE;
         child = nodes[child].next_sibling) {
        if (stacks_is_line(&nodes[child]) != lines || profile_is_others(diagnosis->profile, child))
            continue;

        profile_number ns = serial_ns(diagnosis, child);
        children.all_ns += ns;
        if (ns > children.largest_ns) {
            children.largest = child;
            children.largest_ns = ns;
        }
    }

    return children;
}

/* Whether parallel regions call the function too. Its caller is then what has to change. */
static bool is_used_by_teams(const struct summary *summary, uint32_t table, const char *function) {
    const struct profile *profile = summary->profile;
    for (uint32_t row = table; row != PROFILE_NONE; row = profile_walk(profile, table, row)) {
        /* A profile's equal strings share one address. */
        if (profile->nodes.items[row].name == function && all_serial_ns(summary, row) < 1 &&
            sampled_ns(summary, row, METRIC_SAMPLED_PARALLEL) > 0)
            return true;
    }

    return false;
}

static bool should_descend(const struct diagnosis *diagnosis, uint32_t table, uint32_t row,
                           const struct children *callees) {
    const struct summary *summary = diagnosis->summary;
    const struct profile_node *nodes = summary->profile->nodes.items;
    const char *callee = nodes[callees->largest].name;
    if (!stacks_is_function(&nodes[row]))
        return true;
    if (code_is_inlined_lambda(callee) || is_used_by_teams(summary, table, callee))
        return false;

    /* A function that also leads to the parallel regions is too general to name. */
    profile_number ns = serial_ns(diagnosis, row);
    bool is_driver = sampled_ns(summary, row, METRIC_SAMPLED_PARALLEL) > 0;
    return callees->largest_ns > (is_driver ? ns - callees->all_ns : ns / 2);
}

/* PROFILE_NONE if the samples show none. */
static uint32_t find_function(const struct diagnosis *diagnosis, uint32_t table) {
    uint32_t row = table;
    while (row != PROFILE_NONE) {
        struct children callees = children_of(diagnosis, row, false);
        if (callees.largest == PROFILE_NONE || !should_descend(diagnosis, table, row, &callees))
            break;
        row = callees.largest;
    }

    return row != PROFILE_NONE && stacks_is_function(&diagnosis->profile->nodes.items[row])
               ? row
               : PROFILE_NONE;
}

/* Over all the ways in which the function is reached. */
static profile_number function_ns(const struct diagnosis *diagnosis, uint32_t table,
                                  uint32_t function) {
    const struct profile *profile = diagnosis->profile;
    const struct profile_node *nodes = profile->nodes.items;
    profile_number ns = 0;

    for (uint32_t row = table; row != PROFILE_NONE; row = profile_walk(profile, table, row)) {
        if (nodes[row].name == nodes[function].name && stacks_is_function(&nodes[row]))
            ns += serial_ns(diagnosis, row);
    }

    return ns;
}

static void describe_callers(struct finding *finding, const struct profile *profile,
                             uint32_t function) {
    const struct profile_node *nodes = profile->nodes.items;
    uint32_t callers[SHOWN_CALLERS], count = 0;
    for (uint32_t at = nodes[function].parent;
         stacks_is_function(&nodes[at]) && count < SHOWN_CALLERS; at = nodes[at].parent)
        callers[count++] = at;

    evidence_add(finding, count ? " It is called from " : "");
    while (count--) {
        function_name_add(&finding->evidence, nodes[callers[count]].name, NAME_WIDTH);
        evidence_add(finding, count ? " > " : ".");
    }
}

static void describe_part(struct finding *finding, const char *function, profile_number ns) {
    evidence_add(finding, " Of that, {time} is in ", (double)ns);
    function_name_add(&finding->evidence, function, NAME_WIDTH);
}

static void name_function(struct finding *finding, const struct diagnosis *diagnosis,
                          uint32_t function, profile_number ns) {
    const struct summary *summary = diagnosis->summary;
    const struct profile_node *nodes = summary->profile->nodes.items;
    uint32_t line = children_of(diagnosis, function, true).largest;
    finding_set_code(finding, nodes[function].name, line == PROFILE_NONE ? "" : nodes[line].name);

    bool uses_files =
        sampled_ns(summary, function, METRIC_SAMPLED_FILES) > all_serial_ns(summary, function) / 3;
    describe_part(finding, nodes[function].name, ns);
    evidence_add(finding, uses_files ? ", which reads or writes files." : ".");
    describe_callers(finding, summary->profile, function);

    text_truncate(&finding->advice, 0);
    const char *change = "Make a parallel region of the loops in ",
               *how = ", as with omp parallel for";
    if (uses_files) {
        change = "Shorten the input or output in ";
        how = ", or do it on one thread while the others compute";
    } else if (file_language_at(text_string(&finding->code.location)) == LANGUAGE_PYTHON) {
        change = "Do less in ";
        how = ", or do it only once, since Python has no parallel regions";
    }

    text_add(&finding->advice, change);
    function_name_add(&finding->advice, nodes[function].name, NAME_WIDTH);
    text_add(&finding->advice, how);
    text_add(&finding->advice, ". Or run more ranks with fewer threads each.");
}

static void find_function_between_regions(struct diagnosis *diagnosis,
                                          const struct run_division *run, profile_number ns) {
    const struct summary *summary = diagnosis->summary;
    uint32_t table = profile_find_table(summary->profile, TABLE_USER_STACKS);
    profile_number files_ns = reported_ns(diagnosis, table);
    profile_number system_ns = in_system_ns(summary, table);
    ns -= files_ns + system_ns;

    uint32_t function = find_function(diagnosis, table);
    profile_number named_ns = 0, saved_share = 1 - 1 / run->threads;
    if (function != PROFILE_NONE)
        named_ns = fminl(ns, function_ns(diagnosis, table, function));

    /* Where the time is spread over many functions, the saving takes them all, and so no single
     * one is the place to change. */
    bool is_enough_alone = named_ns >= ns / 3 && named_ns * saved_share >= diagnosis->least_ns;
    struct finding *finding = diagnosis_report(
        diagnosis, &serial_finding, PROFILE_ROOT, (is_enough_alone ? named_ns : ns) * saved_share,
        "Run more ranks with fewer threads each, or make parallel regions of more of the code");
    if (!finding)
        return;

    evidence_add(finding,
                 "Only one of {count} threads works for {time}, {share} of the run, between the "
                 "OpenMP regions",
                 run->threads, (double)ns, (double)(ns / diagnosis->findings->run_ns));
    if (system_ns > ns / 20)
        evidence_add(finding, files_ns > 0 ? ", not counting file I/O, allocation or waiting."
                                           : ", not counting allocation or waiting.");
    else
        evidence_add(finding, files_ns > 0 ? ", not counting file I/O." : ".");

    if (is_enough_alone) {
        name_function(finding, diagnosis, function, named_ns);
    } else if (named_ns > 0) {
        evidence_add(finding, named_ns < ns / 3 ? " It is spread over the code." : "");
        describe_part(finding, summary->profile->nodes.items[function].name, named_ns);
        evidence_add(finding, ".");
    }
}

/* Returns the time that it has named. */
static profile_number find_region_of_one_thread(struct diagnosis *diagnosis,
                                                const struct run_division *run,
                                                const struct parallel_region *region) {
    profile_number ns = fminl(run->serial_ns, region->times.alone / diagnosis->summary->ranks);
    struct finding *finding = region_report(
        diagnosis, &serial_finding, region, ns * (1 - 1 / run->threads),
        "Check the region's if and num_threads clauses, and calls of omp_set_num_threads");
    if (!finding)
        return 0;

    evidence_add(finding, "This parallel region runs on one of {count} threads for {time}.",
                 run->threads, (double)ns);
    return ns;
}

/* Whether the first rank's host has a CPU for more than one thread of each rank. */
static bool has_spare_cpus(const struct profile *profile) {
    uint32_t neighbours = 0, cpus = 0;
    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        const struct profile_rank *rank = &profile->ranks.items[i];
        if (rank->host != profile->ranks.items[0].host)
            continue;

        uint32_t host_cpus = team_size_of(profile, rank->rank).host_cpus;
        cpus = host_cpus > cpus ? host_cpus : cpus;
        neighbours++;
    }

    return cpus >= 2 * neighbours;
}

void find_serial_code(struct diagnosis *diagnosis) {
    struct run_division run = run_division_of(diagnosis->summary);
    bool is_incidental = run.parallel_ns < LEAST_PARALLEL_SHARE * diagnosis->findings->run_ns;
    if (!(run.threads > 1) || (is_incidental && !has_spare_cpus(diagnosis->profile)))
        return;

    struct parallel_regions regions = parallel_regions_list(diagnosis->summary);
    diagnosis->failed |= regions.failed;

    profile_number ns = run.serial_ns - small_regions_entries_ns(diagnosis, &regions);
    for (uint32_t i = 0; i < regions.all.count; i++)
        ns -= find_region_of_one_thread(diagnosis, &run, &regions.all.items[i]);
    free(regions.all.items);

    find_function_between_regions(diagnosis, &run, ns);
}
