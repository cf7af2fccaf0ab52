#include "tools/replay/algorithms.h"

#include "tools/analyze/quantity.h"
#include "tools/replay/items.h"

#include <math.h>

const char *const family_names[FAMILIES] = {
    "barrier",  "bcast",     "reduce",     "allreduce", "gather",    "gatherv",        "scatter",
    "scatterv", "allgather", "allgatherv", "alltoall",  "alltoallv", "reduce_scatter", "scan"};

/* Only what the tests run at many sizes: others of SimGrid's abort on some. */
static const struct algorithm known[] = {
    {FAMILY_BARRIER, .name = "dissemination", .simgrid = "ompi_bruck"},
    {FAMILY_BARRIER, .name = "linear", .simgrid = "ompi_basic_linear"},
    {FAMILY_BARRIER, .name = "reduce_bcast", .pattern = PATTERN_REDUCE_BCAST},
    {FAMILY_BCAST, .name = "binomial", .simgrid = "binomial_tree"},
    {FAMILY_BCAST, .name = "binary", .pattern = PATTERN_BINARY_TREE},
    {FAMILY_BCAST, .name = "scatter_allgather", .simgrid = "scatter_LR_allgather"},
    {FAMILY_BCAST, .name = "linear", .simgrid = "flattree"},
    {FAMILY_REDUCE, .name = "binomial", .simgrid = "binomial"},
    {FAMILY_REDUCE, .name = "binary", .pattern = PATTERN_BINARY_TREE},
    {FAMILY_REDUCE, .name = "linear", .simgrid = "default"},
    {FAMILY_ALLREDUCE, .name = "recursive_doubling", .simgrid = "rdb"},
    {FAMILY_ALLREDUCE, .name = "rabenseifner", .simgrid = "rab_rdb"},
    {FAMILY_ALLREDUCE, .name = "ring", .simgrid = "lr", .even_blocks = true},
    {FAMILY_ALLREDUCE, .name = "reduce_bcast", .pattern = PATTERN_REDUCE_BCAST},
    {FAMILY_GATHER, .name = "binomial", .simgrid = "ompi_binomial"},
    {FAMILY_GATHER, .name = "linear", .simgrid = "default"},
    {FAMILY_GATHERV, .name = "linear", .pattern = PATTERN_LINEAR},
    /* SimGrid's serves the smallest subtree first, and so takes nearly twice as long. */
    {FAMILY_SCATTER, .name = "binomial", .pattern = PATTERN_HALVING_SCATTER},
    {FAMILY_SCATTER, .name = "linear", .simgrid = "default"},
    {FAMILY_SCATTERV, .name = "linear", .pattern = PATTERN_LINEAR},
    {FAMILY_ALLGATHER, .name = "bruck", .simgrid = "bruck"},
    {FAMILY_ALLGATHER, .name = "ring", .simgrid = "NTSLR"},
    {FAMILY_ALLGATHER, .name = "recursive_doubling", .simgrid = "rdb", .simgrid_uneven = "bruck"},
    {FAMILY_ALLGATHER, .name = "linear", .simgrid = "default"},
    {FAMILY_ALLGATHERV, .name = "bruck", .simgrid = "ompi_bruck"},
    {FAMILY_ALLGATHERV, .name = "ring", .simgrid = "mpich_ring"},
    {FAMILY_ALLGATHERV, .name = "linear", .simgrid = "default"},
    /* SimGrid's own Bruck packs real data, which a replay does not have. */
    {FAMILY_ALLTOALL, .name = "bruck", .pattern = PATTERN_BRUCK},
    {FAMILY_ALLTOALL, .name = "pairwise", .simgrid = "pair", .simgrid_uneven = "ring"},
    {FAMILY_ALLTOALL, .name = "throttled", .pattern = PATTERN_THROTTLED},
    {FAMILY_ALLTOALL, .name = "linear", .simgrid = "basic_linear"},
    {FAMILY_ALLTOALLV, .name = "throttled", .pattern = PATTERN_THROTTLED},
    {FAMILY_ALLTOALLV, .name = "pairwise", .simgrid = "pair", .simgrid_uneven = "ring"},
    {FAMILY_ALLTOALLV, .name = "bruck", .pattern = PATTERN_BRUCK},
    {FAMILY_REDUCE_SCATTER, .name = "recursive_halving", .simgrid = "ompi_basic_recursivehalving"},
    {FAMILY_REDUCE_SCATTER, .name = "pairwise", .simgrid = "mpich_pair"},
    {FAMILY_SCAN, .name = "recursive_doubling", .pattern = PATTERN_PREFIX},
};

static const struct {
    const char *name, *choices;
} presets[] = {
    {"default", "barrier=dissemination,bcast=binomial,reduce=binomial,"
                "allreduce(recursive_doubling=2KiB,rabenseifner),gather=binomial,gatherv=linear,"
                "scatter=binomial,scatterv=linear,allgather(bruck=80KiB,ring),"
                "allgatherv(bruck=80KiB,ring),alltoall(bruck=256,throttled=32KiB,pairwise),"
                "alltoallv=throttled,reduce_scatter(recursive_halving=512KiB,pairwise),"
                "scan=recursive_doubling"},
    {"tracer", "default,barrier=reduce_bcast,bcast=binary,reduce=binary,allreduce=reduce_bcast,"
               "alltoall(bruck=512,pairwise),allgather(bruck=163840,ring),"
               "allgatherv(bruck=163840,ring)"},
    /* No rank waits for one whose data it does not need. */
    {"ideal", "default,bcast=linear,reduce=linear,gather=linear,scatter=linear,"
              "allreduce=recursive_doubling,allgather=bruck,allgatherv=bruck,alltoall=bruck,"
              "alltoallv=bruck,reduce_scatter=recursive_halving"},
};

struct choosing {
    enum family family;
    struct algorithm_steps steps;
};

static bool read_step(void *context, const struct syntax_item *item, struct error *error) {
    struct choosing *choosing = context;
    struct algorithm_steps *steps = &choosing->steps;
    const char *names[COUNT_OF(known)];
    for (size_t i = 0; i < COUNT_OF(known); i++)
        names[i] = known[i].family == choosing->family ? known[i].name : NULL;

    int index = items_choose("one of its algorithms", item->name, names, COUNT_OF(known), error);
    double up_to = INFINITY;
    if (index < 0 || (item->value && !quantity_read(item->name, item->value,
                                                    (struct quantity_rule){QUANTITY_BYTES, 0, 1e15},
                                                    &up_to, error)))
        return false;

    if (steps->count == ALGORITHM_STEP_LIMIT ||
        (steps->count && up_to <= steps->items[steps->count - 1].up_to_bytes))
        return error_set(error, "name at most %d algorithms, by rising size", ALGORITHM_STEP_LIMIT);

    steps->items[steps->count].algorithm = &known[index];
    steps->items[steps->count++].up_to_bytes = up_to;
    return true;
}

static bool read_choice(void *context, const struct syntax_item *item, struct error *error) {
    struct algorithms *algorithms = context;
    if (!item->value) {
        const char *names[COUNT_OF(presets)];
        for (size_t i = 0; i < COUNT_OF(presets); i++)
            names[i] = presets[i].name;
        int preset = items_choose("a preset", item->name, names, COUNT_OF(presets), error);
        return preset >= 0 && algorithms_parse(algorithms, presets[preset].choices, error);
    }

    int family = items_choose("a collective", item->name, family_names, FAMILIES, error);
    if (family < 0)
        return false;

    struct choosing choosing = {.family = (enum family)family};
    if (!items_read(item->value, read_step, &choosing, error))
        return items_add_context(error, "%s", family_names[family]);

    if (!choosing.steps.count ||
        isfinite(choosing.steps.items[choosing.steps.count - 1].up_to_bytes))
        return error_set(error, "%s: end with an algorithm without a size, for all larger ones",
                         family_names[family]);

    algorithms->families[family] = choosing.steps;
    return true;
}

bool algorithms_parse(struct algorithms *algorithms, const char *text, struct error *error) {
    return items_read(text, read_choice, algorithms, error);
}

const struct algorithm *algorithms_pick(const struct algorithms *algorithms, enum family family,
                                        double bytes) {
    const struct algorithm_steps *steps = &algorithms->families[family];
    uint32_t step = 0;
    while (bytes > steps->items[step].up_to_bytes)
        step++;
    return steps->items[step].algorithm;
}
