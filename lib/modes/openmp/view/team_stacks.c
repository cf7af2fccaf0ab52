#include "modes/openmp/view/team_stacks.h"

#include "profile/stacks.h"
#include "profile/teams.h"
#include "profile/user_code.h"

static bool is_runtime(const struct named_frame *frame) {
    return has_prefix(frame->module, "libgomp") || has_prefix(frame->module, "libomp.") ||
           has_prefix(frame->module, "libomp-") || has_prefix(frame->module, "libiomp5");
}

static bool is_marker(const struct named_frame *frame) {
    return frame->code == JOURNAL_CODE_IDLE || frame->code == JOURNAL_CODE_WORKER;
}

/* What the runtime calls in order to wait, and what starts its threads. */
static bool is_system(const struct named_frame *frame) {
    return has_prefix(frame->module, "libc.so") || strstr(frame->module, "vdso") ||
           frame->code == JOURNAL_CODE_RANKTAP;
}

/* The end of the frames from `first` on that are not the program's. */
static uint32_t end_of_stretch(const struct named_frame *frames, uint32_t first, uint32_t count) {
    while (first < count &&
           (is_runtime(&frames[first]) || is_system(&frames[first]) || is_marker(&frames[first])))
        first++;
    return first;
}

/* The outermost of the runtime's frames in a stretch, or NULL. */
static const struct named_frame *entry_of(const struct named_frame *frames, uint32_t first,
                                          uint32_t end) {
    while (end > first && !is_runtime(&frames[end - 1]))
        end--;
    return end > first ? &frames[end - 1] : NULL;
}

static bool is_of_team(const struct named_frame *frames, uint32_t first, uint32_t end) {
    while (first < end && is_system(&frames[first]))
        first++;
    return first < end;
}

static bool takes_chunk(const char *function) {
    /* libgomp's entries jump to hidden functions. Its ordered loops also wait there. */
    if (!code_has_symbol(function) || has_prefix(function, "gomp_iter_"))
        return true;
    if (has_prefix(function, "GOMP_loop_") || has_prefix(function, "gomp_loop_"))
        return !strstr(function, "_ordered") && !strstr(function, "_end");
    return has_prefix(function, "__kmpc_dispatch_next") ||
           has_prefix(function, "__kmpc_dispatch_init");
}

/* For the stretch at a stack's innermost end. NULL unless the runtime is dividing work. */
static const char *runtime_metric_of(const struct named_frame *frames, uint32_t end) {
    const struct named_frame *entry = entry_of(frames, 0, end);
    if (!entry || frames[0].code == JOURNAL_CODE_IDLE)
        return NULL;

    uint32_t innermost = 0;
    while (!is_runtime(&frames[innermost]))
        innermost++;

    /* Under libgomp, a call of libc may be the jump with which a task or a body ends. */
    bool is_llvm = has_prefix(entry->function, "__kmpc_");
    if (innermost && !is_llvm && frames[innermost - 1].system_use != SYSTEM_ALLOCATING)
        return NULL;

    if (has_prefix(entry->function, "GOMP_task") || has_prefix(entry->function, "__kmpc_task") ||
        has_prefix(entry->function, "__kmpc_omp_task"))
        return METRIC_TEAM_MAKING_TASKS;
    if (has_prefix(entry->function, "__kmpc_for_static_"))
        return METRIC_TEAM_STATIC_LOOPS;
    return takes_chunk(entry->function) ? METRIC_TEAM_CHUNKS : NULL;
}

static struct named_frame made_up(struct profile *profile, const char *name) {
    return (struct named_frame){
        .function = profile_string(profile, name), .line = "", .module = ""};
}

/* Shortens the stretch at a stack's innermost end, and returns how many frames are left of it. A
 * worker that runs none of the program's code is waiting for the next region. */
static uint32_t shorten_leaf(struct profile *profile, struct named_frame *frames, uint32_t end,
                             uint32_t count) {
    const struct named_frame *entry = entry_of(frames, 0, end);
    if (frames[0].code == JOURNAL_CODE_IDLE || (end == count && entry)) {
        frames[0] = made_up(profile, ROW_IDLE);
        return 1;
    }

    /* These stay, since a body may end by jumping into libc. */
    uint32_t kept = 0;
    while (kept < end && is_system(&frames[kept]))
        kept++;

    if (entry && code_has_symbol(entry->function))
        frames[kept++] = *entry;
    else if (entry || !kept)
        frames[kept++] = made_up(profile, ROW_OPENMP_RUNTIME);
    return kept;
}

/* Before version 17, clang gives all bodies one name. Each gets that of the function which starts
 * it, as gcc's have. */
static void name_bodies(struct profile *profile, struct named_frame *frames, uint32_t count) {
    for (uint32_t i = count - 1; i-- > 0;) {
        if (!has_prefix(frames[i].function, ".omp_"))
            continue;

        const char *starter = frames[i + 1].function;
        struct text name = {0};
        text_add(&name, starter);
        text_add(&name, strstr(starter, SUFFIX_PARALLEL_BODY) ? "" : SUFFIX_PARALLEL_BODY);
        frames[i].function = profile_string(profile, text_string(&name));

        profile->failed |= name.failed;
        text_free(&name);
    }
}

void team_stack_tidy(struct sampled_stack *stack, struct profile *profile,
                     struct named_frame *frames) {
    uint32_t kept = 0, count = stack->depth;
    for (uint32_t i = 0; i < count;) {
        uint32_t end = end_of_stretch(frames, i, count);
        if (!is_of_team(frames, i, end)) {
            do
                frames[kept++] = frames[i++];
            while (i < end);
            continue;
        }

        if (i == 0) {
            stack->runtime_metric = end < count ? runtime_metric_of(frames, end) : NULL;
            kept = shorten_leaf(profile, frames, end, count);
            stack->is_idle = strcmp(frames[0].function, ROW_IDLE) == 0;
        }

        stack->in_team = true;
        i = end;
    }

    if (stack->in_team)
        name_bodies(profile, frames, kept);
    stack->depth = kept;
}
