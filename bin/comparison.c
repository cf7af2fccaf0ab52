#include "comparison.h"

#include "arguments.h"
#include "base/nearest.h"
#include "commands.h"
#include "rank_files.h"
#include "summary/unfinished.h"
#include "tools/report/compare/study_add.h"

#include <strings.h>

static void note_error(void *context, const char *message) {
    struct comparison *comparison = context;
    message_print("%s", message);
    comparison->status = EXIT_BAD_DATA;
}

void comparison_check_memory(struct comparison *comparison, bool done) {
    if (!done)
        note_error(comparison, "out of memory; the comparison is incomplete");
}

static const char *metadata_value(const struct profile *profile, const char *key,
                                  struct error *error) {
    const struct profile_global *exact = profile_find_global(profile, key);
    struct nearest nearest = {.typed = key};
    if (exact)
        return exact->value;

    for (uint32_t i = 0; i < profile->globals.count; i++) {
        if (strcasecmp(profile->globals.items[i].name, key) == 0)
            return profile->globals.items[i].value;
        nearest_offer(&nearest, profile->globals.items[i].name);
    }

    error_format(error, "it has no metadata '%s'; the nearest is '%s'", key,
                 nearest.best ? nearest.best : "");
    return NULL;
}

static bool add_run(struct comparison *comparison, const struct summary *summary,
                    struct error *error) {
    const struct profile *profile = summary->profile;
    if (!profile->native && !run_is_complete(profile))
        return error_set(error, "only %u of its %u ranks have data, so its time cannot be compared",
                         summary->ranks, profile->size);

    if (!run_is_complete(profile))
        return error_set(error, "the run is unfinished, so its time cannot be compared");
    if (!(summary_elapsed_ns(summary) > 0))
        return error_set(error, "it recorded no time");

    char ranks[16];
    snprintf(ranks, sizeof ranks, "%u", profile->size);

    const char *label = ranks;
    if (comparison->label)
        label = comparison->label;
    else if (comparison->key)
        label = metadata_value(profile, comparison->key, error);
    if (!label)
        return false;

    if (!study_add(&comparison->study, label, summary))
        return error_set(error, "out of memory");
    return true;
}

static void visit_run(void *context, struct run *run) {
    struct comparison *comparison = context;
    struct summary summary = {0};
    struct error error;
    if (!summary_build(&summary, run->profile, PROFILE_NONE, &error) ||
        !add_run(comparison, &summary, &error)) {
        message_print("%s: %s", run->name, error.text);
        comparison->status = EXIT_BAD_DATA;
    }

    summary_free(&summary);
}

void comparison_read(struct comparison *comparison, char *const *paths, size_t count) {
    rank_files_visit(
        paths, count,
        &(struct run_visitor){
            .run = visit_run, .error = note_error, .context = comparison, .note = command_note});
}

bool comparison_read_format(const struct usage *usage, const char *word,
                            enum output_format *format) {
    int choice = arguments_choose(usage, 'f', word);
    *format = (enum output_format)choice;
    return choice >= 0;
}
