#include "journal/search.h"

#include "base/file.h"
#include "journal/journal_files.h"

#include <unistd.h>

void search_begin(struct search *search, const struct run_visitor *visitor) {
    *search = (struct search){.visitor = visitor};
    search_scan_node_folder(search, visitor->journal_folder);
    search_scan_node_folder(search, journal_default_folder());
}

void search_end(struct search *search) {
    sources_free(&search->on_node);
    sources_free(&search->loose);
    map_free(&search->scanned);
    map_free(&search->visited);
    map_free(&search->merged);
    folder_index_free(&search->beside_output);
}

uint32_t search_lanes_for(const struct search *search, uint32_t pieces) {
    enum { LEAST_FOR_A_LANE = 256 };
    uint32_t wanted = pieces / LEAST_FOR_A_LANE;
    uint32_t lanes = wanted < search->visitor->lanes ? wanted : search->visitor->lanes;
    return lanes ? lanes : 1;
}

void search_report_error(struct search *search, const char *message) {
    search->answers++;
    if (search->visitor->error)
        search->visitor->error(search->visitor->context, message);
}

bool search_is_new(struct map *seen, const char *path) {
    uint64_t key = hash_string(0, path);
    return map_find(seen, key) == MAP_NONE && map_add(seen, key, 0);
}

/* Other users' journals and damaged ones may belong to any run, so they are passed over. */
static void add_node_journal(void *context, const char *path) {
    struct stat status;
    struct error ignored;
    if (path_has_suffix(path, JOURNAL_SUFFIX) && lstat(path, &status) == 0 &&
        S_ISREG(status.st_mode) && status.st_uid == geteuid())
        (void)!sources_add_journal(context, path, &ignored);
}

void search_scan_node_folder(struct search *search, const char *folder) {
    if (folder && search_is_new(&search->scanned, folder))
        folder_list(folder, add_node_journal, &search->on_node);
}

void search_deliver(struct search *search, struct run *run) {
    search->answers += run->profile != NULL;
    if (run->profile && run->profile->failed)
        search_report_error(search, "out of memory");
    else if (run->profile)
        search->visitor->run(search->visitor->context, run);
    profile_free(run->profile);
}
