/* The parts of a sentence about messages. */
#pragma once

#include "modes/hangs/waits.h"

/* "rank 3", numbered as in MPI_COMM_WORLD, or "any rank". */
void message_words_add_peer(struct text *text, const struct waits *waits, uint32_t communicator,
                            uint32_t place);
/* " on MPI_COMM_WORLD" */
void message_words_add_communicator(struct text *text, struct waits *waits, uint32_t communicator);
/* "a message" or "3 messages" */
void message_words_add_messages(struct text *text, uint64_t count);
/* " with tag 7" */
void message_words_add_tag(struct text *text, int32_t tag);
