/* Direct messages bypass SMPI, for ranks that have a long backlog.
 *
 * SMPI keeps a rank's waiting messages in one queue and its open requests in another, and each that
 * it takes costs the queue's length. A direct message has a mailbox to itself, and takes the same
 * route and the same simulated time. The end that is posted first decides how a message goes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct direct;

/* One message of the trace, which a repeated loop may send many times. Start from {0}. */
struct direct_series {
    uint32_t posts[2];           /* So far: of the receive, and of the send. */
    struct direct *first, *last; /* Those of which just one end is posted. */
};

/* What both ends know of a message. Ranks are counted over all jobs. */
struct direct_address {
    struct direct_series *message;
    uint32_t sender, receiver;
    double bytes;
    bool is_rendezvous; /* It leaves only once its receive is posted. */
    bool sender_waits;  /* The sender will wait for its end. */
};

/* Call it before the simulation runs. */
void direct_start(uint32_t ranks);

/* Posts one end of a message, which for a send takes the sender's overhead. Does nothing and
 * returns NULL if SMPI is to carry this one. */
struct direct *direct_post(const struct direct_address *address, bool sends);
/* Waits until that end is complete. */
void direct_await(struct direct *direct, const struct direct_address *address, bool sends);
/* One end of a message that SMPI carried is complete. */
void direct_note_smpi_done(const struct direct_address *address, bool sends);
