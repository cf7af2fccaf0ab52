#include "tools/replay/smpi/direct.h"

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
    FLIGHT_LIMIT = 128,  /* Eager direct messages of one sender that share a full link. */
    MAILBOXES_AT_A_TIME = 64,
};

struct direct {
    struct direct *next;        /* Among its message's, or among the spares. */
    struct direct *next_queued; /* Among those that are ready to leave. */
    sg_mailbox_t mailbox;
    uint32_t receiver, pass;
    double bytes;

    /* For a rendezvous. */
    unsigned posted_ends;
    unsigned users; /* The actor that sends it, its receiver, and its sender if that waits. */
    bool has_arrived;
    sg_sem_t arrival;
};

struct queue {
    struct direct *first, *last;
    sg_sem_t length;
};

/* A rank's direct messages, and the actors that it starts for them when they are first needed:
 * - one opens mailboxes, which only an actor on the receiving host can do;
 * - one sends the eager messages;
 * - each of the others sends one rendezvous at a time, and tells the rank when it has arrived. */
struct endpoint {
    uint32_t receives_in_smpi, sends_in_smpi; /* Unfinished. Only a rendezvous counts as a send. */
    bool has_opener, has_eager_sender;
    uint32_t idle_rendezvous_senders;
    struct direct *spares;
    sg_sem_t ordered, opened; /* To and from the actor that opens mailboxes. */
    struct queue eager, rendezvous;
};

struct flight {
    struct flight *next;
    sg_comm_t transfer;
    double bytes;
};

/* A rank's eager transfers that may still be under way, oldest first. */
struct flights {
    struct flight *first, *last;
    uint64_t count;
    double bytes;
};

static struct endpoint *endpoints;

void direct_start(uint32_t ranks) {
    endpoints = world_allocate(ranks, sizeof *endpoints);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        endpoints[rank].ordered = sg_sem_init(0);
        endpoints[rank].opened = sg_sem_init(0);
        endpoints[rank].eager.length = sg_sem_init(0);
        endpoints[rank].rendezvous.length = sg_sem_init(0);
    }
}

static void queue_add(struct queue *queue, struct direct *direct) {
    direct->next_queued = NULL;
    if (queue->first)
        queue->last->next_queued = direct;
    else
        queue->first = direct;

    queue->last = direct;
    sg_sem_release(queue->length);
}

/* Waits until there is one. */
static struct direct *queue_take(struct queue *queue) {
    sg_sem_acquire(queue->length);
    struct direct *direct = queue->first;
    queue->first = direct->next_queued;
    return direct;
}

static void add_spare(struct direct *direct) {
    struct endpoint *endpoint = &endpoints[direct->receiver];
    direct->next = endpoint->spares;
    endpoint->spares = direct;
}

static void release(struct direct *direct) {
    if (--direct->users == 0)
        add_spare(direct);
}

/* A mailbox that has a receiver lets a transfer begin before anyone asks for it. */
static void open_mailboxes(int argc, char **argv) {
    static uint64_t mailboxes;
    uint32_t rank = world_actor_number(argc, argv);
    struct endpoint *endpoint = &endpoints[rank];

    for (;;) {
        sg_sem_acquire(endpoint->ordered);
        for (int i = 0; i < MAILBOXES_AT_A_TIME; i++) {
            char name[32];
            snprintf(name, sizeof name, "direct-%" PRIu64, mailboxes++);
            sg_mailbox_set_receiver(name);

            struct direct *direct = world_allocate(1, sizeof *direct);
            direct->mailbox = sg_mailbox_by_name(name);
            direct->receiver = rank;
            direct->arrival = sg_sem_init(0);
            add_spare(direct);
        }
        sg_sem_release(endpoint->opened);
    }
}

/* Other actors may run meanwhile, but no simulated time passes. */
static void order_spares(uint32_t receiver) {
    struct endpoint *endpoint = &endpoints[receiver];
    if (!endpoint->has_opener) {
        endpoint->has_opener = true;
        world_start_actor(open_mailboxes, world.hosts[receiver], receiver);
    }

    while (!endpoint->spares) {
        sg_sem_release(endpoint->ordered);
        sg_sem_acquire(endpoint->opened);
    }
}

/* What the other end has decided for this pass. */
static struct direct *take_decided(struct direct_series *message, uint32_t pass) {
    struct direct *direct = message->first;
    if (!direct || direct->pass != pass)
        return NULL;

    message->first = direct->next;
    return direct;
}

static bool is_backlog_long(const struct direct_address *address) {
    return endpoints[address->receiver].receives_in_smpi >= BACKLOG_LIMIT ||
           (address->is_rendezvous && endpoints[address->sender].sends_in_smpi >= BACKLOG_LIMIT);
}

/* Returns NULL if SMPI is to carry this end's message. */
static struct direct *decide(const struct direct_address *address, bool sends) {
    struct direct_series *message = address->message;
    struct endpoint *endpoint = &endpoints[address->receiver];
    if (is_backlog_long(address) && !endpoint->spares)
        order_spares(address->receiver);

    uint32_t pass = message->posts[sends]++;
    if (message->posts[!sends] > pass)
        return take_decided(message, pass);

    if (!is_backlog_long(address) || !endpoint->spares) {
        endpoint->receives_in_smpi++;
        endpoints[address->sender].sends_in_smpi += address->is_rendezvous;
        return NULL;
    }

    struct direct *direct = endpoint->spares;
    endpoint->spares = direct->next;
    direct->next = NULL;
    direct->pass = pass;
    direct->bytes = address->bytes;
    direct->posted_ends = 0;
    direct->users = address->is_rendezvous ? 2 + address->sender_waits : 1;
    direct->has_arrived = false;

    if (message->first)
        message->last->next = direct;
    else
        message->first = direct;
    message->last = direct;
    return direct;
}

/* With this much under way, sending more would not use the route any better. */
static double bytes_that_fill_route(uint32_t sender, const struct direct *direct) {
    const struct network *network = &world.scenario->network;
    struct network_range range = network_range_at(network, direct->bytes);
    sg_host_t from = world.hosts[sender], to = world.hosts[direct->receiver];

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

static sg_comm_t begin_transfer(struct direct *direct) {
    return sg_mailbox_put_async(direct->mailbox, direct,
                                (long)(direct->bytes + PLATFORM_ENVELOPE_BYTES));
}

static void await_transfer(sg_comm_t transfer) {
    if (sg_comm_wait(transfer) != SG_OK)
        world_fail("a message was lost: a link or a host of the platform failed");
}

static void launch(struct flights *flights, struct direct *direct) {
    struct flight *flight = world_allocate(1, sizeof *flight);
    flight->bytes = direct->bytes + PLATFORM_ENVELOPE_BYTES;
    flight->transfer = begin_transfer(direct);

    if (flights->last)
        flights->last->next = flight;
    else
        flights->first = flight;
    flights->last = flight;
    flights->count++;
    flights->bytes += flight->bytes;
}

/* SimGrid shares a link out anew whenever a transfer on it begins or ends. So once the link is
 * full, further messages wait their turn. */
static void send_eager_messages(int argc, char **argv) {
    uint32_t rank = world_actor_number(argc, argv);
    struct endpoint *endpoint = &endpoints[rank];
    struct flights flights = {0};

    for (;;) {
        struct direct *direct = queue_take(&endpoint->eager);
        while (flights.first && sg_comm_test(flights.first->transfer))
            forget_oldest(&flights);

        double full_bytes = bytes_that_fill_route(rank, direct);
        while (flights.first && flights.count >= FLIGHT_LIMIT && flights.bytes >= full_bytes) {
            await_transfer(flights.first->transfer);
            forget_oldest(&flights);
        }

        launch(&flights, direct);
    }
}

static void send_rendezvous_messages(int argc, char **argv) {
    struct endpoint *endpoint = &endpoints[world_actor_number(argc, argv)];

    for (;;) {
        struct direct *direct = queue_take(&endpoint->rendezvous);
        await_transfer(begin_transfer(direct));
        endpoint->idle_rendezvous_senders++;

        direct->has_arrived = true;
        sg_sem_release(direct->arrival);
        release(direct);
    }
}

static void queue_eager(struct direct *direct, uint32_t sender) {
    struct endpoint *endpoint = &endpoints[sender];
    if (!endpoint->has_eager_sender) {
        endpoint->has_eager_sender = true;
        world_start_actor(send_eager_messages, world.hosts[sender], sender);
    }

    queue_add(&endpoint->eager, direct);
}

static void queue_rendezvous(struct direct *direct, uint32_t sender) {
    struct endpoint *endpoint = &endpoints[sender];
    if (endpoint->idle_rendezvous_senders)
        endpoint->idle_rendezvous_senders--;
    else
        world_start_actor(send_rendezvous_messages, world.hosts[sender], sender);

    queue_add(&endpoint->rendezvous, direct);
}

static void spend_overhead(bool sends, double bytes) {
    double seconds = platform_overhead_seconds(&world.scenario->network, sends, bytes);
    if (seconds > 0)
        sg_actor_sleep_for(seconds);
}

struct direct *direct_post(const struct direct_address *address, bool sends) {
    struct direct *direct = decide(address, sends);
    if (!direct)
        return NULL;

    if (sends)
        spend_overhead(true, address->bytes);

    if (address->is_rendezvous && ++direct->posted_ends == 2)
        queue_rendezvous(direct, address->sender);
    else if (!address->is_rendezvous && sends)
        queue_eager(direct, address->sender);
    return direct;
}

void direct_await(struct direct *direct, const struct direct_address *address, bool sends) {
    /* An eager send is complete once posted, and its `direct` may already serve another message. */
    if (sends && !address->is_rendezvous)
        return;

    if (sends) {
        while (!direct->has_arrived)
            sg_sem_acquire(direct->arrival);
    } else {
        sg_mailbox_get(direct->mailbox);
    }

    if (!address->is_rendezvous)
        spend_overhead(false, address->bytes);
    release(direct);
}

void direct_note_smpi_done(const struct direct_address *address, bool sends) {
    if (!sends)
        endpoints[address->receiver].receives_in_smpi--;
    else if (address->is_rendezvous)
        endpoints[address->sender].sends_in_smpi--;
}
