/* Parcels: messages that bypass SMPI, for ranks that have a long backlog.
 *
 * SMPI keeps a rank's waiting messages in one queue and its open requests in another, and each that
 * it takes costs the queue's length. A parcel has a mailbox to itself, and takes the same route and
 * the same simulated time. Whichever end of a message is posted first decides if it is a parcel. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct parcel;

/* One message of the trace, which a repeated loop may send many times. Start from {0}. */
struct parcel_message {
    uint32_t posts[2];           /* So far: of the receive, and of the send. */
    struct parcel *first, *last; /* Those of which just one end is posted. */
};

/* What both ends know of a message. Ranks are counted over all jobs. */
struct parcel_address {
    struct parcel_message *message;
    uint32_t sender, receiver;
    double bytes;
    bool is_rendezvous; /* It leaves only once its receive is posted. */
    bool sender_waits;  /* The sender will wait for its end. */
};

/* Call it before the simulation runs. */
void parcels_start(uint32_t ranks);

/* Posts one end of a message, which for a send takes the sender's overhead. Does nothing and
 * returns NULL if SMPI is to carry this one. */
struct parcel *parcel_post(const struct parcel_address *address, bool sends);
/* Waits until that end is complete. */
void parcel_await(struct parcel *parcel, const struct parcel_address *address, bool sends);
/* One end of a message that SMPI carried is complete. */
void parcels_note_completed(const struct parcel_address *address, bool sends);
