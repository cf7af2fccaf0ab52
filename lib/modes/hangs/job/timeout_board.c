#include "modes/hangs/job/timeout_board.h"

#include "base/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { NAME_BYTES = 64, CONTENT_BYTES = 32 };

static struct {
    char folder[PATH_MAX - NAME_BYTES];
    uint64_t run_id;
    uint32_t own_rank;
} board;

bool board_open(const char *folder, uint64_t run_id, uint32_t own_rank) {
    board.run_id = run_id;
    board.own_rank = own_rank;
    return (size_t)snprintf(board.folder, sizeof board.folder, "%s", folder) < sizeof board.folder;
}

/* Whoever recovers the run clears away names that end in .tmp. */
static const char *name_link(char path[PATH_MAX], const char *purpose, uint32_t rank) {
    snprintf(path, PATH_MAX, "%s/%.8s-%016" PRIx64 "-%" PRIu32 ".tmp", board.folder, purpose,
             board.run_id, rank);
    return path;
}

static bool write_link(const char *purpose, uint32_t rank, struct notice notice) {
    char path[PATH_MAX], draft[PATH_MAX], content[CONTENT_BYTES];
    snprintf(content, sizeof content, "%d-%" PRIu64, (int)notice.kind, notice.question);

    file_make_parents(name_link(draft, "draft", board.own_rank));
    unlink(draft);
    return symlink(content, draft) == 0 && rename(draft, name_link(path, purpose, rank)) == 0;
}

static struct notice read_link(const char *purpose, uint32_t rank) {
    char path[PATH_MAX], content[CONTENT_BYTES] = "", *rest;
    if (readlink(name_link(path, purpose, rank), content, sizeof content - 1) <= 0)
        return (struct notice){0};

    unsigned long kind = strtoul(content, &rest, 10);
    if (kind >= NOTICE_KINDS || *rest != '-')
        return (struct notice){0};
    return (struct notice){(enum notice_kind)kind, strtoull(rest + 1, NULL, 10)};
}

struct notice board_read(void) {
    /* Opening the folder makes NFS forget what it knew of the names in it. */
    int folder = open(board.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0)
        close(folder);

    return read_link("notice", 0);
}

bool board_post(struct notice notice) { return write_link("notice", 0, notice); }

bool board_answer(uint64_t question) {
    return write_link("answer", board.own_rank, (struct notice){NOTICE_QUESTION, question});
}

bool board_has_answer(uint32_t rank, uint64_t question) {
    return read_link("answer", rank).question == question;
}

void board_remove_answer(uint32_t rank) {
    char path[PATH_MAX];
    unlink(name_link(path, "answer", rank));
}

void board_remove_notice(void) {
    char path[PATH_MAX];
    unlink(name_link(path, "notice", 0));
    rmdir(board.folder);
}
