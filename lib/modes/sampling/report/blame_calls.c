#include "modes/sampling/report/blame_calls.h"

#include "modes/sampling/code.h"
#include "modes/sampling/report/blame.h"
#include "modes/sampling/report/work_before.h"
#include "profile/places.h"
#include "profile/user_code.h"

enum { SITE_WIDTH = 60 };

/* The calls that are looked for. */
struct call_search {
    struct diagnosis *diagnosis;
    const char *call;             /* NULL for any that exchanges data. */
    bool point_to_point;          /* Of those, no collective. */
    const struct finding *uneven; /* If set, only time that its slow ranks do not spend counts. */
    const char
        *after; /* If set, only sites that those ranks reach late because of this function. */
};

struct call_place {
    const char *call; /* NULL if none was found. */
    struct finding_code code;
    uint32_t site; /* Its row of the call sites; PROFILE_NONE if it was found in samples. */
    profile_number ns, all_ns; /* Here, and in all the calls that were looked for. */
};

static bool is_point_to_point(const char *call) {
    enum function_role role = functions_role(call);
    return role == ROLE_BLOCKING || role == ROLE_POSTING || role == ROLE_POLLING;
}

static bool is_wanted(const struct call_search *search, const char *call) {
    if (search->call)
        return strcmp(search->call, call) == 0;
    if (search->point_to_point)
        return is_point_to_point(call);

    enum function_role role = functions_role(call);
    return (role != ROLE_OUTSIDE_RUN && role != ROLE_LOCAL) || functions_is_atomic(call);
}

/* A row of the call sites belongs to the call at its top. In the stacks, the call is a row. */
static const char *call_of(const struct profile *profile, uint32_t table, uint32_t row) {
    if (strcmp(profile->nodes.items[table].name, TABLE_CALLSITES) == 0)
        row = code_site_call(profile, row);
    return profile_is_mpi(profile, row) ? profile->nodes.items[row].name : NULL;
}

/* Whether, on their way to the site, the slow ranks spend long enough in the function `after`. */
static bool follows_function(const struct call_search *search, uint32_t site) {
    const struct profile *profile = search->diagnosis->profile;
    struct measure measure = measure_of(search->diagnosis, METRIC_SAMPLED, search->uneven);
    uint32_t row = profile_find_node(profile, work_before_find(profile, site), search->after);
    return measure_at(&measure, row) >= search->uneven->saving_ns / 4;
}

/* Returns the row with most time, and fills all of `place` but its code. */
static uint32_t find_costliest(const struct call_search *search, const char *table_name,
                               const char *metric, struct call_place *place) {
    const struct profile *profile = search->diagnosis->profile;
    struct measure measure = measure_of(search->diagnosis, metric, search->uneven);
    uint32_t table = code_table(search->diagnosis->summary, table_name), best = PROFILE_NONE;

    for (uint32_t row = table; row != PROFILE_NONE; row = profile_walk(profile, table, row)) {
        const char *call = call_of(profile, table, row);
        if (!call || !is_wanted(search, call) || profile->nodes.items[row].depth < 3)
            continue;
        if (search->after && !follows_function(search, row))
            continue;

        profile_number ns = search->uneven ? -measure_at(&measure, row) : measure_at(&measure, row);
        place->all_ns += ns > 0 ? ns : 0;
        if (ns > place->ns) {
            place->call = call;
            place->ns = ns;
            best = row;
        }
    }

    return best;
}

/* A frame of a call site is named "FUNCTION\tFILE:LINE" or "FUNCTION\tMODULE+0xOFFSET". For the
 * first, only samples know the module. Empty if it is not known; free it. */
static struct text module_of_frame(const struct diagnosis *diagnosis, const char *frame) {
    const struct profile *profile = diagnosis->profile;
    const char *location = place_location(frame), *offset = strstr(location, "+0x");
    struct text module = {0}, function = place_function(frame);
    uint32_t sampled = profile_find_node(profile, code_table(diagnosis->summary, TABLE_SAMPLED),
                                         text_string(&function));

    if (offset)
        text_add_bytes(&module, location, (size_t)(offset - location));
    else if (sampled != PROFILE_NONE)
        text_add(&module, profile->nodes.items[sampled].attribute);

    text_free(&function);
    return module;
}

/* Sets the code to the frame's, and returns whether that is a named function of the user's. */
static bool read_site_frame(const struct diagnosis *diagnosis, const char *frame,
                            struct finding_code *code) {
    const char *location = place_location(frame);
    text_free(&code->function);
    code->function = place_function(frame);
    text_truncate(&code->location, 0);
    text_add(&code->location, location);

    const char *function = text_string(&code->function);
    struct text module = module_of_frame(diagnosis, frame);
    bool is_users =
        code_is_users(text_string(&module), function, strstr(location, "+0x") ? "" : location);

    text_free(&module);
    return is_users && code_has_symbol(function);
}

/* Call sites have exact times. Returns whether the costliest is in the user's code. */
static bool find_in_sites(const struct call_search *search, struct call_place *place) {
    const struct profile_node *nodes = search->diagnosis->profile->nodes.items;
    uint32_t row = find_costliest(search, TABLE_CALLSITES, METRIC_TIME, place);
    uint32_t innermost = PROFILE_NONE;
    place->site = row;

    /* A site's row is its outermost frame, and its ancestors are the frames further in. */
    for (; row != PROFILE_NONE && nodes[row].depth > 2; row = nodes[row].parent) {
        if (read_site_frame(search->diagnosis, nodes[row].name, &place->code))
            innermost = row;
    }

    return innermost != PROFILE_NONE &&
           read_site_frame(search->diagnosis, nodes[innermost].name, &place->code);
}

/* Samples see through the library that made the call. */
static bool find_in_samples(const struct call_search *search, struct call_place *place) {
    const struct profile_node *nodes = search->diagnosis->profile->nodes.items;
    uint32_t row = find_costliest(search, TABLE_USER_STACKS, METRIC_SAMPLED_MPI, place);
    if (row == PROFILE_NONE)
        return false;

    const struct profile_node *line = &nodes[nodes[row].parent];
    text_add(&place->code.function, nodes[line->parent].name);
    text_add(&place->code.location, line->name);
    place->site = PROFILE_NONE;
    return true;
}

static void free_place(struct call_place *place) {
    text_free(&place->code.function);
    text_free(&place->code.location);
    *place = (struct call_place){0};
}

/* Free the place whether or not it was found. */
static bool find_place(const struct call_search *search, struct call_place *place) {
    if (find_in_sites(search, place))
        return true;

    free_place(place);
    return find_in_samples(search, place);
}

/* Ranks that wait at a site wait for the work that others do on their way to it. */
static void describe_work_before(struct diagnosis *diagnosis, struct finding *finding,
                                 const struct call_place *place) {
    const struct profile *profile = diagnosis->profile;
    struct measure measure = measure_of(diagnosis, METRIC_SAMPLED, NULL);
    uint32_t top =
        place->site == PROFILE_NONE ? PROFILE_NONE : work_before_find(profile, place->site);
    if (top == PROFILE_NONE)
        return;

    for (uint32_t row = profile->nodes.items[top].first_child; row != PROFILE_NONE;
         row = profile->nodes.items[row].next_sibling) {
        profile_number ns = measure_at(&measure, row);
        if (ns > place->ns / 4 && strcmp(profile->nodes.items[row].name, "main") != 0 &&
            blame_is_only_suspect(diagnosis, ns, measure_at(&measure, top), place->ns)) {
            evidence_add(finding, " Most of the work before that call is in ");
            blame_add_function(&finding->evidence, profile, row);
            evidence_add(finding, ".");
        }
    }
}

/* Many programs make their calls through a layer of their own, whose callers are what to change. */
static void describe_callers(const struct call_search *search, struct finding *finding) {
    const struct profile *profile = search->diagnosis->profile;
    const struct profile_node *nodes = profile->nodes.items;
    struct call_place place = {0};
    uint32_t row = find_costliest(search, TABLE_USER_STACKS, METRIC_SAMPLED_MPI, &place);
    if (row == PROFILE_NONE || place.ns < place.all_ns / 2)
        return;

    struct blame blame = {.function = nodes[nodes[row].parent].parent};
    if (strcmp(nodes[blame.function].name, text_string(&finding->code.function)) == 0)
        blame_describe_callers(finding, profile, &blame);
}

/* The user cannot move or join the messages of a solver, but only choose what it has to do. */
static void advise_on_library(const struct call_search *search, struct finding *finding) {
    const struct profile_node *nodes = search->diagnosis->profile->nodes.items;
    struct call_place place = {0};
    uint32_t row = find_costliest(search, TABLE_CALLSITES, METRIC_TIME, &place);
    if (row == PROFILE_NONE)
        return;

    while (nodes[row].depth > 3) /* To the frame that makes the call. */
        row = nodes[row].parent;

    struct text module = module_of_frame(search->diagnosis, nodes[row].name);
    if (code_is_parallel_library(text_string(&module))) {
        text_truncate(&module, strcspn(text_string(&module), "."));
        text_truncate(&finding->advice, 0);
        text_add(&finding->advice, "These calls are ");
        text_add_printable(&finding->advice, text_string(&module));
        text_add(&finding->advice,
                 "'s own, so change what you ask of it: give each rank a larger part of the "
                 "problem, divide the data another way, or choose another of its methods.");
    }

    text_free(&module);
}

void blame_mpi_call(struct diagnosis *diagnosis, struct finding *finding) {
    const struct profile *profile = diagnosis->profile;
    struct call_search search = {.diagnosis = diagnosis, .point_to_point = true};
    if (profile_is_mpi(profile, finding->node))
        search.call = profile->nodes.items[finding->node].name;

    struct call_place place = {0};
    if (find_place(&search, &place)) {
        finding_set_code(finding, text_string(&place.code.function),
                         text_string(&place.code.location));

        double share = (double)(place.ns / place.all_ns);
        if (search.call)
            evidence_add(finding, " Over the whole run, {share} of {name}'s time is in ", share,
                         place.call);
        else
            evidence_add(finding, " {share} of the messages' time is at {name} in ", share,
                         place.call);

        finding_add_code(&finding->evidence, &place.code, SITE_WIDTH);
        evidence_add(finding, ".");
        describe_callers(&search, finding);
        if (finding->kind != &small_messages_finding)
            describe_work_before(diagnosis, finding, &place);
        if (is_point_to_point(place.call))
            advise_on_library(&search, finding);
    }

    free_place(&place);
}

/* Ranks may wait in several places, for several causes. The site that follows the finding's own
 * function is preferred to the one with the longest wait. */
static bool find_waiting_place(struct diagnosis *diagnosis, const struct finding *finding,
                               struct call_place *place) {
    struct call_search search = {
        .diagnosis = diagnosis, .uneven = finding, .after = text_string(&finding->code.function)};
    if (find_in_sites(&search, place) && place->ns >= finding->saving_ns / 2)
        return true;

    free_place(place);
    search.after = NULL;
    return find_place(&search, place) && place->ns >= finding->saving_ns / 4;
}

profile_number blame_polling_loop_ns(struct diagnosis *diagnosis, const struct finding *finding) {
    const double python_per_poll = 2.5; /* The loop and mpi4py, against the time in MPI. */
    struct call_place place = {0};
    bool polls_from_python = find_waiting_place(diagnosis, finding, &place) &&
                             functions_role(place.call) == ROLE_POLLING &&
                             strstr(text_string(&place.code.location), ".py:");
    profile_number ns = polls_from_python ? python_per_poll * place.ns : 0;

    free_place(&place);
    return ns;
}

void blame_describe_waiting(struct diagnosis *diagnosis, struct finding *finding) {
    struct call_place place = {0};
    if (find_waiting_place(diagnosis, finding, &place)) {
        evidence_add(finding, " The others wait at {name} in ", place.call);
        finding_add_code(&finding->evidence, &place.code, SITE_WIDTH);
        evidence_add(finding, ".");
    }

    free_place(&place);
}
