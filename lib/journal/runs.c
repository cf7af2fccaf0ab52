#include "journal/runs.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/keep.h"
#include "cali/cali.h"
#include "journal/journal_files.h"
#include "journal/run_pieces.h"
#include "profile/names.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

struct search {
    const struct run_visitor *visitor;
    struct sources on_node;      /* The journals in the usual folders, read once. */
    struct sources loose;        /* Pieces that the user named, put together at the end. */
    struct map scanned, visited; /* Folders and outputs, by the hash of their path. */
    struct map merged;           /* The outputs whose one-rank files have been looked at. */
    uint32_t answers;            /* Runs and errors so far. */
    struct map with_parts;       /* From folders to whether they hold one-rank files. */
};

static void report(struct search *search, const char *message) {
    search->answers++;
    if (search->visitor->error)
        search->visitor->error(search->visitor->context, message);
}

static bool first_time(struct map *seen, const char *path) {
    uint64_t key = hash_string(0, path);
    return map_find(seen, key) == MAP_NONE && map_add(seen, key, 0);
}

/* Calls `visit` with each entry's path, in version order. False if the folder cannot be read. */
static bool for_entries(const char *folder, void (*visit)(void *context, const char *path),
                        void *context) {
    struct dirent **entries;
    struct text path = {0};
    int count = scandir(folder, &entries, NULL, versionsort);

    for (int i = 0; i < count; i++) {
        text_truncate(&path, 0);
        text_printf(&path, path_has_suffix(folder, "/") ? "%s%s" : "%s/%s", folder,
                    entries[i]->d_name);
        if (entries[i]->d_name[0] != '.')
            visit(context, text_string(&path));
        free(entries[i]);
    }

    if (count >= 0)
        free(entries);
    text_free(&path);
    return count >= 0;
}

/* Other users' journals and damaged ones may belong to any run, so they are passed over. */
static void add_node_journal(void *context, const char *path) {
    struct stat status;
    struct error ignored;
    if (path_has_suffix(path, JOURNAL_SUFFIX) && lstat(path, &status) == 0 &&
        S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
        !sources_add_journal(context, path, &ignored))
        return;
}

static void scan_node_folder(struct search *search, const char *folder) {
    if (folder && first_time(&search->scanned, folder))
        for_entries(folder, add_node_journal, &search->on_node);
}

/* The pieces of all runs that had one output. */
struct gathering {
    struct search *search;
    const char *output;
    struct sources found;
    bool may_be_numbered; /* Its one-rank files may have been named with %mpi.rank%. */
};

static void gather_file(struct gathering *gathering, enum source_kind kind, const char *path) {
    struct error error;
    struct profile *profile = cali_read_file(path, &error);
    if (!profile) {
        report(gathering->search, error.text);
    } else if (kind == SOURCE_STARTED) {
        const struct profile_global *folder = profile_find_global(profile, "ranktap.journal.dir");
        scan_node_folder(gathering->search, folder ? folder->value : NULL);
    }

    if (profile && (kind == SOURCE_STARTED || profile->part))
        sources_add_profile(&gathering->found, kind, path, gathering->output, profile);
    profile_free(profile);
}

/* The folder may have been moved, so its journals match by file name, or because they hold only
 * one output. */
static void gather_saved(void *context, const char *path) {
    struct gathering *gathering = context;
    struct sources channels = {0};
    struct error error;
    if (strncmp(basename(path), NAME_STARTED, strlen(NAME_STARTED)) == 0)
        gather_file(gathering, SOURCE_STARTED, path);
    else if (path_has_suffix(path, JOURNAL_SUFFIX) && !sources_add_journal(&channels, path, &error))
        report(gathering->search, error.text);

    for (uint32_t i = 0; i < channels.all.count; i++) {
        if (channels.all.count == 1 ||
            strcmp(basename(channels.all.items[i].output), basename(gathering->output)) == 0)
            sources_add(&gathering->found, &channels.all.items[i]);
    }

    sources_free(&channels);
}

/* Whether `path` is `output` with a number put in, as %mpi.rank% does. */
static bool adds_number(const char *path, const char *output) {
    size_t same = 0, length = strlen(output);
    while (output[same] && path[same] == output[same])
        same++;
    size_t added = strlen(path) > length ? strlen(path) - length : 0;
    return added && strspn(path + same, "0123456789") >= added &&
           strcmp(path + same + added, output + same) == 0;
}

/* Such a name may as well be another run's, so only the file's content can tell. */
static void gather_numbered(struct gathering *gathering, const char *path) {
    struct error ignored;
    struct text whole = {0};
    struct profile *profile = cali_read_file(path, &ignored);
    if (profile && profile->part)
        name_expand(&whole, profile->output, profile, PROFILE_NONE, false);
    if (strcmp(basename(text_string(&whole)), basename(gathering->output)) == 0)
        sources_add_profile(&gathering->found, SOURCE_PART, path, gathering->output, profile);

    profile_free(profile);
    text_free(&whole);
}

static bool is_part_of(const char *path, const char *output) {
    struct text whole = {0};
    bool is_part = name_add_whole(&whole, path) && strcmp(text_string(&whole), output) == 0;
    text_free(&whole);
    return is_part;
}

/* A later run may have taken the names of some of a run's parts, or of all. */
static void gather_part(void *context, const char *path) {
    struct gathering *gathering = context;
    struct text former = {0};
    keep_add_former_name(&former, path);

    if (is_part_of(path, gathering->output) || is_part_of(text_string(&former), gathering->output))
        gather_file(gathering, SOURCE_PART, path);
    else if (gathering->may_be_numbered && adds_number(path, gathering->output))
        gather_numbered(gathering, path);
    text_free(&former);
}

static void gather_matching(struct gathering *gathering, const struct sources *sources) {
    for (uint32_t i = 0; i < sources->all.count; i++) {
        if (strcmp(sources->all.items[i].output, gathering->output) == 0)
            sources_add(&gathering->found, &sources->all.items[i]);
    }
}

static void gather_journals(struct gathering *gathering) {
    struct text folder = {0};
    text_printf(&folder, "%s" NAME_JOURNALS, gathering->output);
    for_entries(text_string(&folder), gather_saved, gathering);
    gather_matching(gathering, &gathering->search->on_node);
    text_free(&folder);
}

static bool has_parts(const struct sources *sources) {
    for (uint32_t i = 0; i < sources->all.count; i++) {
        if (sources->all.items[i].kind == SOURCE_PART)
            return true;
    }
    return false;
}

static void note_part(void *context, const char *path) {
    *(bool *)context |= strstr(basename(path), NAME_PART) != NULL;
}

/* Remembered: listing a folder for each of its thousand profiles would take quadratic time. */
static bool folder_has_parts(struct search *search, const char *folder) {
    uint64_t key = hash_string(0, folder);
    uint32_t known = map_find(&search->with_parts, key);
    bool found = false;
    if (known != MAP_NONE)
        return known;

    for_entries(folder, note_part, &found);
    return !map_add(&search->with_parts, key, found) || found;
}

static void gather(struct gathering *gathering) {
    struct text folder = {0};
    const char *output = gathering->output;
    gather_journals(gathering);
    text_add_bytes(&folder, output, (size_t)(basename(output) - output));
    gathering->may_be_numbered = gathering->found.all.count || access(output, F_OK) != 0;

    if (gathering->may_be_numbered || folder_has_parts(gathering->search, text_string(&folder)))
        for_entries(text_string(&folder), gather_part, gathering);
    text_free(&folder);
}

static void add_warning(struct profile *profile, const char *text) {
    profile_add_warning(profile, &(struct profile_warning){.text = text});
}

/* `run->profile` stays NULL if nothing loads. */
static void assemble(struct search *search, const struct run_pieces *pieces, struct run *run) {
    uint32_t last_rank = PROFILE_NONE;
    run->assembled = true;
    run->pieces = pieces;

    for (uint32_t i = 0; i < pieces->sources.all.count; i++) {
        const struct source *source = &pieces->sources.all.items[i];
        struct error error;
        run->running |= source->alive;
        if (source->kind == SOURCE_STARTED ? run->profile != NULL : source->rank == last_rank)
            continue;

        struct profile *piece = source_load(source, &error);
        if (!piece) {
            report(search, error.text);
            continue;
        }
        last_rank = source->rank;
        if (run->profile) {
            profile_merge(run->profile, piece);
            profile_free(piece);
        } else {
            run->profile = piece;
        }
    }
    if (!run->profile)
        return;

    run->profile->part = false;
    run->profile->complete &= run->profile->ranks.count == run->profile->size;
    if (run->profile->complete)
        run->profile->positions.count = 0;
    profile_settle(run->profile);
}

static void deliver(struct search *search, struct run *run) {
    search->answers += run->profile != NULL;
    if (run->profile && run->profile->failed)
        report(search, "out of memory");
    else if (run->profile)
        search->visitor->run(search->visitor->context, run);
    profile_free(run->profile);
}

static void describe_earlier(struct search *search, const char *name,
                             const struct run_pieces *pieces) {
    time_t started = (time_t)(pieces->started_ns / NS_PER_SECOND);
    struct error line;
    struct tm local;
    char date[32];
    strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S", localtime_r(&started, &local));
    error_format(&line, "%s: another run of this name, of %u rank%s, began at %s", name,
                 pieces->size, pieces->size == 1 ? "" : "s", date);

    if (pieces->sources.all.items[0].kind == SOURCE_STARTED)
        error_format(&line, "%s, and has left no data here; collect its journals, or remove %s",
                     line.text, pieces->sources.all.items[0].path);
    else
        error_format(&line, "%s%s; 'ranktap recover %s' saves it", line.text,
                     run_pieces_have(pieces, SOURCE_JOURNAL) ? " and did not finish" : "", name);
    if (search->visitor->note)
        search->visitor->note(line.text);
}

static void visit_earlier(struct search *search, const char *name,
                          const struct run_pieces *pieces) {
    struct run run = {.name = name, .is_earlier = true};
    if (!search->visitor->visits_earlier || pieces->sources.all.items[0].kind == SOURCE_STARTED) {
        describe_earlier(search, name, pieces);
        return;
    }

    assemble(search, pieces, &run);
    deliver(search, &run);
}

bool runs_are_the_same(const struct profile *one, const struct profile *other) {
    if (name_turn(one) != name_turn(other))
        return false;
    if (one->run_id && other->run_id)
        return one->run_id == other->run_id;
    return one->native && other->native && one->size == other->size &&
           one->started_ns == other->started_ns;
}

static bool are_pieces_of(const struct run_pieces *pieces, const struct profile *file) {
    uint64_t id = pieces->sources.all.items[0].run_id;
    if (pieces->sources.all.items[0].turn != name_turn(file))
        return false;
    if (id && file->run_id)
        return id == file->run_id;
    return file->native && file->size == pieces->size && file->ended_ns >= pieces->started_ns &&
           pieces->sources.all.items[0].ended_ns >= file->started_ns;
}

static uint64_t ended_ns(const struct profile *file, const char *path) {
    struct stat status;
    if (file->native || stat(path, &status) != 0)
        return file->ended_ns;
    return (uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status.st_mtim.tv_nsec;
}

/* Visits the run that the name means: `file`, which may be NULL and is freed, or the first of
 * `runs`. Then come the others. */
static void visit_runs(struct search *search, const char *name, struct profile *file,
                       const struct run_list *runs) {
    const struct run_pieces *first = runs->all.count ? runs->all.items : NULL;
    struct run run = {.name = name};
    bool is_files_run = file && first && are_pieces_of(first, file);
    bool takes_first =
        first && (!file || is_files_run || first->last_alive_ns > ended_ns(file, name));

    if (takes_first)
        assemble(search, first, &run);
    if (file && (!run.profile || (is_files_run && file->ranks.count > run.profile->ranks.count))) {
        profile_free(run.profile);
        run = (struct run){.name = name, .profile = file};
        file = NULL;
    } else if (file && !is_files_run) {
        add_warning(run.profile, "this run was put together from its pieces; the file that had its "
                                 "name is from an earlier run");
    }
    profile_free(file);
    deliver(search, &run);

    for (uint32_t i = takes_first; first && i < runs->all.count; i++)
        visit_earlier(search, name, &runs->all.items[i]);
}

static void keep_loose_part(struct search *search, const char *path, const struct profile *part) {
    struct text output = {0};
    if (!name_add_whole(&output, path))
        name_expand(&output, part->output, part, PROFILE_NONE, false);
    sources_add_profile(&search->loose, SOURCE_PART, path, text_string(&output), part);
    text_free(&output);
}

static struct profile *read_named(const struct search *search, const char *name,
                                  struct error *error) {
    return (search->visitor->read ? search->visitor->read : cali_read_file)(name, error);
}

static void visit_output(struct search *search, const char *name, bool once) {
    struct text output = {0};
    struct error error;
    path_add_absolute(&output, name);
    if (!first_time(&search->visited, text_string(&output)) && once) {
        text_free(&output);
        return;
    }
    struct gathering gathering = {.search = search, .output = text_string(&output)};
    gather(&gathering);
    if (has_parts(&gathering.found))
        first_time(&search->merged, gathering.output);
    struct run_list runs = run_list_make(&gathering.found);

    bool exists = access(name, F_OK) == 0;
    struct profile *file = exists || !runs.all.count ? read_named(search, name, &error) : NULL;
    if (!file && !runs.all.count)
        report(search, error.text);
    if (file && file->part) {
        keep_loose_part(search, name, file);
        profile_free(file);
        file = NULL;
    }

    visit_runs(search, name, file, &runs);
    run_list_free(&runs);
    sources_free(&gathering.found);
    text_free(&output);
}

/* Returns false if `path` names neither a journal nor the folder of an output's journals. */
static bool visit_journals(struct search *search, const char *path) {
    struct text name = {0};
    struct error error;
    text_add(&name, path);

    while (path_has_suffix(text_string(&name), "/"))
        text_truncate(&name, name.length - 1);

    bool is_folder = path_has_suffix(text_string(&name), NAME_JOURNALS);
    bool is_journal = path_has_suffix(path, JOURNAL_SUFFIX);
    if (is_folder) {
        text_truncate(&name, name.length - strlen(NAME_JOURNALS));
        visit_output(search, text_string(&name), true);
    } else if (is_journal && !sources_add_journal(&search->loose, path, &error)) {
        report(search, error.text);
    }

    text_free(&name);
    return is_folder || is_journal;
}

struct listing {
    struct search *search;
    size_t found;
};

static void visit_entry(void *context, const char *path) {
    struct listing *listing = context;
    struct text whole = {0};
    if (path_has_suffix(path, ".cali")) {
        bool is_part = name_add_whole(&whole, path);
        visit_output(listing->search, is_part ? text_string(&whole) : path, true);
        listing->found++;
    } else {
        listing->found += visit_journals(listing->search, path);
    }

    text_free(&whole);
}

/* A job that was given a folder as its output could not write it, and has left its journals. */
static bool visit_folder_as_output(struct search *search, const char *folder) {
    struct text name = {0};
    bool found = false;
    text_add(&name, folder);

    while (path_has_suffix(text_string(&name), "/"))
        text_truncate(&name, name.length - 1);

    for (int slashes = 0; slashes <= 1; slashes++, text_add_char(&name, '/')) {
        struct text output = {0};
        path_add_absolute(&output, text_string(&name));

        struct gathering gathering = {.search = search, .output = text_string(&output)};
        gather_journals(&gathering);
        if (gathering.found.all.count)
            visit_output(search, text_string(&name), true);

        found |= gathering.found.all.count > 0;
        sources_free(&gathering.found);
        text_free(&output);
    }

    text_free(&name);
    return found;
}

/* A trace or a text report that was never finished is recovered to its name with .cali added. */
static bool visit_other_output(struct search *search, const char *path) {
    struct text name = {0}, output = {0};
    text_add(&name, path);
    while (name.length > 1 && path_has_suffix(name.bytes, "/"))
        text_truncate(&name, name.length - 1);
    text_add(&name, ".cali");
    path_add_absolute(&output, text_string(&name));

    struct gathering gathering = {.search = search, .output = text_string(&output)};
    if (!path_has_suffix(path, ".cali"))
        gather_journals(&gathering);
    bool found = gathering.found.all.count > 0;
    if (found) {
        /* JSON of that name is a run too, and a text report is not. */
        struct error ignored;
        deliver(search, &(struct run){.name = path, .profile = read_named(search, path, &ignored)});
        visit_output(search, name.bytes, true);
    }

    sources_free(&gathering.found);
    text_free(&output);
    text_free(&name);
    return found;
}

/* A run that was killed may have left nothing in its output's folder. */
static size_t visit_outputs_of_node(struct search *search, const char *folder) {
    struct text name = {0}, absolute = {0};
    size_t found = 0;

    for (uint32_t i = 0; i < search->on_node.all.count; i++) {
        const char *output = search->on_node.all.items[i].output;
        text_truncate(&name, 0);
        text_truncate(&absolute, 0);
        text_printf(&name, path_has_suffix(folder, "/") ? "%s%s" : "%s/%s", folder,
                    basename(output));
        path_add_absolute(&absolute, text_string(&name));

        if (*basename(output) && strcmp(text_string(&absolute), output) == 0) {
            visit_output(search, name.bytes, true);
            found++;
        }
    }

    text_free(&absolute);
    text_free(&name);
    return found;
}

static void visit_path(struct search *search, const char *path) {
    struct stat status;
    struct error error;
    struct listing listing = {search, 0};
    if (visit_journals(search, path))
        return;

    bool exists = stat(path, &status) == 0;
    if (exists && S_ISREG(status.st_mode) && path_has_suffix(path, ".otf2")) {
        error_format(&error,
                     "%s: a trace, not a profile; name its folder, or use 'ranktap analyze'", path);
        report(search, error.text);
        return;
    }

    if (!exists || !S_ISDIR(status.st_mode)) {
        if (!visit_other_output(search, path))
            visit_output(search, path, false);
        return;
    }

    listing.found += visit_other_output(search, path);
    listing.found += visit_folder_as_output(search, path);
    if (!for_entries(path, visit_entry, &listing))
        error_format(&error, "%s: %s", path, strerror(errno));
    else
        error_format(&error, "%s: the folder holds no .cali file or journal", path);

    listing.found += visit_outputs_of_node(search, path);
    if (!listing.found)
        report(search, error.text);
}

static bool has_later_file(const char *output, const struct run_pieces *pieces) {
    struct error unreadable;
    struct profile *file = cali_read_file(output, &unreadable);
    bool is_later =
        file && !are_pieces_of(pieces, file) && ended_ns(file, output) > pieces->last_alive_ns;
    profile_free(file);
    return is_later;
}

static void visit_loose(struct search *search) {
    for (uint32_t i = 0; i < search->loose.all.count; i++) {
        struct gathering gathering = {.search = search,
                                      .output = search->loose.all.items[i].output};
        if (!first_time(&search->merged, gathering.output))
            continue;
        gather_matching(&gathering, &search->loose);
        /* A glob finds no file of a rank that died, and may find only an earlier run's. */
        if (has_parts(&gathering.found))
            gather_journals(&gathering);

        struct run_list runs = run_list_make(&gathering.found);
        bool all_are_earlier = search->visitor->visits_earlier && runs.all.count &&
                               has_later_file(gathering.output, runs.all.items);
        for (uint32_t j = 0; all_are_earlier && j < runs.all.count; j++)
            visit_earlier(search, gathering.output, &runs.all.items[j]);
        if (!all_are_earlier)
            visit_runs(search, gathering.output, NULL, &runs);
        run_list_free(&runs);
        sources_free(&gathering.found);
    }
}

static void begin_search(struct search *search, const struct run_visitor *visitor) {
    *search = (struct search){.visitor = visitor};
    scan_node_folder(search, visitor->journal_folder);
    scan_node_folder(search, journal_default_folder());
}

static void end_search(struct search *search) {
    sources_free(&search->on_node);
    sources_free(&search->loose);
    map_free(&search->scanned);
    map_free(&search->visited);
    map_free(&search->merged);
    map_free(&search->with_parts);
}

void runs_visit(char *const *paths, size_t count, const struct run_visitor *visitor) {
    struct search search;
    begin_search(&search, visitor);
    for (size_t i = 0; i < count; i++)
        visit_path(&search, paths[i]);
    visit_loose(&search);

    if (count && !search.answers) {
        struct error error;
        error_format(&error, "%s: no run is left there that lacks its output", paths[0]);
        report(&search, error.text);
    }
    end_search(&search);
}

void runs_remove_pieces(const struct run *run) {
    struct text folder = {0};
    for (uint32_t i = 0; i < run->pieces->sources.all.count; i++)
        source_remove(&run->pieces->sources.all.items[i]);

    text_printf(&folder, "%s" NAME_JOURNALS, run->name);
    journal_tidy_copies(text_string(&folder));
    text_free(&folder);
}
