/* How the ranks of a job that may hang talk to each other: through symbolic links beside the
 * output. MPI cannot be used, since the program's threads are stuck in it.
 *
 * One link holds the notice that is in force, and each rank may add one as its answer. A link gets
 * its name and its content in one step, so nothing is ever read half written. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum notice_kind {
    NOTICE_NONE,
    NOTICE_QUESTION, /* Has nobody made progress? */
    NOTICE_BUSY,     /* Somebody has. */
    NOTICE_TOLD,     /* Nobody has, and the diagnosis has been printed. */
    NOTICE_END,      /* The same, and all are to end. */
    NOTICE_KINDS,
};

struct notice {
    enum notice_kind kind;
    uint64_t question; /* A number that no other question of the run has. */
};

/* Returns false if the folder's name is too long. */
bool board_open(const char *folder, uint64_t run_id, uint32_t own_rank);

struct notice board_read(void);
bool board_post(struct notice notice);
bool board_answer(uint64_t question);
bool board_has_answer(uint32_t rank, uint64_t question);

void board_remove_answer(uint32_t rank);
/* Removes the notice, and then the folder if it is empty. */
void board_remove_notice(void);
