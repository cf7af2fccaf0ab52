#include "journal/choice.h"

#include "base/clock.h"
#include "cali/cali.h"
#include "journal/assemble.h"
#include "profile/names.h"

#include <sys/stat.h>
#include <time.h>

static void add_warning(struct profile *profile, const char *text) {
    profile_add_warning(profile, &(struct profile_warning){.text = text});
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
                     sources_have(&pieces->sources, SOURCE_JOURNAL) ? " and did not finish" : "",
                     name);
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

    assemble_run(search, pieces, &run);
    search_deliver(search, &run);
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

void choice_visit(struct search *search, const char *name, struct profile *file,
                  const struct run_list *runs) {
    const struct run_pieces *first = runs->all.count ? runs->all.items : NULL;
    struct run run = {.name = name};
    bool is_files_run = file && first && are_pieces_of(first, file);
    bool takes_first =
        first && (!file || is_files_run || first->last_alive_ns > ended_ns(file, name));

    if (takes_first)
        assemble_run(search, first, &run);

    if (file && (!run.profile || (is_files_run && file->ranks.count > run.profile->ranks.count))) {
        profile_free(run.profile);
        run = (struct run){.name = name, .profile = file};
        file = NULL;
    } else if (file && !is_files_run) {
        add_warning(run.profile, "this run was put together from its pieces; the file that had its "
                                 "name is from an earlier run");
    }

    profile_free(file);
    search_deliver(search, &run);

    for (uint32_t i = takes_first; first && i < runs->all.count; i++)
        visit_earlier(search, name, &runs->all.items[i]);
}

static bool has_later_file(const char *output, const struct run_pieces *pieces) {
    struct error unreadable;
    struct profile *file = cali_read_file(output, &unreadable);
    bool is_later =
        file && !are_pieces_of(pieces, file) && ended_ns(file, output) > pieces->last_alive_ns;
    profile_free(file);
    return is_later;
}

void choice_visit_loose(struct search *search, const char *output, const struct run_list *runs) {
    bool all_are_earlier = search->visitor->visits_earlier && runs->all.count &&
                           has_later_file(output, runs->all.items);
    if (!all_are_earlier) {
        choice_visit(search, output, NULL, runs);
        return;
    }

    for (uint32_t i = 0; i < runs->all.count; i++)
        visit_earlier(search, output, &runs->all.items[i]);
}
