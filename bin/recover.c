#include "commands.h"

#include "base/file.h"
#include "profile/cali.h"
#include "record/runs.h"
#include "report/derived/standing.h"
#include "report/format/units.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static const char usage[] =
    "Usage: ranktap recover [-o FILE] [--journals=DIR] OUTPUT\n"
    "Writes the profile of a job that died or is still running, from its journals or one-rank\n"
    "files. OUTPUT is the name that the job's config gave.\n"
    "\n"
    "  -o, --output=FILE  write to FILE, not to OUTPUT\n"
    "  --journals=DIR     look for journals in DIR too\n"
    "  -h, --help         print this help\n";

enum { SHOWN_RANGES = 20 };

struct recovery {
    const char *destination, *journal_folder;
    int status;
    uint32_t written;
    bool keep_sources;
    struct text outputs; /* The names of the runs written, each ended by a NUL. */
};

static void note_error(void *context, const char *message) {
    struct recovery *recovery = context;
    message_print("%s", message);
    recovery->status = EXIT_BAD_DATA;
    recovery->keep_sources = true;
}

static bool write_profile(const struct profile *profile, const char *path, struct error *error) {
    struct text content = {0};
    struct error reason = {"out of memory"};
    cali_write(profile, &content);
    bool done = !content.failed && file_replace(path, &content, &reason);
    text_free(&content);
    return done || error_set(error, "cannot write %s: %s", path, reason.text);
}

static void describe(const struct run *run, const char *path, const struct rank_set *missing) {
    struct text line = {0};
    text_add(&line, "Wrote ");
    text_add_printable(&line, path);
    text_printf(&line, ": %u of ", run->profile->ranks.count);
    units_add_counted(&line, run->profile->size, "rank");
    if (run->running)
        text_add(&line, " of a job that is still running");
    else if (!run->profile->complete)
        text_add(&line, " of a job that did not finish");
    text_add(&line, ".\n");
    if (missing->count) {
        text_printf(&line, "Missing: rank%s ", missing->count == 1 ? "" : "s");
        units_add_ranks(&line, missing, SHOWN_RANGES);
        text_add(&line, ". What was found is kept: collect the other journals and run this "
                        "again, with --journals=DIR.\n");
    }
    fputs(text_string(&line), stdout);
    text_free(&line);
}

/* Pieces that the user named one by one may be fewer, or older, than the profile in their place. */
static bool would_lose_data(const struct run *run) {
    struct stat file;
    struct error unreadable;
    if (stat(run->name, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    struct profile *there = cali_read_file(run->name, &unreadable);
    bool is_better = there && there->ended_ns >= run->profile->started_ns &&
                     (there->ranks.count > run->profile->ranks.count ||
                      there->started_ns > run->profile->ended_ns);
    profile_free(there);
    return is_better;
}

static bool recover(struct recovery *recovery, const struct run *run, struct error *error) {
    const char *path = recovery->destination ? recovery->destination : run->name;
    if (!run->profile->ranks.count)
        return error_set(error,
                         "%s: the run left word that it started, but no rank's data was found; "
                         "collect its journals and add --journals=DIR",
                         run->name);
    if (recovery->destination && recovery->written)
        return error_set(error, "%s: not written, since -o names one file and this is another run",
                         run->name);
    if (!recovery->destination && would_lose_data(run))
        return error_set(
            error, "%s holds more ranks or a later run, so it is kept; name another file with -o",
            path);
    if (!write_profile(run->profile, path, error))
        return false;
    struct rank_set missing = standing_missing(run->profile);
    describe(run, path, &missing);
    recovery->written++;
    /* What went to a pipe or a device may be gone, and a later journal may still be collected. */
    struct stat file;
    if (run->running || missing.count || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        recovery->keep_sources = true;
    text_add_bytes(&recovery->outputs, run->name, strlen(run->name) + 1);
    rank_set_free(&missing);
    return true;
}

static void visit_run(void *context, struct run *run) {
    struct recovery *recovery = context;
    struct error error;
    if (run->assembled) {
        if (!recover(recovery, run, &error))
            note_error(recovery, error.text);
        return;
    }
    struct text name = {0};
    text_add_printable(&name, run->name);
    printf("Nothing to recover: %s is already a profile.\n", text_string(&name));
    text_free(&name);
}

int command_recover(int argc, char **argv) {
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"journals", required_argument, NULL, 'j'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct recovery recovery = {0};
    for (int letter; (letter = getopt_long(argc, argv, ":o:h", options, NULL)) != -1;) {
        if (letter == 'o') {
            recovery.destination = optarg;
        } else if (letter == 'j') {
            recovery.journal_folder = optarg;
        } else if (letter == 'h') {
            fputs(usage, stdout);
            return EXIT_DONE;
        } else {
            return command_bad_option(argv, letter);
        }
    }
    if (argc - optind != 1)
        return command_misused("recover", "name the output of one job");
    runs_visit(argv + optind, 1,
               &(struct run_visitor){.run = visit_run,
                                     .error = note_error,
                                     .context = &recovery,
                                     .journal_folder = recovery.journal_folder});
    /* Runs may share an output, so nothing is removed until every one of them is safe. */
    const char *names = text_string(&recovery.outputs);
    for (const char *name = names; !recovery.keep_sources && name < names + recovery.outputs.length;
         name += strlen(name) + 1)
        runs_remove_sources(name, recovery.journal_folder);
    text_free(&recovery.outputs);
    return recovery.status;
}
