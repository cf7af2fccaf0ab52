#include "commands.h"

#include "base/file.h"
#include "cali/cali.h"
#include "journal/runs.h"
#include "os/parallel.h"
#include "profile/names.h"
#include "summary/unfinished.h"
#include "table/units.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { SHOWN_RANGES = 20 };

struct recovery {
    const char *destination, *journal_folder;
    int status;
    bool overwrites;
    bool keep_sources;
    struct text first_name; /* Of the first run written. */
};

static void note_error(void *context, const char *message) {
    struct recovery *recovery = context;
    message_print("%s", message);
    recovery->status = EXIT_BAD_DATA;
    recovery->keep_sources = true;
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

/* Pieces that the user named one by one may be fewer than the profile in their place. */
static bool would_lose_data(const struct run *run) {
    struct stat file;
    struct error unreadable;
    if (stat(run->name, &file) != 0 || !S_ISREG(file.st_mode))
        return false;

    struct profile *there = cali_read_file(run->name, &unreadable);
    bool is_better = there && there->ended_ns >= run->profile->started_ns &&
                     name_turn(there) == name_turn(run->profile) &&
                     there->size == run->profile->size && there->run_id == run->profile->run_id &&
                     there->ranks.count > run->profile->ranks.count;

    profile_free(there);
    return is_better;
}

/* Whether an earlier recovery, or the run's own flush, has put no more than this there. */
static bool holds_same_run(const char *path, const void *recovered) {
    const struct profile *profile = recovered;
    struct stat file;
    struct error unreadable;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;

    struct profile *there = cali_read_file(path, &unreadable);
    bool holds = there && runs_are_the_same(there, profile) &&
                 there->ended_ns <= profile->ended_ns && there->ranks.count <= profile->ranks.count;
    profile_free(there);
    return holds;
}

/* `path` gains a number if a kept file holds the run already. */
static enum keep_place choose_place(const struct recovery *recovery, const struct run *run,
                                    struct text *path) {
    bool takes_name = recovery->destination ? !recovery->first_name.length : !run->is_earlier;
    if (!takes_name)
        return keep_find(path, holds_same_run, run->profile) ? KEEP_REPLACING : KEEP_NEW;

    if (recovery->overwrites || holds_same_run(text_string(path), run->profile))
        return KEEP_REPLACING;
    return KEEP_OLD;
}

/* `path` becomes the name that was written. */
static bool write_profile(const struct recovery *recovery, const struct run *run, struct text *path,
                          struct error *error) {
    struct text kept = {0};
    enum keep_place place = choose_place(recovery, run, path);
    bool written = cali_keep_file(run->profile, text_string(path), place, &kept, error);

    if (kept.length && place == KEEP_OLD)
        message_print("the earlier %s is kept as %s", text_string(path), kept.bytes);
    if (kept.length && place == KEEP_NEW) {
        text_truncate(path, 0);
        text_add(path, kept.bytes);
    }

    text_free(&kept);
    return written || error_set(error, "cannot write %s: %s", text_string(path), error->text);
}

static void finish(struct recovery *recovery, const struct run *run, const char *path) {
    struct rank_set missing = run_missing_ranks(run->profile);
    struct stat file;
    describe(run, path, &missing);
    if (!recovery->first_name.length)
        text_add(&recovery->first_name, run->name);

    /* What went to a pipe or a device may be gone, and a later journal may still be collected. */
    if (!recovery->keep_sources && !run->running && !missing.count && stat(path, &file) == 0 &&
        S_ISREG(file.st_mode))
        runs_remove_pieces(run);
    rank_set_free(&missing);
}

static bool recover(struct recovery *recovery, const struct run *run, struct error *error) {
    if (!run->profile->ranks.count)
        return error_set(error,
                         "%s: the run left word that it started, but no rank's data was found; "
                         "collect its journals and add --journals=DIR",
                         run->name);
    if (recovery->destination && recovery->first_name.length &&
        strcmp(recovery->first_name.bytes, run->name) != 0)
        return error_set(error, "%s: not written, since -o names one file and this is another run",
                         run->name);
    if (!recovery->destination && !run->is_earlier && would_lose_data(run))
        return error_set(
            error, "%s holds more ranks of this run, so it is kept; name another file with -o",
            run->name);

    struct text path = {0};
    text_add(&path, recovery->destination ? recovery->destination : run->name);
    bool written = write_profile(recovery, run, &path, error);
    if (written)
        finish(recovery, run, text_string(&path));
    text_free(&path);
    return written;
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
    struct recovery recovery = {0};

    for (int letter; (letter = command_next_option(&usage_recover, argc, argv)) != -1;) {
        if (letter == 'o') {
            recovery.destination = optarg;
        } else if (letter == 'j') {
            recovery.journal_folder = optarg;
        } else if (letter == 'w') {
            recovery.overwrites = true;
        } else if (letter == 'h')
            return command_help(&usage_recover);
        else {
            return command_bad_option(argv, letter);
        }
    }

    if (argc - optind != 1)
        return command_misused("recover", "name the output of one job");

    runs_visit(argv + optind, 1,
               &(struct run_visitor){.run = visit_run,
                                     .error = note_error,
                                     .context = &recovery,
                                     .journal_folder = recovery.journal_folder,
                                     .visits_earlier = true,
                                     .note = command_note,
                                     .lanes = parallel_lanes_available()});

    text_free(&recovery.first_name);
    return recovery.status;
}
