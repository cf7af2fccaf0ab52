#include "tools/analyze/causes.h"

#include "base/path.h"
#include "cali/cali.h"
#include "profile/names.h"
#include "profile/stacks.h"
#include "table/row_path.h"

#include <stdlib.h>
#include <string.h>

struct profile *causes_read_profile(const char *path, const struct trace *trace) {
    struct text file = {0};
    if (path_has_suffix(path, ".otf2"))
        text_add_bytes(&file, path, (size_t)(basename(path) - path));
    else
        text_printf(&file, "%s/", path);
    text_add(&file, NAME_TRACE_PROFILE);

    struct error ignored; /* Other tools' traces have none. */
    struct profile *profile = cali_read_file(text_string(&file), &ignored);
    text_free(&file);

    if (profile && profile->size != trace->ranks.count) {
        profile_free(profile);
        return NULL;
    }
    return profile;
}

/* The trace's path for a node of the profile, or for as much of it as the trace has. */
static uint32_t path_in_trace(const struct trace *trace, const struct profile *profile,
                              uint32_t node) {
    uint32_t *ancestors = node_ancestors(profile, node);
    uint32_t path = PROFILE_ROOT;

    for (uint32_t i = 0; ancestors && i < profile->nodes.items[node].depth; i++) {
        uint32_t child =
            profile_find_node(trace->paths, path, profile->nodes.items[ancestors[i]].name);
        if (child == PROFILE_NONE)
            break;
        path = child;
    }

    free(ancestors);
    return path;
}

/* The trace knows more about time in MPI than the profile does. */
static bool is_about_work(const struct finding *finding, const struct profile *profile) {
    return finding->code.function.length && !profile_is_mpi(profile, finding->node);
}

static bool take_findings(struct analysis *analysis, const struct profile *profile) {
    for (uint32_t i = 0; i < analysis->of_profile.all.count; i++) {
        struct finding *found = &analysis->of_profile.all.items[i];
        if (!is_about_work(found, profile))
            continue;

        struct finding *taken = ARRAY_ADD(analysis->findings.all);
        if (!taken)
            return false;

        *taken = *found;
        taken->node = path_in_trace(analysis->trace, profile, found->node);
        *found = (struct finding){0};
        analysis->cause_count++;
    }
    return true;
}

bool causes_find(struct analysis *analysis, struct profile *profile) {
    struct summary summary;
    struct error ignored;
    if (!summary_build(&summary, profile, PROFILE_NONE, &ignored))
        return true;

    analysis->lacks_samples = profile_find_table(profile, TABLE_STACKS) == PROFILE_NONE;
    bool done = analysis->lacks_samples || (findings_build(&analysis->of_profile, &summary) &&
                                            take_findings(analysis, profile));
    summary_free(&summary);
    return done;
}

static bool lies_in(const struct profile *paths, uint32_t path, uint32_t outer) {
    while (path != outer && path != PROFILE_ROOT)
        path = paths->nodes.items[path].parent;
    return path == outer;
}

struct finding *causes_covering(struct analysis *analysis, uint32_t rank, uint32_t path) {
    const struct profile *paths = analysis->trace->paths;
    if (profile_is_mpi(paths, path))
        return NULL;

    for (uint32_t i = 0; i < analysis->cause_count; i++) {
        struct finding *cause = &analysis->findings.all.items[i];
        if (rank_set_has(&cause->ranks, rank) && lies_in(paths, path, cause->node))
            return cause;
    }
    return NULL;
}
