#include "rank_files.h"

#include "cali/cali.h"
#include "summary/unfinished.h"
#include "tools/report/input/cali_json.h"

#include <stdlib.h>
#include <string.h>

/* Caliper's files of one run share no id. They are matched by their start, which lies within this
 * many seconds, and by having no rank in common. */
enum { START_SPREAD_SECONDS = 60 };

/* A run that is being put together. It begins as one file, and later files are merged into it. */
struct held_run {
    struct profile *profile; /* NULL once it has been merged into another. */
    char *first_name;
    double start_seconds;
    uint32_t place; /* Among the files as they were named. */
    uint32_t files;
    struct map ranks; /* Those that it has. */
};

struct joiner {
    const struct run_visitor *visitor;
    ARRAY(struct held_run) held;
};

static void pass_error(void *context, const char *message) {
    const struct run_visitor *visitor = ((struct joiner *)context)->visitor;
    if (visitor->error)
        visitor->error(visitor->context, message);
}

static double start_seconds(const struct profile *profile) {
    return (double)strtoull(profile_global_text(profile, "starttime.sec"), NULL, 10) +
           (double)strtoull(profile_global_text(profile, "starttime.nsec"), NULL, 10) / 1e9;
}

static bool share_a_rank(const struct held_run *held, const struct profile *file) {
    const struct profile_cell *root = profile_ranks_of(file, PROFILE_ROOT);
    for (uint32_t i = 0; i < profile_cell_entries(root); i++) {
        if (map_find(&held->ranks, profile_cell_entry(root, i).rank) != MAP_NONE)
            return true;
    }
    return false;
}

static void note_ranks(struct held_run *held, const struct profile *file) {
    const struct profile_cell *root = profile_ranks_of(file, PROFILE_ROOT);
    for (uint32_t i = 0; i < profile_cell_entries(root); i++)
        held->profile->failed |= !map_add(&held->ranks, profile_cell_entry(root, i).rank, 0);
    held->files++;
}

static bool in_one_folder(const char *left, const char *right) {
    size_t length = (size_t)(basename(left) - left);
    return length == (size_t)(basename(right) - right) && strncmp(left, right, length) == 0;
}

static bool may_join(const struct held_run *run, const struct held_run *file) {
    const char *config = profile_global_text(file->profile, "cali.channel");
    return file->start_seconds - run->start_seconds < START_SPREAD_SECONDS &&
           run->profile->size == file->profile->size &&
           in_one_folder(run->first_name, file->first_name) &&
           strcmp(profile_global_text(run->profile, "cali.channel"), config) == 0 &&
           !share_a_rank(run, file->profile);
}

/* Of the earlier runs that the file may belong to, the one that started last; or NULL. */
static struct held_run *find_run(struct held_run *first, const struct held_run *file) {
    struct held_run *nearest = NULL;
    for (struct held_run *run = first; run < file; run++) {
        if (run->profile && (!nearest || run->start_seconds > nearest->start_seconds) &&
            may_join(run, file))
            nearest = run;
    }

    return nearest;
}

static int compare_starts(const void *left_item, const void *right_item) {
    const struct held_run *left = left_item, *right = right_item;
    if (left->start_seconds != right->start_seconds)
        return COMPARE(left->start_seconds, right->start_seconds);
    return COMPARE(left->place, right->place);
}

static void join_files(struct joiner *joiner) {
    ARRAY_SORT(joiner->held, compare_starts);
    for (uint32_t i = 0; i < joiner->held.count; i++) {
        struct held_run *file = &joiner->held.items[i];
        struct held_run *run = find_run(joiner->held.items, file);
        note_ranks(run ? run : file, file->profile);
        if (!run)
            continue;

        profile_merge(run->profile, file->profile);
        profile_free(file->profile);
        file->profile = NULL;
    }
}

static void visit_joined(struct joiner *joiner, struct held_run *held) {
    struct text name = {0}, warning = {0};
    profile_finish(held->profile);
    text_add(&name, held->first_name);
    if (held->files > 1)
        text_printf(&name, " and %u more", held->files - 1);

    if (!run_is_complete(held->profile)) {
        text_printf(&warning, "only %u of the %u ranks have data, and averages are over those",
                    profile_ranks_present(held->profile), held->profile->size);
        profile_add_warning(held->profile,
                            &(struct profile_warning){.text = text_string(&warning)});
    }

    struct run run = {.name = text_string(&name), .profile = held->profile};
    if (run.profile->failed || name.failed || warning.failed)
        pass_error(joiner, "out of memory");
    else
        joiner->visitor->run(joiner->visitor->context, &run);

    profile_free(run.profile);
    text_free(&name);
    text_free(&warning);
}

static void visit_file(void *context, struct run *file) {
    struct joiner *joiner = context;
    if (file->profile->native || run_is_complete(file->profile)) {
        joiner->visitor->run(joiner->visitor->context, file);
        return;
    }

    char *name = strdup(file->name);
    struct held_run *held = name ? ARRAY_ADD(joiner->held) : NULL;
    if (!held) {
        free(name);
        pass_error(joiner, "out of memory");
        return;
    }

    *held = (struct held_run){.profile = file->profile,
                              .first_name = name,
                              .start_seconds = start_seconds(file->profile),
                              .place = joiner->held.count};
    file->profile = NULL;
}

void rank_files_visit(char *const *paths, size_t count, const struct run_visitor *visitor) {
    struct joiner joiner = {.visitor = visitor};
    struct run_visitor joining = *visitor;
    joining.run = visit_file;
    joining.error = pass_error;
    joining.read = cali_read_any_file;
    joining.context = &joiner;
    runs_visit(paths, count, &joining);

    join_files(&joiner);
    for (uint32_t i = 0; i < joiner.held.count; i++) {
        struct held_run *held = &joiner.held.items[i];
        if (held->profile)
            visit_joined(&joiner, held);
        free(held->first_name);
        map_free(&held->ranks);
    }

    free(joiner.held.items);
}
