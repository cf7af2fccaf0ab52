/* Cores are oversubscribed where more threads are confined to a set of them than it has. Bindings
 * that merely overlap leave the kernel room, and are no problem. */
#include "modes/placement/report/problems.h"

#include "table/units.h"

#include <stdlib.h>

enum { SETS_CHECKED_PER_HOST = 2048, RANGES_SHOWN = 4 };

const char *const placement_kind_names[PLACEMENT_KINDS] = {"shared_cores", "too_many_threads",
                                                           "unbound", "spans_numa"};

static const char *const advice[PLACEMENT_KINDS] = {
    "Give each rank its own core (mpiexec --bind-to core, srun --cpu-bind=cores), on more hosts if "
    "need be. Fewer ranks on the same cores would save less",
    "Give each rank more cores (srun --cpus-per-task=N; Open MPI's --map-by slot:PE=N; MPICH's "
    "-bind-to core:N). A lower OMP_NUM_THREADS would save less",
    "Bind them (mpiexec --bind-to core, srun --cpu-bind=cores), so that they keep their caches",
    "Keep each rank within one NUMA node (mpiexec --bind-to numa, srun --cpu-bind=ldoms)",
};

/* Threads of one rank with one binding. */
struct binding {
    uint32_t rank;       /* A place in placement->ranks. */
    uint32_t threads;    /* 0 for the union of a rank's bindings. */
    uint32_t first_core; /* Most sets can be told apart by this alone. */
    uint32_t cores;      /* A place in checker->sets. */
};

struct core_set {
    struct cpus cores; /* Each core stands as its first CPU. */
    struct cpus cpus;
};

/* The most oversubscribed set of cores, and how many ranks or threads use it. */
struct worst {
    double factor;
    const char *host;
    uint64_t users;
    struct core_set set;
};

struct checker {
    const struct placement *placement;
    uint8_t *kinds; /* For each rank, a bit for each kind. */
    struct worst worst[PLACEMENT_KINDS];
    /* Of the host that is being checked: */
    const struct placement_host *host;
    uint16_t core_of[CPUS_LIMIT];
    struct cpus all_cpus;
    ARRAY(struct binding) bindings;
    ARRAY(struct core_set) sets;
    bool failed;
};

/* Without a topology, each CPU counts as a core. */
static void read_cores(struct checker *checker) {
    const char *rest = checker->host->cores;
    struct cpus core;
    checker->all_cpus = (struct cpus){0};

    for (uint32_t cpu = 0; cpu < CPUS_LIMIT; cpu++)
        checker->core_of[cpu] = (uint16_t)cpu;

    for (uint32_t number; cpus_parse_numbered(&core, &number, &rest);) {
        uint32_t first = cpus_next(&core, 0);
        for (uint32_t cpu = first; cpu < CPUS_LIMIT; cpu = cpus_next(&core, cpu + 1))
            checker->core_of[cpu] = (uint16_t)first;
        cpus_add_all(&checker->all_cpus, &core);
    }
}

static void add_binding(struct checker *checker, uint32_t rank, uint32_t threads,
                        const struct cpus *cpus) {
    struct cpus cores = {0};
    for (uint32_t cpu = 0; (cpu = cpus_next(cpus, cpu)) < CPUS_LIMIT; cpu++)
        cpus_add(&cores, checker->core_of[cpu]);

    uint32_t first = cpus_next(&cores, 0), set = 0;
    while (set < checker->sets.count && !cpus_equal(&checker->sets.items[set].cores, &cores))
        set++;

    if (first == CPUS_LIMIT || set == SETS_CHECKED_PER_HOST)
        return;

    if ((set == checker->sets.count && !ARRAY_ADD(checker->sets)) ||
        !ARRAY_ADD(checker->bindings)) {
        checker->failed = true;
        return;
    }

    checker->sets.items[set].cores = cores;
    cpus_add_all(&checker->sets.items[set].cpus, cpus);
    checker->bindings.items[checker->bindings.count - 1] =
        (struct binding){rank, threads, first, set};
}

static void flag_worst(struct checker *checker, enum placement_kind kind,
                       const struct core_set *set, uint64_t users, double factor) {
    if (factor > checker->worst[kind].factor)
        checker->worst[kind] = (struct worst){factor, checker->host->name, users, *set};
}

static bool is_confined(const struct checker *checker, const struct binding *binding,
                        const struct core_set *set) {
    return binding->threads && cpus_has(&set->cores, binding->first_core) &&
           cpus_within(&checker->sets.items[binding->cores].cores, &set->cores);
}

static void check_set(struct checker *checker, const struct core_set *set) {
    uint64_t threads = 0, ranks = 0, cores = cpus_count(&set->cores);
    for (uint32_t i = 0, last = PROFILE_NONE; i < checker->bindings.count; i++) {
        const struct binding *binding = &checker->bindings.items[i];
        if (!is_confined(checker, binding, set))
            continue;
        threads += binding->threads;
        ranks += binding->rank != last;
        last = binding->rank;
    }

    unsigned kinds = 0;
    if (ranks > cores) {
        kinds |= 1 << PLACEMENT_SHARED_CORES;
        flag_worst(checker, PLACEMENT_SHARED_CORES, set, ranks, (double)ranks / (double)cores);
    }

    if (threads > cores && threads > ranks) {
        kinds |= 1 << PLACEMENT_TOO_MANY_THREADS;
        flag_worst(checker, PLACEMENT_TOO_MANY_THREADS, set, threads,
                   (double)threads / (double)cores);
    }

    for (uint32_t i = 0; kinds && i < checker->bindings.count; i++) {
        if (is_confined(checker, &checker->bindings.items[i], set))
            checker->kinds[checker->bindings.items[i].rank] |= (uint8_t)kinds;
    }
}

/* A rank is unbound if it may run on the whole host. A scheduler may give a job only part of a
 * host, so ranks that all have the same CPUs are unbound too. A rank alone on its host never is. */
static void find_unbound(struct checker *checker, bool all_alike) {
    for (uint32_t i = 0, whole = 0; checker->host->count > 1 && i < checker->bindings.count; i++) {
        const struct binding *binding = &checker->bindings.items[i];
        const struct core_set *set = &checker->sets.items[binding->cores];
        if (!binding->threads)
            whole = binding->cores;
        else if (binding->cores == whole && cpus_count(&set->cores) > 1 &&
                 (all_alike ||
                  (*checker->host->cores && cpus_within(&checker->all_cpus, &set->cpus))))
            checker->kinds[binding->rank] |= 1 << PLACEMENT_UNBOUND;
    }
}

static void check_host(struct checker *checker) {
    const struct placement_host *host = checker->host;
    const struct placement_rank *ranks = checker->placement->ranks.items;
    bool all_alike = true;

    checker->bindings.count = checker->sets.count = 0;
    for (uint32_t rank = host->first; rank < host->first + host->count; rank++) {
        struct cpus cpus;
        cpus_parse(&cpus, ranks[rank].cpus);
        all_alike &= ranks[rank].cpus == ranks[host->first].cpus;

        struct cpus numa_nodes = placement_touched(host->numa_nodes, &cpus);
        checker->kinds[rank] = cpus_count(&numa_nodes) > 1 ? 1 << PLACEMENT_SPANS_NUMA : 0;
        add_binding(checker, rank, 0, &cpus);

        const char *rest = ranks[rank].threads;
        if (!rest)
            add_binding(checker, rank, 1, &cpus);

        for (uint32_t count; rest && cpus_parse_numbered(&cpus, &count, &rest);)
            add_binding(checker, rank, count, &cpus);
    }

    for (uint32_t i = 0; i < checker->sets.count; i++)
        check_set(checker, &checker->sets.items[i]);
    find_unbound(checker, all_alike);
}

/* Equal texts share an address. */
static uint64_t hash_of_host(const struct placement *placement, const struct placement_host *host) {
    uint64_t hash = hash_combine((uintptr_t)host->cores, (uintptr_t)host->numa_nodes);
    for (uint32_t i = host->first; i < host->first + host->count; i++) {
        const struct placement_rank *rank = &placement->ranks.items[i];
        hash = hash_combine(hash_combine(hash, (uintptr_t)rank->cpus), (uintptr_t)rank->threads);
    }
    return hash;
}

/* Most hosts of a large job are alike, so each kind of host is checked once. */
static void check_hosts(struct checker *checker) {
    const struct placement *placement = checker->placement;
    struct map checked = {0};

    for (uint32_t i = 0; !checker->failed && i < placement->hosts.count; i++) {
        const struct placement_host *host = &placement->hosts.items[i];
        uint64_t key = hash_of_host(placement, host);
        uint32_t alike = map_find(&checked, key);
        if (alike != MAP_NONE && placement->hosts.items[alike].count == host->count) {
            memcpy(checker->kinds + host->first,
                   checker->kinds + placement->hosts.items[alike].first, host->count);
            continue;
        }

        bool has_other_cores = !checker->host || checker->host->cores != host->cores;
        checker->host = host;
        if (has_other_cores)
            read_cores(checker);
        check_host(checker);
        checker->failed |= !map_add(&checked, key, i);
    }

    map_free(&checked);
}

static void describe_worst(struct text *text, const struct worst *worst, const char *noun) {
    uint32_t cores = cpus_count(&worst->set.cores), cpus = cpus_count(&worst->set.cpus);
    text_add(text, ": ");
    units_add_counted(text, worst->users, noun);
    text_add(text, " on ");
    units_add_counted(text, cores, "core");
    text_add(text, cpus > 1 ? " (CPUs " : " (CPU ");
    cpus_write(&worst->set.cpus, text);
    text_add(text, " of ");
    text_add_printable(text, worst->host);
    text_add(text, worst->users <= cpus ? ", by hardware threads)" : ")");
}

static void describe(struct placement_problem *problem, const struct worst *worst) {
    static const char *const predicates[PLACEMENT_KINDS][2] = {
        {"shares a core", "share cores"},
        {"has more threads than cores", "have more threads than cores"},
        {"is not bound to cores of its own", "are not bound to cores of their own"},
        {"spans NUMA nodes", "span NUMA nodes"}};
    bool several = problem->ranks.count > 1;

    text_add(&problem->text, several ? "Ranks " : "Rank ");
    units_add_ranks(&problem->text, &problem->ranks, RANGES_SHOWN);
    text_printf(&problem->text, " %s", predicates[problem->kind][several]);

    if (worst->host)
        describe_worst(&problem->text, worst,
                       problem->kind == PLACEMENT_SHARED_CORES ? "rank" : "thread");
}

static int compare_numbers(const void *left, const void *right) {
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* `found` has room for every rank. */
static bool add_problem(struct placement *placement, const struct checker *checker,
                        enum placement_kind kind, uint32_t *found) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < placement->ranks.count; i++) {
        if (checker->kinds[i] >> kind & 1)
            found[count++] = placement->ranks.items[i].rank;
    }

    struct placement_problem *problem = count ? ARRAY_ADD(placement->problems) : NULL;
    if (!problem)
        return !count;

    const struct worst *worst = &checker->worst[kind];
    *problem = (struct placement_problem){
        .kind = kind, .oversubscription = worst->host ? worst->factor : 1, .advice = advice[kind]};
    array_sort(found, count, sizeof *found, compare_numbers);

    for (uint32_t i = 0; i < count; i++)
        rank_set_add(&problem->ranks, found[i], found[i]);

    describe(problem, worst);
    return !problem->ranks.failed && !problem->text.failed;
}

bool placement_build(struct placement *placement, const struct profile *profile) {
    if (!placement_list(placement, profile))
        return false;

    struct checker checker = {.placement = placement,
                              .kinds = calloc(placement->ranks.count + 1, 1)};
    uint32_t *found = calloc(placement->ranks.count + 1, sizeof *found);
    checker.failed = !checker.kinds || !found;

    check_hosts(&checker);
    for (enum placement_kind kind = 0; !checker.failed && kind < PLACEMENT_KINDS; kind++)
        checker.failed = !add_problem(placement, &checker, kind, found);

    free(found);
    free(checker.kinds);
    free(checker.bindings.items);
    free(checker.sets.items);
    return !checker.failed;
}
