#include "tools/replay/smpi/parcels.h"

#include "tools/replay/platform.h"
#include "tools/replay/smpi/world.h"

#include <inttypes.h>
#include <simgrid/actor.h>
#include <simgrid/comm.h>
#include <simgrid/mailbox.h>
#include <simgrid/semaphore.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BACKLOG_LIMIT = 512, /* Messages that SMPI holds for one receiver, or for one sender. */
    FLIGHT_LIMIT = 128,  /* Eager parcels of one sender that share a full link. */
    PARCELS_AT_A_TIME = 64,
};

struct parcel {
    struct parcel *next;        /* Among its message's, or among the spares. */
    struct parcel *next_queued; /* Among those that are ready to leave. */
    sg_mailbox_t mailbox;
    uint32_t receiver, pass;
    double bytes;

    /* For a rendezvous. */
    unsigned posted_ends;
    unsigned users; /* Its receiver, its porter, and its sender if that waits. */
    bool has_arrived;
    sg_sem_t arrival;
};

struct queue {
    struct parcel *first, *last;
    sg_sem_t length;
};

/* A rank's parcels, and the actors that it starts for them when they are first needed:
 * - the clerk opens mailboxes, which only an actor on the receiving host can do;
 * - the courier sends the eager parcels;
 * - each porter sends one rendezvous at a time, and tells its sender when it has arrived. */
struct office {
    uint32_t receives_in_smpi, sends_in_smpi; /* Unfinished. Only a rendezvous counts as a send. */
    bool has_clerk, has_courier;
    uint32_t idle_porters;
    struct parcel *spares;
    sg_sem_t ordered, opened; /* To and from the clerk. */
    struct queue eager, rendezvous;
};

struct flight {
    struct flight *next;
    sg_comm_t transfer;
    double bytes;
};

/* A courier's transfers that may still be under way, oldest first. */
struct flights {
    struct flight *first, *last;
    uint64_t count;
    double bytes;
};

static struct office *offices;

void parcels_start(uint32_t ranks) {
    offices = world_allocate(ranks, sizeof *offices);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        offices[rank].ordered = sg_sem_init(0);
        offices[rank].opened = sg_sem_init(0);
        offices[rank].eager.length = sg_sem_init(0);
        offices[rank].rendezvous.length = sg_sem_init(0);
    }
}

static void queue_add(struct queue *queue, struct parcel *parcel) {
    parcel->next_queued = NULL;
    if (queue->first)
        queue->last->next_queued = parcel;
    else
        queue->first = parcel;

    queue->last = parcel;
    sg_sem_release(queue->length);
}

/* Waits until there is one. */
static struct parcel *queue_take(struct queue *queue) {
    sg_sem_acquire(queue->length);
    struct parcel *parcel = queue->first;
    queue->first = parcel->next_queued;
    return parcel;
}

static void add_spare(struct parcel *parcel) {
    struct office *office = &offices[parcel->receiver];
    parcel->next = office->spares;
    office->spares = parcel;
}

static void release(struct parcel *parcel) {
    if (--parcel->users == 0)
        add_spare(parcel);
}

/* A mailbox that has a receiver lets a transfer begin before anyone asks for it. */
static void run_clerk(int argc, char **argv) {
    static uint64_t mailboxes;
    uint32_t rank = world_actor_number(argc, argv);
    struct office *office = &offices[rank];

    for (;;) {
        sg_sem_acquire(office->ordered);
        for (int i = 0; i < PARCELS_AT_A_TIME; i++) {
            char name[32];
            snprintf(name, sizeof name, "parcel-%" PRIu64, mailboxes++);
            sg_mailbox_set_receiver(name);

            struct parcel *parcel = world_allocate(1, sizeof *parcel);
            parcel->mailbox = sg_mailbox_by_name(name);
            parcel->receiver = rank;
            parcel->arrival = sg_sem_init(0);
            add_spare(parcel);
        }
        sg_sem_release(office->opened);
    }
}

/* Other actors may run meanwhile, but no simulated time passes. */
static void order_spares(uint32_t receiver) {
    struct office *office = &offices[receiver];
    if (!office->has_clerk) {
        office->has_clerk = true;
        world_start_actor(run_clerk, world.hosts[receiver], receiver);
    }

    while (!office->spares) {
        sg_sem_release(office->ordered);
        sg_sem_acquire(office->opened);
    }
}

/* What the other end has decided for this pass. */
static struct parcel *take_decided(struct parcel_message *message, uint32_t pass) {
    struct parcel *parcel = message->first;
    if (!parcel || parcel->pass != pass)
        return NULL;

    message->first = parcel->next;
    return parcel;
}

static bool is_backlog_long(const struct parcel_address *address) {
    return offices[address->receiver].receives_in_smpi >= BACKLOG_LIMIT ||
           (address->is_rendezvous && offices[address->sender].sends_in_smpi >= BACKLOG_LIMIT);
}

/* The parcel that carries this end's message, or NULL for SMPI. */
static struct parcel *decide(const struct parcel_address *address, bool sends) {
    struct parcel_message *message = address->message;
    struct office *office = &offices[address->receiver];
    if (is_backlog_long(address) && !office->spares)
        order_spares(address->receiver);

    uint32_t pass = message->posts[sends]++;
    if (message->posts[!sends] > pass)
        return take_decided(message, pass);

    if (!is_backlog_long(address) || !office->spares) {
        office->receives_in_smpi++;
        offices[address->sender].sends_in_smpi += address->is_rendezvous;
        return NULL;
    }

    struct parcel *parcel = office->spares;
    office->spares = parcel->next;
    parcel->next = NULL;
    parcel->pass = pass;
    parcel->bytes = address->bytes;
    parcel->posted_ends = 0;
    parcel->users = address->is_rendezvous ? 2 + address->sender_waits : 1;
    parcel->has_arrived = false;

    if (message->first)
        message->last->next = parcel;
    else
        message->first = parcel;
    message->last = parcel;
    return parcel;
}

/* With this much under way, sending more would not use the route any better. */
static double bytes_that_fill_route(uint32_t sender, const struct parcel *parcel) {
    const struct network *network = &world.scenario->network;
    struct network_range range = network_range_at(network, parcel->bytes);
    sg_host_t from = world.hosts[sender], to = world.hosts[parcel->receiver];

    double latency = sg_host_get_route_latency(from, to) + network->nic_delay + range.delay;
    double bandwidth = sg_host_get_route_bandwidth(from, to) * range.efficiency;
    return 2 * latency * network->latency_factor * bandwidth * network->bandwidth_factor;
}

static void forget_oldest(struct flights *flights) {
    struct flight *oldest = flights->first;
    flights->first = oldest->next;
    if (flights->last == oldest)
        flights->last = NULL;

    flights->count--;
    flights->bytes -= oldest->bytes;
    free(oldest);
}

static sg_comm_t begin_transfer(struct parcel *parcel) {
    return sg_mailbox_put_async(parcel->mailbox, parcel,
                                (long)(parcel->bytes + PLATFORM_ENVELOPE_BYTES));
}

static void await_transfer(sg_comm_t transfer) {
    if (sg_comm_wait(transfer) != SG_OK)
        world_fail("a message was lost: a link or a host of the platform failed");
}

static void launch(struct flights *flights, struct parcel *parcel) {
    struct flight *flight = world_allocate(1, sizeof *flight);
    flight->bytes = parcel->bytes + PLATFORM_ENVELOPE_BYTES;
    flight->transfer = begin_transfer(parcel);

    if (flights->last)
        flights->last->next = flight;
    else
        flights->first = flight;
    flights->last = flight;
    flights->count++;
    flights->bytes += flight->bytes;
}

/* SimGrid shares a link out anew whenever a transfer on it begins or ends. So once the link is
 * full, further parcels wait their turn. */
static void run_courier(int argc, char **argv) {
    uint32_t rank = world_actor_number(argc, argv);
    struct office *office = &offices[rank];
    struct flights flights = {0};

    for (;;) {
        struct parcel *parcel = queue_take(&office->eager);
        while (flights.first && sg_comm_test(flights.first->transfer))
            forget_oldest(&flights);

        double full_bytes = bytes_that_fill_route(rank, parcel);
        while (flights.first && flights.count >= FLIGHT_LIMIT && flights.bytes >= full_bytes) {
            await_transfer(flights.first->transfer);
            forget_oldest(&flights);
        }

        launch(&flights, parcel);
    }
}

static void run_porter(int argc, char **argv) {
    struct office *office = &offices[world_actor_number(argc, argv)];

    for (;;) {
        struct parcel *parcel = queue_take(&office->rendezvous);
        await_transfer(begin_transfer(parcel));
        office->idle_porters++;

        parcel->has_arrived = true;
        sg_sem_release(parcel->arrival);
        release(parcel);
    }
}

static void hand_to_courier(struct parcel *parcel, uint32_t sender) {
    struct office *office = &offices[sender];
    if (!office->has_courier) {
        office->has_courier = true;
        world_start_actor(run_courier, world.hosts[sender], sender);
    }

    queue_add(&office->eager, parcel);
}

static void hand_to_porter(struct parcel *parcel, uint32_t sender) {
    struct office *office = &offices[sender];
    if (office->idle_porters)
        office->idle_porters--;
    else
        world_start_actor(run_porter, world.hosts[sender], sender);

    queue_add(&office->rendezvous, parcel);
}

static void spend_overhead(bool sends, double bytes) {
    double seconds = platform_overhead_seconds(&world.scenario->network, sends, bytes);
    if (seconds > 0)
        sg_actor_sleep_for(seconds);
}

struct parcel *parcel_post(const struct parcel_address *address, bool sends) {
    struct parcel *parcel = decide(address, sends);
    if (!parcel)
        return NULL;

    if (sends)
        spend_overhead(true, address->bytes);

    if (address->is_rendezvous && ++parcel->posted_ends == 2)
        hand_to_porter(parcel, address->sender);
    else if (!address->is_rendezvous && sends)
        hand_to_courier(parcel, address->sender);
    return parcel;
}

void parcel_await(struct parcel *parcel, const struct parcel_address *address, bool sends) {
    /* An eager send is complete once posted, and its parcel may already carry another message. */
    if (sends && !address->is_rendezvous)
        return;

    if (sends) {
        while (!parcel->has_arrived)
            sg_sem_acquire(parcel->arrival);
    } else {
        sg_mailbox_get(parcel->mailbox);
    }

    if (!address->is_rendezvous)
        spend_overhead(false, address->bytes);
    release(parcel);
}

void parcels_note_completed(const struct parcel_address *address, bool sends) {
    if (!sends)
        offices[address->receiver].receives_in_smpi--;
    else if (address->is_rendezvous)
        offices[address->sender].sends_in_smpi--;
}
