#include "tools/replay/whatif.h"

#include "base/nearest.h"
#include "tools/analyze/quantity.h"
#include "tools/analyze/window.h"
#include "tools/replay/items.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct quantity_rule factor_rule = {QUANTITY_FACTOR, 1e-6, 1e9};

bool whatif_begin(struct whatif *whatif, const struct trace *trace) {
    uint32_t paths = trace->paths->nodes.count;
    *whatif = (struct whatif){.trace = trace,
                              .speedups = malloc(paths * sizeof *whatif->speedups),
                              .size_factor = 1,
                              .in_loop = calloc(paths, sizeof *whatif->in_loop),
                              .passes = 1,
                              .from_ns = trace->begin_ns,
                              .to_ns = trace->end_ns};

    for (uint32_t path = 0; whatif->speedups && path < paths; path++)
        whatif->speedups[path] = 1;
    return whatif->speedups && whatif->in_loop;
}

void whatif_free(struct whatif *whatif) {
    free(whatif->speedups);
    free(whatif->in_loop);
    free(whatif->resizes.items);
}

static bool enters_main_thread(const struct trace *trace, const bool *inside) {
    for (uint32_t rank = 0; rank < trace->ranks.count; rank++)
        TRACE_EACH (step, trace->threads.items[trace->ranks.items[rank].threads.first].steps)
            if (inside[trace->steps.items[step].path])
                return true;
    return false;
}

/* Sets `inside` for every path that passes through the region. A name in other letter case serves
 * if no region has it exactly. */
static bool find_region(const struct trace *trace, const char *name, bool *inside,
                        struct error *error) {
    const struct profile_node *nodes = trace->paths->nodes.items;
    uint32_t count = trace->paths->nodes.count;
    struct nearest nearest = {.typed = name};
    const char *found = NULL;

    for (uint32_t path = 0; path < count; path++) {
        if (!nodes[path].depth || strcmp(nodes[path].attribute, ATTRIBUTE_MPI) == 0)
            continue;
        if (strcmp(nodes[path].name, name) == 0 ||
            (!found && strcasecmp(nodes[path].name, name) == 0))
            found = nodes[path].name;
        nearest_offer(&nearest, nodes[path].name);
    }

    if (!nearest.best)
        return error_set(error, "the trace has no marked region or loop, so no '%s'", name);

    if (!found)
        return error_set(error, "the trace has no region '%s'; the nearest is '%s'", name,
                         nearest.best);

    for (uint32_t path = 0; path < count; path++)
        inside[path] = nodes[path].depth &&
                       (inside[nodes[path].parent] || strcmp(nodes[path].name, found) == 0);

    return enters_main_thread(trace, inside) ||
           error_set(error,
                     "'%s' runs only on other threads or a GPU, and a replay times the main "
                     "threads; name the region that waits for it",
                     found);
}

/* A list of REGION=VALUE; or one alone, whose name then needs no quotes whatever it holds. */
static bool read_regions(struct whatif *whatif, const char *text, item_reader *read,
                         struct error *error) {
    const struct profile *paths = whatif->trace->paths;
    const char *equals = strrchr(text, '=');
    size_t length = equals ? (size_t)(equals - text) : 0;

    for (uint32_t path = 0; length && path < paths->nodes.count; path++) {
        const struct profile_node *node = &paths->nodes.items[path];
        if (node->depth && strncmp(node->name, text, length) == 0 && !node->name[length])
            return read(whatif, &(struct syntax_item){.name = node->name, .value = equals + 1},
                        error);
    }

    return items_read(text, read, whatif, error);
}

static bool read_speedup(void *context, const struct syntax_item *item, struct error *error) {
    struct whatif *whatif = context;
    uint32_t count = whatif->trace->paths->nodes.count;
    bool *inside = calloc(count, sizeof *inside);
    double factor;
    bool done = (inside || error_set(error, "out of memory")) &&
                quantity_read("the factor", item->value ? item->value : item->name, factor_rule,
                              &factor, error) &&
                (!item->value || find_region(whatif->trace, item->name, inside, error));

    for (uint32_t path = 0; done && path < count; path++)
        if (!item->value || inside[path])
            whatif->speedups[path] *= factor;

    free(inside);
    return done;
}

bool whatif_read_speedup(struct whatif *whatif, const char *text, struct error *error) {
    return read_regions(whatif, text, read_speedup, error);
}

bool whatif_read_scale(struct whatif *whatif, const char *text, struct error *error) {
    return quantity_read("the factor", text, (struct quantity_rule){QUANTITY_FACTOR, 0, 1e9},
                         &whatif->size_factor, error);
}

static bool read_resize(void *context, const struct syntax_item *item, struct error *error) {
    static const struct quantity_rule rule = {QUANTITY_BYTES, 0, 0x1p40};
    struct whatif *whatif = context;
    struct resize *resize = ARRAY_ADD(whatif->resizes);
    char *old = strdup(item->name), *plus = old ? strrchr(old, '+') : NULL;
    bool done = (resize && old) || error_set(error, "out of memory");
    if (done && plus && !plus[1]) {
        resize->or_larger = true;
        *plus = '\0';
    }

    done = done && quantity_read("OLD in OLD=NEW", old, rule, &resize->old_bytes, error) &&
           quantity_read("NEW in OLD=NEW", item->value, rule, &resize->new_bytes, error);
    free(old);
    return done;
}

bool whatif_read_resize(struct whatif *whatif, const char *text, struct error *error) {
    return items_read(text, read_resize, whatif, error);
}

static bool read_repeat(void *context, const struct syntax_item *item, struct error *error) {
    struct whatif *whatif = context;
    double passes;
    if (whatif->passes > 1)
        return error_set(error, "a job can repeat only one loop");

    if (!quantity_read("N in LOOP=N", item->value, (struct quantity_rule){QUANTITY_COUNT, 1, 1e6},
                       &passes, error))
        return false;

    whatif->passes = (uint32_t)passes;
    return find_region(whatif->trace, item->name, whatif->in_loop, error);
}

bool whatif_read_repeat(struct whatif *whatif, const char *text, struct error *error) {
    return read_regions(whatif, text, read_repeat, error);
}

bool whatif_read_window(struct whatif *whatif, const char *text, struct error *error) {
    return window_read(whatif->trace, text, &whatif->from_ns, &whatif->to_ns, error);
}

double whatif_bytes(const struct whatif *whatif, double bytes) {
    for (uint32_t i = 0; i < whatif->resizes.count; i++) {
        const struct resize *resize = &whatif->resizes.items[i];
        if (resize->or_larger ? bytes >= resize->old_bytes : bytes == resize->old_bytes)
            return resize->new_bytes * whatif->size_factor;
    }
    return bytes * whatif->size_factor;
}
