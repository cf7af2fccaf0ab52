#include "journal/folder_index.h"

#include "base/file.h"
#include "base/keep.h"
#include "profile/names.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool folder_list(const char *folder, void (*visit)(void *context, const char *path),
                 void *context) {
    struct dirent **entries;
    struct text path = {0};
    int count = scandir(folder, &entries, NULL, versionsort);

    for (int i = 0; i < count; i++) {
        text_truncate(&path, 0);
        path_add_joined(&path, folder, entries[i]->d_name);
        if (entries[i]->d_name[0] != '.')
            visit(context, text_string(&path));
        free(entries[i]);
    }

    if (count >= 0)
        free(entries);
    text_free(&path);
    return count >= 0;
}

static const char *keep_whole(struct folder_index *index, const char *path) {
    struct text whole = {0};
    const char *kept =
        name_add_whole(&whole, path) ? arena_copy(&index->names, text_string(&whole)) : NULL;

    text_free(&whole);
    return kept;
}

static void add_entry(void *context, const char *path) {
    struct folder_index *index = context;
    const char *copy = arena_copy(&index->names, path);
    struct folder_entry *entry = copy ? ARRAY_ADD(index->entries) : NULL;
    if (!entry) /* Its rank is then reported as missing. */
        return;

    struct text former = {0};
    keep_add_former_name(&former, path);
    *entry = (struct folder_entry){copy, keep_whole(index, path),
                                   keep_whole(index, text_string(&former))};
    text_free(&former);
}

void folder_index_load(struct folder_index *index, const char *folder) {
    struct stat status = {0};
    bool is_unchanged = stat(folder, &status) == 0 &&
                        status.st_mtim.tv_sec == index->changed.tv_sec &&
                        status.st_mtim.tv_nsec == index->changed.tv_nsec;
    if (is_unchanged && index->folder && strcmp(index->folder, folder) == 0)
        return;

    folder_index_free(index);
    index->changed = status.st_mtim;
    index->folder = arena_copy(&index->names, folder);
    folder_list(folder, add_entry, index);
}

void folder_index_free(struct folder_index *index) {
    free(index->entries.items);
    arena_free(&index->names);
    *index = (struct folder_index){0};
}
