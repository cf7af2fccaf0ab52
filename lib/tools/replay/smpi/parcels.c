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
    BACKLOG_LIMIT = 512, /* Eager messages that SMPI holds for one receiver. */
    FLIGHT_LIMIT = 128,  /* Parcels of one sender that share a full link. */
    PARCELS_AT_A_TIME = 64,
};

struct parcel {
    struct parcel *next;        /* Among its message's, or among the spares. */
    struct parcel *next_queued; /* Among those that the sender's courier has yet to send. */
    sg_mailbox_t mailbox;
    uint32_t receiver, pass;
    double bytes;
};

/* A rank's two actors for parcels, each started when it is first needed. The clerk opens mailboxes,
 * which only an actor on the receiving host can do. The courier sends. */
struct office {
    uint32_t backlog;
    bool has_clerk, has_courier;
    struct parcel *spares, *first_queued, *last_queued;
    sg_sem_t ordered, opened, queued;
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
        offices[rank].queued = sg_sem_init(0);
    }
}

static void start_actor(xbt_main_func_t run, uint32_t rank) {
    char word[16];
    snprintf(word, sizeof word, "%u", rank);
    sg_actor_create(word, world.hosts[rank], run, 1, (char *[]){word, NULL});
}

static uint32_t rank_of_actor(int argc, char **argv) {
    return (uint32_t)strtoul(argv[argc - 1], NULL, 10);
}

/* A mailbox that has a receiver lets a transfer begin before anyone asks for it. */
static void run_clerk(int argc, char **argv) {
    static uint64_t mailboxes;
    uint32_t rank = rank_of_actor(argc, argv);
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
            parcel->next = office->spares;
            office->spares = parcel;
        }
        sg_sem_release(office->opened);
    }
}

/* Other actors may run meanwhile, but no simulated time passes. */
static void order_spares(uint32_t receiver) {
    struct office *office = &offices[receiver];
    if (!office->has_clerk) {
        office->has_clerk = true;
        start_actor(run_clerk, receiver);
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

struct parcel *parcel_post(struct parcel_message *message, bool sends, uint32_t receiver,
                           double bytes) {
    struct office *office = &offices[receiver];
    if (office->backlog >= BACKLOG_LIMIT && !office->spares)
        order_spares(receiver);

    uint32_t pass = message->posts[sends]++;
    if (message->posts[!sends] > pass)
        return take_decided(message, pass);
    if (office->backlog < BACKLOG_LIMIT || !office->spares) {
        office->backlog++;
        return NULL;
    }

    struct parcel *parcel = office->spares;
    office->spares = parcel->next;
    parcel->next = NULL;
    parcel->pass = pass;
    parcel->bytes = bytes;

    if (message->first)
        message->last->next = parcel;
    else
        message->first = parcel;
    message->last = parcel;
    return parcel;
}

void parcels_note_received(uint32_t receiver) { offices[receiver].backlog--; }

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

static void await_oldest(struct flights *flights) {
    if (sg_comm_wait(flights->first->transfer) != SG_OK)
        world_fail("a message was lost: a link or a host of the platform failed");
    forget_oldest(flights);
}

static void launch(struct flights *flights, struct parcel *parcel) {
    struct flight *flight = world_allocate(1, sizeof *flight);
    flight->bytes = parcel->bytes + PLATFORM_ENVELOPE_BYTES;
    flight->transfer = sg_mailbox_put_async(parcel->mailbox, parcel, (long)flight->bytes);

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
    uint32_t rank = rank_of_actor(argc, argv);
    struct office *office = &offices[rank];
    struct flights flights = {0};

    for (;;) {
        sg_sem_acquire(office->queued);
        struct parcel *parcel = office->first_queued;
        office->first_queued = parcel->next_queued;

        while (flights.first && sg_comm_test(flights.first->transfer))
            forget_oldest(&flights);

        double full_bytes = bytes_that_fill_route(rank, parcel);
        while (flights.first && flights.count >= FLIGHT_LIMIT && flights.bytes >= full_bytes)
            await_oldest(&flights);
        launch(&flights, parcel);
    }
}

static void spend(double seconds) {
    if (seconds > 0)
        sg_actor_sleep_for(seconds);
}

void parcel_send(struct parcel *parcel, uint32_t sender) {
    struct office *office = &offices[sender];
    spend(platform_eager_seconds(&world.scenario->network, true, parcel->bytes));
    if (!office->has_courier) {
        office->has_courier = true;
        start_actor(run_courier, sender);
    }

    parcel->next_queued = NULL;
    if (office->first_queued)
        office->last_queued->next_queued = parcel;
    else
        office->first_queued = parcel;
    office->last_queued = parcel;
    sg_sem_release(office->queued);
}

void parcel_receive(struct parcel *parcel) {
    sg_mailbox_get(parcel->mailbox);
    spend(platform_eager_seconds(&world.scenario->network, false, parcel->bytes));

    struct office *office = &offices[parcel->receiver];
    parcel->next = office->spares;
    office->spares = parcel;
}
