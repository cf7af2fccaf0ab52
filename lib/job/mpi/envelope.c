#include "job/mpi/envelope.h"

#include "job/core/quick_hooks.h"
#include "job/core/tracer.h"

static THREAD_LOCAL struct envelope {
    uint64_t communicator;
    int tag;
} envelope = {0, RANKTAP_NO_TAG};

void envelope_set(const struct tracer_communicator *communicator, int tag) {
    envelope.communicator = communicator ? communicator->key : 0;
    envelope.tag = tag < 0 ? RANKTAP_NO_TAG : tag;
}

void envelope_deliver(struct ranktap_thread *thread, const struct counted_message *counted) {
    bool has_tag = counted->kind == RANKTAP_SENT || counted->kind == RANKTAP_RECEIVED;
    bool has_communicator = has_tag || counted->kind == RANKTAP_COLLECTIVE;

    struct ranktap_message message = {
        .kind = counted->kind,
        .peer = counted->peer,
        .bytes_out = counted->bytes_out,
        .bytes_in = counted->bytes_in,
        .pending_ticks = counted->pending_ticks,
        .tag = has_tag ? envelope.tag : RANKTAP_NO_TAG,
    };
    if (has_communicator)
        message.communicator = envelope.communicator;

    quick_hooks_report(thread, &message);
}
