#include "tools/report/findings/coverage.h"

#include "spec/spec.h"

#include <math.h>

static const char *limit_of_run(const struct diagnosis *diagnosis) {
    const struct summary *summary = diagnosis->summary;
    const struct profile *profile = summary->profile;
    if (profile->size > 1 && isnan(summary->mpi_share))
        return "Without profile.mpi in the config, waiting cannot be told from work.";
    if (diagnosis->crowded)
        return "Cores were shared, so MPI calls and the starts of threads are not judged by their "
               "time.";
    if (profile->native && !run_is_complete(profile))
        return "The run is unfinished, so this covers only what it recorded.";
    if (!profile->native && profile->size > 1)
        return "Caliper's files allow only some checks, on the regions that make no MPI call.";
    if (profile->size > 1 && !summary->traffic.measured[TRAFFIC_P2P])
        return "Without comm.stats in the config, messages are not checked.";

    return NULL;
}

static void add_shell_word(struct text *text, const char *word, size_t length) {
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
                                "0123456789_-+=/.,:@%";
    bool needs_quotes = !length || strspn(word, plain) < length;

    text_add(text, needs_quotes ? " '" : " ");
    for (size_t i = 0; i < length; i++) {
        if (word[i] == '\'')
            text_add(text, "'\\''");
        else
            text_add_char(text, word[i]);
    }

    text_add(text, needs_quotes ? "'" : "");
}

/* `command` has spaces between the arguments, and `list` is the same with commas, in brackets.
 * Arguments may hold either sign, so one ends only where the two texts differ. */
static void add_arguments(struct text *text, const char *command, const char *list) {
    size_t length = strlen(command), start = 0;
    if (strlen(list) != length + 2) {
        text_printf(text, " %s", command);
        return;
    }

    for (size_t at = 0; at <= length; at++) {
        if (at == length || command[at] != list[at + 1]) {
            add_shell_word(text, command + start, at - start);
            start = at + 1;
        }
    }
}

static void add_rerun(struct text *rerun, const struct profile *profile) {
    bool has_diagnose = strcmp(profile_global_text(profile, "opts:diagnose"), "true") == 0;
    const struct profile_global *command = profile_find_global(profile, "command");
    const struct profile_global *list = profile_find_global(profile, "cmdline");
    if (!profile->native || !command || !list || has_diagnose)
        return;

    /* The config is spelled out, because one in the environment would replace the default. */
    struct text line = {0};
    if (profile->size > 1)
        text_printf(&line, "mpiexec -n %u ", profile->size);
    text_add(&line, "ranktap run -c '" SPEC_DEFAULT "' --");
    add_arguments(&line, command->value, list->value);

    text_add_printable(rerun, text_string(&line));
    rerun->failed |= line.failed;
    text_free(&line);
}

/* Frees the text. Returns a copy that lasts as long as the findings, or NULL if it is empty. */
static const char *keep(struct diagnosis *diagnosis, struct text *text) {
    const char *copy = text->length ? arena_copy(&diagnosis->findings->memory, text->bytes) : NULL;
    diagnosis->failed |= text->failed || (text->length && !copy);
    text_free(text);
    return copy;
}

void coverage_describe(struct diagnosis *diagnosis) {
    const char *limit = limit_of_run(diagnosis);
    struct text note = {0}, rerun = {0};
    text_add(&note, diagnosis->findings->note ? diagnosis->findings->note : "");
    if (limit)
        text_printf(&note, "%s%s", note.length ? " " : "", limit);
    add_rerun(&rerun, diagnosis->profile);

    diagnosis->findings->note = keep(diagnosis, &note);
    diagnosis->findings->rerun = keep(diagnosis, &rerun);
}
