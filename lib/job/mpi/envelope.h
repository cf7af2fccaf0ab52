/* Hands messages to the modes' `message` hooks, with their envelope: the communicator and the tag.
 *
 * Only the general wrappers find envelopes, and only while traced_is_on. They set the thread's just
 * before they count a message. The lean wrappers have no code for it. */
#pragma once

#include "job/core/thread.h"

/* A message as the wrappers count it. */
struct counted_message {
    enum ranktap_message_kind kind;
    int peer;
    uint64_t bytes_out, bytes_in, pending_ticks;
};

struct tracer_communicator;

/* `communicator` is NULL, and `tag` negative, if unknown. */
void envelope_set(const struct tracer_communicator *communicator, int tag);
void envelope_deliver(struct ranktap_thread *thread, const struct counted_message *counted);
