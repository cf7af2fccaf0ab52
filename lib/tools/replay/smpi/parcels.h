/* Parcels: eager messages that go round SMPI, for a rank that has a long backlog.
 *
 * SMPI keeps a rank's waiting messages in one queue, and each that it takes costs the queue's
 * length. A parcel has a mailbox to itself, and takes the same route and the same simulated time.
 * Whichever end of a message is posted first decides whether it is a parcel. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct parcel;

/* One message of the trace, which a repeated loop may send many times. Start from {0}. */
struct parcel_message {
    uint32_t posts[2];           /* So far: of the receive, and of the send. */
    struct parcel *first, *last; /* Those of which just one end is posted. */
};

/* Ranks are counted over all jobs. Call it before the simulation runs. */
void parcels_start(uint32_t ranks);

/* Call it for each end of each eager message. NULL if SMPI is to carry this one. */
struct parcel *parcel_post(struct parcel_message *message, bool sends, uint32_t receiver,
                           double bytes);
/* Takes the sender's overhead, and does not wait for the transfer. */
void parcel_send(struct parcel *parcel, uint32_t sender);
/* Waits for the transfer, takes the receiver's overhead, and ends the parcel. */
void parcel_receive(struct parcel *parcel);
/* An eager message that SMPI carried has left the receiver's backlog. */
void parcels_note_received(uint32_t receiver);
