/* Walks the paths that the user gave, and works out which outputs each stands for. */
#include "journal/runs.h"

#include "base/file.h"
#include "cali/cali.h"
#include "journal/choice.h"
#include "journal/format.h"
#include "journal/gather.h"
#include "profile/names.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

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
    if (!search_is_new(&search->visited, text_string(&output)) && once) {
        text_free(&output);
        return;
    }

    struct sources found = {0};
    gather_all(search, text_string(&output), &found);
    if (sources_have(&found, SOURCE_PART))
        search_is_new(&search->merged, text_string(&output));
    struct run_list runs = run_list_make(&found);

    bool exists = access(name, F_OK) == 0;
    struct profile *file = exists || !runs.all.count ? read_named(search, name, &error) : NULL;
    if (!file && !runs.all.count)
        search_report_error(search, error.text);
    if (file && file->part) {
        keep_loose_part(search, name, file);
        profile_free(file);
        file = NULL;
    }

    choice_visit(search, name, file, &runs);
    run_list_free(&runs);
    sources_free(&found);
    text_free(&output);
}

/* Returns false if `path` names neither a journal nor the folder of an output's journals. */
static bool visit_journals(struct search *search, const char *path) {
    struct text name = {0};
    struct error error;
    path_add_trimmed(&name, path);

    bool is_folder = path_has_suffix(text_string(&name), NAME_JOURNALS);
    bool is_journal = path_has_suffix(path, JOURNAL_SUFFIX);
    if (is_folder) {
        text_truncate(&name, name.length - strlen(NAME_JOURNALS));
        visit_output(search, text_string(&name), true);
    } else if (is_journal && !sources_add_journal(&search->loose, path, &error)) {
        search_report_error(search, error.text);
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

static bool has_journals(struct search *search, const char *name) {
    struct text output = {0};
    struct sources found = {0};
    path_add_absolute(&output, name);
    gather_journals(search, text_string(&output), &found);

    bool has_any = found.all.count > 0;
    sources_free(&found);
    text_free(&output);
    return has_any;
}

/* A job that was given a folder as its output could not write it, and has left its journals. */
static bool visit_folder_as_output(struct search *search, const char *folder) {
    struct text name = {0};
    bool found = false;
    path_add_trimmed(&name, folder);

    /* The job may have spelt it with a slash at the end, or without. */
    for (int slashes = 0; slashes <= 1; slashes++, text_add_char(&name, '/')) {
        if (has_journals(search, text_string(&name))) {
            visit_output(search, text_string(&name), true);
            found = true;
        }
    }

    text_free(&name);
    return found;
}

/* A trace or a text report that was never finished is recovered to its name with .cali added. */
static bool visit_other_output(struct search *search, const char *path) {
    struct text name = {0};
    path_add_trimmed(&name, path);
    text_add(&name, ".cali");

    bool found = !path_has_suffix(path, ".cali") && has_journals(search, text_string(&name));
    if (found) {
        /* JSON of that name is a run too, and a text report is not. */
        struct error ignored;
        search_deliver(search,
                       &(struct run){.name = path, .profile = read_named(search, path, &ignored)});
        visit_output(search, name.bytes, true);
    }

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
        path_add_joined(&name, folder, basename(output));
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
        search_report_error(search, error.text);
        return;
    }

    if (!exists || !S_ISDIR(status.st_mode)) {
        if (!visit_other_output(search, path))
            visit_output(search, path, false);
        return;
    }

    listing.found += visit_other_output(search, path);
    listing.found += visit_folder_as_output(search, path);
    if (!folder_list(path, visit_entry, &listing))
        error_format(&error, "%s: %s", path, strerror(errno));
    else
        error_format(&error, "%s: the folder holds no .cali file or journal", path);

    listing.found += visit_outputs_of_node(search, path);
    if (!listing.found)
        search_report_error(search, error.text);
}

/* Puts together the journals and one-rank files that the user named. */
static void visit_loose(struct search *search) {
    for (uint32_t i = 0; i < search->loose.all.count; i++) {
        const char *output = search->loose.all.items[i].output;
        if (!search_is_new(&search->merged, output))
            continue;

        struct sources found = {0};
        sources_add_matching(&found, &search->loose, output);

        /* A glob finds no file of a rank that died, and may find only an earlier run's. */
        if (sources_have(&found, SOURCE_PART))
            gather_journals(search, output, &found);

        struct run_list runs = run_list_make(&found);
        choice_visit_loose(search, output, &runs);
        run_list_free(&runs);
        sources_free(&found);
    }
}

void runs_visit(char *const *paths, size_t count, const struct run_visitor *visitor) {
    struct search search;
    search_begin(&search, visitor);
    for (size_t i = 0; i < count; i++)
        visit_path(&search, paths[i]);
    visit_loose(&search);

    if (count && !search.answers) {
        struct error error;
        error_format(&error, "%s: no run is left there that lacks its output", paths[0]);
        search_report_error(&search, error.text);
    }
    search_end(&search);
}
