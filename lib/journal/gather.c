#include "journal/gather.h"

#include "base/file.h"
#include "cali/cali.h"
#include "journal/format.h"
#include "os/parallel.h"
#include "profile/names.h"

#include <stdlib.h>
#include <unistd.h>

struct gathering {
    struct search *search;
    const char *output;
    struct sources *found;
};

static void gather_file(struct gathering *gathering, enum source_kind kind, const char *path) {
    struct error error;
    struct profile *profile = cali_read_file(path, &error);
    if (!profile) {
        search_report_error(gathering->search, error.text);
    } else if (kind == SOURCE_STARTED) {
        const struct profile_global *folder = profile_find_global(profile, "ranktap.journal.dir");
        search_scan_node_folder(gathering->search, folder ? folder->value : NULL);
    }

    if (profile && (kind == SOURCE_STARTED || profile->part))
        sources_add_profile(gathering->found, kind, path, gathering->output, profile);
    profile_free(profile);
}

/* The folder may have been moved, so its journals match by file name, or because they hold only
 * one output. */
static bool add_saved(struct sources *found, const char *path, const char *output,
                      struct error *error) {
    struct sources channels = {0};
    bool is_read = sources_add_journal(&channels, path, error);

    for (uint32_t i = 0; i < channels.all.count; i++) {
        if (channels.all.count == 1 ||
            strcmp(basename(channels.all.items[i].output), basename(output)) == 0)
            sources_add(found, &channels.all.items[i]);
    }

    sources_free(&channels);
    return is_read;
}

/* The folder of an output's journals. */
struct saved_folder {
    struct gathering *gathering;
    ARRAY(struct saved_journal {
        const char *path;
        bool is_read;
    })
    journals;
    struct arena paths;
};

struct saved_lane {
    struct saved_folder *folder;
    struct sources found;
};

static void list_saved(void *context, const char *path) {
    struct saved_folder *folder = context;
    if (has_prefix(basename(path), NAME_STARTED)) {
        gather_file(folder->gathering, SOURCE_STARTED, path);
        return;
    }

    const char *copy =
        path_has_suffix(path, JOURNAL_SUFFIX) ? arena_copy(&folder->paths, path) : NULL;
    struct saved_journal *journal = copy ? ARRAY_ADD(folder->journals) : NULL;
    if (journal) /* Otherwise its rank is reported as missing. */
        journal->path = copy;
}

static void read_saved(void *state, uint32_t number) {
    struct saved_lane *lane = state;
    struct saved_journal *journal = &lane->folder->journals.items[number];
    struct error ignored;
    journal->is_read =
        add_saved(&lane->found, journal->path, lane->folder->gathering->output, &ignored);
}

static void gather_saved(struct gathering *gathering, const char *path) {
    struct saved_folder folder = {.gathering = gathering};
    folder_list(path, list_saved, &folder);

    struct saved_lane lanes[LANES_LIMIT];
    uint32_t lane_count = search_lanes_for(gathering->search, folder.journals.count);
    for (uint32_t i = 0; i < lane_count; i++)
        lanes[i] = (struct saved_lane){.folder = &folder};

    parallel_run(&(struct parallel_work){.items = folder.journals.count,
                                         .lanes = lanes,
                                         .lane_bytes = sizeof *lanes,
                                         .lane_count = lane_count,
                                         .begin = read_saved});

    for (uint32_t i = 0; i < lane_count; i++) {
        for (uint32_t j = 0; j < lanes[i].found.all.count; j++)
            sources_add(gathering->found, &lanes[i].found.all.items[j]);
        sources_free(&lanes[i].found);
    }

    /* Those that failed are read again, so that their messages come in order. */
    for (uint32_t i = 0; i < folder.journals.count; i++) {
        const struct saved_journal *journal = &folder.journals.items[i];
        struct error error;
        if (!journal->is_read &&
            !add_saved(gathering->found, journal->path, gathering->output, &error))
            search_report_error(gathering->search, error.text);
    }

    free(folder.journals.items);
    arena_free(&folder.paths);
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
        sources_add_profile(gathering->found, SOURCE_PART, path, gathering->output, profile);

    profile_free(profile);
    text_free(&whole);
}

void gather_journals(struct search *search, const char *output, struct sources *found) {
    struct gathering gathering = {.search = search, .output = output, .found = found};
    struct text folder = {0};
    text_printf(&folder, "%s" NAME_JOURNALS, output);

    gather_saved(&gathering, text_string(&folder));
    sources_add_matching(found, &search->on_node, output);
    text_free(&folder);
}

static bool is_part_of(const struct folder_entry *entry, const char *output) {
    return (entry->whole && strcmp(entry->whole, output) == 0) ||
           (entry->former_whole && strcmp(entry->former_whole, output) == 0);
}

void gather_all(struct search *search, const char *output, struct sources *found) {
    struct gathering gathering = {.search = search, .output = output, .found = found};
    gather_journals(search, output, found);

    /* Its one-rank files may have been named with %mpi.rank%. */
    bool may_be_numbered = found->all.count || access(output, F_OK) != 0;

    struct text folder = {0};
    path_add_folder(&folder, output);
    folder_index_load(&search->beside_output, text_string(&folder));
    text_free(&folder);

    for (uint32_t i = 0; i < search->beside_output.entries.count; i++) {
        const struct folder_entry *entry = &search->beside_output.entries.items[i];

        /* A recovery may have removed the part within the same tick of the folder's clock. */
        if (is_part_of(entry, output) && access(entry->path, F_OK) == 0)
            gather_file(&gathering, SOURCE_PART, entry->path);
        else if (may_be_numbered && adds_number(entry->path, output))
            gather_numbered(&gathering, entry->path);
    }
}
