#include "modes/placement/report/text.h"

#include "modes/placement/names.h"
#include "modes/placement/report/problems.h"
#include "table/units.h"

#include <stdlib.h>
#include <string.h>

enum { SHOWN_LAYOUTS = 3, SHOWN_BINDINGS = 8 };

static bool bound_alike(const struct placement_rank *left, const struct placement_rank *right) {
    return left->cpus == right->cpus && left->threads == right->threads;
}

/* A profile's equal strings share one address. */
static uint64_t layout_key(const struct placement *placement, const struct placement_host *host) {
    uint64_t key = (uintptr_t)host->cores * HASH_MULTIPLIER + (uintptr_t)host->numa_nodes;
    for (uint32_t i = host->first; i < host->first + host->count; i++) {
        key = (key ^ key >> 29) * HASH_MULTIPLIER + (uintptr_t)placement->ranks.items[i].cpus;
        key = (key ^ key >> 29) * HASH_MULTIPLIER + (uintptr_t)placement->ranks.items[i].threads;
    }
    return key;
}

static void add_host(struct text *line, const struct placement_host *host, uint32_t alike) {
    uint32_t cores = placement_count(host->cores), numa_nodes = placement_count(host->numa_nodes);
    text_add(line, "CPUs on ");
    text_add_printable(line, host->name);

    if (cores) {
        text_add(line, " (");
        units_add_counted(line, cores, "core");
        if (numa_nodes > 1)
            text_printf(line, ", %u NUMA nodes", numa_nodes);
        text_add(line, ")");
    }

    if (alike > 1)
        text_printf(line, " and %u more like it", alike - 1);
    text_add(line, ":");
}

static void add_binding(struct text *line, const struct placement_rank *first, uint32_t count) {
    struct rank_set ranks = {0};
    uint64_t threads = placement_threads(first);
    for (uint32_t i = 0; i < count; i++)
        rank_set_add(&ranks, first[i].rank, first[i].rank);

    text_add(line, count > 1 ? " ranks " : " rank ");
    units_add_ranks(line, &ranks, SHOWN_BINDINGS);
    text_add(line, " [");
    text_add_printable(line, first->cpus);
    text_add(line, "]");

    if (threads > 1) {
        text_add(line, " with ");
        units_add_counted(line, threads, "thread");
    }

    rank_set_free(&ranks);
}

/* Begins a new `line`. Returns how many ranks it left out. */
static uint32_t add_layout(struct page *page, struct text *line, const struct placement *placement,
                           const struct placement_host *host, uint32_t alike) {
    const struct placement_rank *ranks = placement->ranks.items + host->first;
    uint32_t done = 0;
    page_add_paragraph(page, line);
    add_host(line, host, alike);

    for (uint32_t shown = 0; done < host->count && (page->options->all || shown < SHOWN_BINDINGS);
         shown++) {
        uint32_t count = 1;
        while (done + count < host->count && bound_alike(&ranks[done], &ranks[done + count]))
            count++;
        text_add(line, shown ? "," : "");
        add_binding(line, &ranks[done], count);
        done += count;
    }

    text_add(line, done < host->count ? " and more" : "");
    return host->count - done;
}

/* Returns how many ranks it left out. */
static uint32_t add_map(struct page *page, struct text *line, const struct placement *placement) {
    uint32_t *alike = calloc(placement->hosts.count, sizeof *alike), layouts = 0, cut = 0;
    struct map first_with = {0};
    page->text.failed |= !alike;

    for (uint32_t i = 0; alike && i < placement->hosts.count; i++) {
        uint64_t key = layout_key(placement, &placement->hosts.items[i]);
        uint32_t first = page->options->all ? MAP_NONE : map_find(&first_with, key);
        if (first == MAP_NONE && !page->options->all)
            page->text.failed |= !map_add(&first_with, key, i);
        alike[first == MAP_NONE ? i : first]++;
    }

    for (uint32_t i = 0; alike && i < placement->hosts.count; i++) {
        const struct placement_host *host = &placement->hosts.items[i];
        if (alike[i] && (page->options->all || layouts++ < SHOWN_LAYOUTS))
            cut += add_layout(page, line, placement, host, alike[i]) * alike[i];
        else
            cut += host->count * alike[i];
    }

    map_free(&first_with);
    free(alike);
    return cut;
}

static void add_one_rank(struct page *page, struct text *line, const struct placement *placement,
                         uint32_t rank) {
    for (uint32_t i = 0; i < placement->ranks.count; i++) {
        if (placement->ranks.items[i].rank != rank)
            continue;
        struct placement_host alone = placement->hosts.items[placement->ranks.items[i].host];
        alone.first = i;
        alone.count = 1;
        add_layout(page, line, placement, &alone, 1);
    }
}

/* They follow the map on its last line, which keeps a small run's report short. */
static void add_problems(struct page *page, struct text *line, const struct placement *placement) {
    for (uint32_t i = 0; i < placement->problems.count; i++) {
        const struct placement_problem *problem = &placement->problems.items[i];
        text_printf(line, ". %s", text_string(&problem->text));
        if (page->options->all)
            text_printf(line, ". %s", problem->advice);
    }

    text_add(line, placement->problems.count ? "." : "");
    page_add_paragraph(page, line);
}

static void add_locality(struct page *page, const struct summary *summary) {
    struct locality locality = placement_locality(summary->profile, summary->rank);
    struct text line = {0};
    if (!locality.known)
        return;

    text_add(&line, "Within hosts: ");
    units_add_counted(&line, locality.within.messages, "message");
    text_add(&line, ", ");
    units_add_bytes(&line, locality.within.bytes);
    text_add(&line, ". Between hosts: ");
    units_add_counted(&line, locality.between.messages, "message");
    text_add(&line, ", ");
    units_add_bytes(&line, locality.between.bytes);
    text_add(&line, ".");
    page_add_paragraph(page, &line);
}

static void add_settings(struct page *page, const struct profile *profile, uint32_t rank) {
    const char *settings = profile_rank_fact(profile, rank, FACT_SETTINGS);
    struct text line = {0}, flat = {0};
    if (!settings)
        return;

    for (const char *at = settings; *at; at++)
        text_add_bytes(&flat, *at == '\n' ? " " : at, 1);

    text_printf(&line, "Settings of rank %u: ", rank);
    text_add_printable(&line, text_string(&flat));
    page_add_paragraph(page, &line);
    text_free(&flat);
}

void page_add_placement(struct page *page, const struct summary *summary) {
    struct placement placement;
    page->text.failed |= !placement_build(&placement, summary->profile);
    if (placement.ranks.count && !page->text.failed) {
        struct text line = {0};
        bool one = summary->rank != PROFILE_NONE;
        size_t start = page->text.length;
        uint32_t cut = 0;
        text_add_char(&page->text, '\n');

        if (one)
            add_one_rank(page, &line, &placement, summary->rank);
        else
            cut = add_map(page, &line, &placement);

        add_problems(page, &line, &placement);
        if (placement.hosts.count > 1 || page->options->all)
            add_locality(page, summary);

        if (page->options->all)
            add_settings(page, summary->profile,
                         one ? summary->rank : placement.ranks.items[0].rank);

        uint32_t shown = one ? 1 : placement.ranks.count - cut;
        page_mark_part(
            page, start,
            (struct page_part){.priority = placement.problems.count ? PAGE_USUAL : PAGE_MINOR,
                               .noun = "binding",
                               .rows = 1,
                               .things_per_row = shown,
                               .left_out = cut});
    }

    placement_free(&placement);
}
