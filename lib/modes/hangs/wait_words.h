/* Says where threads are and what they wait for. Ranks are given as in MPI_COMM_WORLD. */
#pragma once

#include "modes/hangs/rank_groups.h"
#include "modes/hangs/wait_graph.h"

/* Adds "MPI_Recv in solve (a.c:12) < main (a.c:40)", or "outside MPI, in solve < main (a.c:40)". */
void wait_words_add_place(struct text *text, struct waits *waits, const struct seen_thread *thread);
/* Adds "a message from rank 1 with tag 42 on MPI_COMM_WORLD". */
void wait_words_add_operation(struct text *text, struct wait_graph *graph,
                              const struct seen_thread *thread, const struct operation *operation);
/* The operation that says most about why the thread waits, or NULL. */
const struct operation *wait_words_main_operation(const struct wait_graph *graph,
                                                  const struct seen_thread *thread);

/* Adds lines that group the threads which `is_shown` marks by their places. Beneath each group,
 * some of them say what they wait for; those that `comes_first` marks are taken first. Both arrays
 * go by threads, and the second may be NULL. Returns whether a message was shown beside a receive
 * that it missed. */
bool wait_words_add_groups(struct text *lines, struct wait_graph *graph, const bool *is_shown,
                           const bool *comes_first);
