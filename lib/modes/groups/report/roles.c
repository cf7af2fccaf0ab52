/* Ranks are first divided by their programs. The members of each communicator, and the callers of
 * each call site, are then tried as a role: they are one if the samples bear that out. */
#include "modes/groups/report/roles.h"

#include "modes/groups/names.h"
#include "modes/groups/report/communicators.h"
#include "modes/groups/report/own_code.h"
#include "profile/stacks.h"
#include "table/function_name.h"

#include <math.h>
#include <stdlib.h>

enum { CANDIDATES_OF_A_KIND = 24, NAME_WIDTH = 28 };

/* A rank that works less than this part of what the others do is taken to be serving them. */
static const double LIGHT_WORK = 0.25;

struct candidate {
    struct rank_set ranks;
    bool is_communicator;
};

struct search {
    const struct profile *profile;
    struct roles *roles;
    struct communicators communicators;
    struct candidate candidates[2 * CANDIDATES_OF_A_KIND];
    uint32_t candidate_count;
};

/* Returns false if the ranks have too many programs for those to be roles. */
static bool divide_by_program(struct roles *roles, const struct profile *profile) {
    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        uint32_t rank = profile->ranks.items[i].rank, at = 0;
        const char *program = profile_rank_fact(profile, rank, FACT_PROGRAM);
        if (!program || profile->ranks.items[i].mpi_ns == PROFILE_UNMEASURED)
            return false;

        while (at < roles->count && roles->all[at].program != program) /* One address for each. */
            at++;
        if (at == ROLE_LIMIT)
            return false;

        roles->count += at == roles->count;
        roles->all[at].program = program;
        rank_set_add(&roles->all[at].ranks, rank, rank);
    }

    if (roles->count == 1)
        roles->all[0].program = NULL;
    return roles->count > 0;
}

static bool are_equal(const struct rank_set *left, const struct rank_set *right) {
    return left->count && left->ranges.count == right->ranges.count &&
           memcmp(left->ranges.items, right->ranges.items,
                  left->ranges.count * sizeof *left->ranges.items) == 0;
}

static void add_candidate(struct search *search, const struct rank_set *ranks,
                          bool is_communicator) {
    bool is_wanted = ranks->count && ranks->count < search->profile->ranks.count;
    for (uint32_t i = 0; is_wanted && i < search->candidate_count; i++)
        is_wanted = !are_equal(&search->candidates[i].ranks, ranks);
    if (!is_wanted)
        return;

    struct candidate *candidate = &search->candidates[search->candidate_count++];
    candidate->is_communicator = is_communicator;
    rank_set_add_all(&candidate->ranks, ranks);
}

static void add_callers(struct search *search, uint32_t site) {
    const struct profile *profile = search->profile;
    const struct profile_cell *calls =
        profile_find_cell(profile, site, profile_find_metric(profile, METRIC_CALLS));
    struct rank_set callers = {0};

    for (uint32_t i = 0; i < profile_cell_entries(calls); i++)
        rank_set_add(&callers, profile_cell_entry(calls, i).rank,
                     profile_cell_entry(calls, i).rank);
    if (calls->ranks == 1 && calls->max_rank != PROFILE_NONE) /* Known in a large job too. */
        rank_set_add(&callers, calls->max_rank, calls->max_rank);

    add_candidate(search, &callers, false);
    rank_set_free(&callers);
}

static void list_candidates(struct search *search) {
    const struct profile *profile = search->profile;
    for (uint32_t i = 0;
         i < search->communicators.all.count && search->candidate_count < CANDIDATES_OF_A_KIND; i++)
        add_candidate(search, &search->communicators.all.items[i].members, true);

    uint32_t table = profile_find_table(profile, TABLE_CALLSITES);
    for (uint32_t site = table;
         site != PROFILE_NONE && search->candidate_count < COUNT_OF(search->candidates);
         site = profile_walk(profile, table, site)) {
        if (own_code_site_matters(profile, site))
            add_callers(search, site);
    }
}

/* Sets the average run time, and returns the time outside MPI. */
static struct spread measure(const struct profile *profile, const struct rank_set *ranks,
                             profile_number *run_ns) {
    struct spread work = spread_unknown();
    *run_ns = 0;

    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        const struct profile_rank *rank = &profile->ranks.items[i];
        if (!rank_set_has(ranks, rank->rank))
            continue;

        spread_add(&work, rank->rank,
                   rank->run_ns > rank->mpi_ns ? rank->run_ns - rank->mpi_ns : 0);
        *run_ns += (profile_number)rank->run_ns / ranks->count;
    }

    return work;
}

/* One side of a division that is being tried. */
struct side {
    struct rank_set ranks;
    struct own_code code;
    profile_number work_ns, run_ns; /* Measured, since samples misjudge a rank that hardly works. */
};

static bool has_own_work(const struct own_code *code, bool counts_lines) {
    return code->own_ns > code->work_ns / 2 || (counts_lines && code->lines_ns > code->work_ns / 2);
}

/* A rank that only waits may be a master, or the victim of a serial section. A master hands out
 * data from call sites of its own, and of two ranks it is the first. */
static bool is_master(const struct side *side, const struct side *workers) {
    bool is_first = side->ranks.ranges.items[0].first < workers->ranks.ranges.items[0].first;
    return side->ranks.count == 1 && (workers->ranks.count > 1 || is_first) &&
           side->code.hands_out && side->code.mpi_share >= 0.8 &&
           side->work_ns <= LIGHT_WORK * workers->work_ns;
}

/* A few ranks with a communicator of their own, which do none of the others' work. */
static bool are_servers(const struct side *side, const struct side *workers) {
    profile_number shared_ns = fminl(side->work_ns, side->code.work_ns - side->code.own_ns);
    return side->ranks.count < workers->ranks.count && side->code.mpi_share >= 0.8 &&
           shared_ns <= 0.03L * workers->work_ns;
}

static bool are_roles(const struct side *one, const struct side *other, bool is_communicator) {
    bool both_have_sites = one->code.has_sites && other->code.has_sites;
    if (!is_communicator && !both_have_sites)
        return false;

    /* Two lines of one function are weaker evidence than two functions. */
    bool counts_lines = is_communicator && one->code.has_collectives && other->code.has_collectives;
    bool one_works = has_own_work(&one->code, counts_lines);
    bool other_works = has_own_work(&other->code, counts_lines);
    if (one_works == other_works)
        return one_works;

    const struct side *workers = one_works ? one : other;
    const struct side *idle = one_works ? other : one;
    return is_master(idle, workers) || (is_communicator && are_servers(idle, workers));
}

static void divide(const struct rank_set *whole, const struct rank_set *by, struct side *inside,
                   struct side *outside) {
    for (uint32_t i = 0; i < whole->ranges.count; i++) {
        const struct rank_range *range = &whole->ranges.items[i];
        for (uint32_t rank = range->first; rank <= range->last; rank++)
            rank_set_add(rank_set_has(by, rank) ? &inside->ranks : &outside->ranks, rank, rank);
    }
}

static void examine(struct search *search, struct side *side, const struct side *other) {
    side->code = own_code_of(search->profile, &side->ranks, &other->ranks, &search->roles->failed);
    side->work_ns = measure(search->profile, &side->ranks, &side->run_ns).avg;
}

static void try_candidate(struct search *search, struct role *role,
                          const struct candidate *candidate) {
    struct roles *roles = search->roles;
    struct side inside = {0}, outside = {0};
    divide(&role->ranks, &candidate->ranks, &inside, &outside);
    roles->failed |= inside.ranks.failed || outside.ranks.failed;

    bool is_division = inside.ranks.count && outside.ranks.count && !roles->failed;
    if (is_division) {
        examine(search, &inside, &outside);
        examine(search, &outside, &inside);
    }

    if (!is_division || !are_roles(&inside, &outside, candidate->is_communicator)) {
        rank_set_free(&inside.ranks);
        rank_set_free(&outside.ranks);
        return;
    }

    rank_set_free(&role->ranks);
    role->ranks = outside.ranks;
    roles->all[roles->count++] = (struct role){.ranks = inside.ranks, .program = role->program};
}

static void try_candidates(struct search *search) {
    struct roles *roles = search->roles;
    for (uint32_t i = 0; i < search->candidate_count; i++) {
        for (uint32_t at = 0, count = roles->count; at < count && roles->count < ROLE_LIMIT; at++)
            try_candidate(search, &roles->all[at], &search->candidates[i]);
    }
}

/* NULL unless the program has named a communicator that has just the role's ranks. */
static const char *communicator_name(const struct search *search, const struct role *role) {
    for (uint32_t i = 0; i < search->communicators.all.count; i++) {
        const struct listed_communicator *listed = &search->communicators.all.items[i];
        if (*listed->name && *listed->call && are_equal(&listed->members, &role->ranks))
            return listed->name;
    }

    return NULL;
}

static bool has_own_program(const struct roles *roles, const struct role *role) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < roles->count; i++)
        count += roles->all[i].program == role->program;
    return count == 1;
}

static void add_name(const struct search *search, struct role *role) {
    const char *named = communicator_name(search, role);
    if (has_own_program(search->roles, role))
        text_add_printable(&role->name, role->program);
    else if (named)
        text_add_printable(&role->name, named);
    else if (role->main_row != PROFILE_NONE)
        function_name_add(&role->name, search->profile->nodes.items[role->main_row].name,
                          NAME_WIDTH);
    else if (role->only_coordinates)
        text_add(&role->name, "master");
    else
        text_printf(&role->name, "role %td", role - search->roles->all + 1);
}

/* Beside one other rank, a light one may well be a small part of a coupled job. */
static bool only_coordinates(const struct role *role, const struct role *busiest) {
    double most_work = busiest->ranks.count > 1 ? LIGHT_WORK : LIGHT_WORK / 3;
    return role->ranks.count == 1 && role->work.avg < most_work * busiest->work.avg;
}

static void describe(struct search *search, struct role *role, const struct rank_set *all) {
    struct side own = {0}, others = {0};
    divide(all, &role->ranks, &own, &others);
    role->main_row =
        own_code_of(search->profile, &role->ranks, &others.ranks, &search->roles->failed).main_row;
    role->only_coordinates = only_coordinates(role, roles_busiest(search->roles));
    add_name(search, role);

    search->roles->failed |= role->name.failed || role->ranks.failed || others.ranks.failed;
    rank_set_free(&own.ranks);
    rank_set_free(&others.ranks);
}

static int compare_first_ranks(const void *left_item, const void *right_item) {
    const struct role *left = left_item, *right = right_item;
    return COMPARE(left->ranks.ranges.items[0].first, right->ranks.ranges.items[0].first);
}

static void describe_all(struct search *search) {
    struct roles *roles = search->roles;
    struct rank_set all = {0};
    rank_set_add(&all, 0, search->profile->size - 1);

    array_sort(roles->all, roles->count, sizeof *roles->all, compare_first_ranks);
    for (uint32_t i = 0; i < roles->count; i++)
        roles->all[i].work = measure(search->profile, &roles->all[i].ranks, &roles->all[i].run_ns);
    for (uint32_t i = 0; i < roles->count; i++)
        describe(search, &roles->all[i], &all);
    rank_set_free(&all);
}

void roles_find(struct roles *roles, const struct summary *summary) {
    struct search search = {.profile = summary->profile, .roles = roles};
    struct summary whole = *summary;
    whole.rank = PROFILE_NONE;

    *roles = (struct roles){0};
    if (search.profile->size < 2 || !divide_by_program(roles, search.profile)) {
        roles_free(roles);
        return;
    }

    communicators_list(&search.communicators, &whole);
    for (uint32_t i = 0; i < roles->count; i++)
        roles->failed |= roles->all[i].ranks.failed || search.communicators.failed;

    list_candidates(&search);
    try_candidates(&search);
    if (roles->count > 1 && !roles->failed)
        describe_all(&search);
    if (roles->count < 2 || roles->failed)
        roles_free(roles);

    for (uint32_t i = 0; i < search.candidate_count; i++)
        rank_set_free(&search.candidates[i].ranks);
    communicators_free(&search.communicators);
}

void roles_free(struct roles *roles) {
    for (uint32_t i = 0; i < roles->count; i++) {
        rank_set_free(&roles->all[i].ranks);
        text_free(&roles->all[i].name);
    }

    roles->count = 0;
}

const struct role *roles_busiest(const struct roles *roles) {
    const struct role *busiest = &roles->all[0];
    for (uint32_t i = 1; i < roles->count; i++) {
        if (roles->all[i].work.avg > busiest->work.avg)
            busiest = &roles->all[i];
    }

    return busiest;
}

const struct role *roles_of_rank(const struct roles *roles, uint32_t rank) {
    for (uint32_t i = 0; i < roles->count; i++) {
        if (rank_set_has(&roles->all[i].ranks, rank))
            return &roles->all[i];
    }

    return NULL;
}
