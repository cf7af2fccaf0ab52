#include "tools/replay/smpi/collectives.h"

#include <dlfcn.h>
#include <math.h>
#include <otf2/OTF2_Events.h>
#include <simgrid/actor.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THROTTLE_PARTNERS = 32 };

/* One member's view. */
struct meeting {
    const struct job *job;
    const struct trace_collective *collective;
    MPI_Comm communicator;
    int rank, size, root;
    struct element element;
    int count;             /* Of a block, where all are alike. */
    int *sends, *receives; /* Else, for each member. */
    int *offsets;          /* All 0. */
};

static const struct trace_operation *part_of(const struct meeting *meeting, int member) {
    const struct trace *trace = &meeting->job->trace;
    return &trace->operations.items[trace->parts.items[meeting->collective->parts.first + member]];
}

static enum family family_of(const struct meeting *meeting) {
    static const struct {
        OTF2_CollectiveOp which;
        enum family family;
    } families[] = {
        {OTF2_COLLECTIVE_OP_ALLREDUCE, FAMILY_ALLREDUCE},
        {OTF2_COLLECTIVE_OP_BCAST, FAMILY_BCAST},
        {OTF2_COLLECTIVE_OP_REDUCE, FAMILY_REDUCE},
        {OTF2_COLLECTIVE_OP_GATHER, FAMILY_GATHER},
        {OTF2_COLLECTIVE_OP_GATHERV, FAMILY_GATHERV},
        {OTF2_COLLECTIVE_OP_SCATTER, FAMILY_SCATTER},
        {OTF2_COLLECTIVE_OP_SCATTERV, FAMILY_SCATTERV},
        {OTF2_COLLECTIVE_OP_ALLGATHER, FAMILY_ALLGATHER},
        {OTF2_COLLECTIVE_OP_ALLGATHERV, FAMILY_ALLGATHERV},
        {OTF2_COLLECTIVE_OP_ALLTOALL, FAMILY_ALLTOALL},
        {OTF2_COLLECTIVE_OP_ALLTOALLV, FAMILY_ALLTOALLV},
        {OTF2_COLLECTIVE_OP_ALLTOALLW, FAMILY_ALLTOALLV},
        {OTF2_COLLECTIVE_OP_REDUCE_SCATTER, FAMILY_REDUCE_SCATTER},
        {OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK, FAMILY_REDUCE_SCATTER},
        {OTF2_COLLECTIVE_OP_SCAN, FAMILY_SCAN},
        {OTF2_COLLECTIVE_OP_EXSCAN, FAMILY_SCAN},
    };

    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (families[i].which == meeting->collective->which)
            return families[i].family;
    return FAMILY_BARRIER; /* Making a communicator too. */
}

/* How many of the members a member exchanges blocks with, from `first` on. */
static int partners_of(const struct meeting *meeting, int member, int *first) {
    const struct trace *trace = &meeting->job->trace;
    int split = (int)trace->communicators.items[part_of(meeting, 0)->communicator].first_group;
    *first = member < split ? split : 0;
    return split && member >= split ? split : meeting->size - split;
}

/* One of the equal blocks in `total`. Score-P leaves out a rank's own when it is in place. */
static double one_block(const struct meeting *meeting, int member, uint64_t total) {
    int first;
    uint64_t blocks = (uint64_t)partners_of(meeting, member, &first);
    blocks -= blocks > 1 && total % blocks && total % (blocks - 1) == 0;
    return (double)total / (double)blocks;
}

/* What a member contributes or gets, as traced. A root's totals are of no use. */
static double block_of(const struct meeting *meeting, enum family family, int member) {
    const struct trace_operation *part = part_of(meeting, member);
    switch (family) {
    case FAMILY_BARRIER:
        return 0;

    case FAMILY_BCAST:
    case FAMILY_SCATTER:
    case FAMILY_SCATTERV:
    case FAMILY_REDUCE_SCATTER:
        return (double)part->received_bytes;
    case FAMILY_ALLREDUCE:
    case FAMILY_ALLGATHER:
    case FAMILY_ALLGATHERV:
    case FAMILY_ALLTOALL:
    case FAMILY_ALLTOALLV:
        return one_block(meeting, member, part->sent_bytes);
    case FAMILY_SCAN: /* Score-P counts a block for every rank that gives or gets one. */
        return fmax((double)part_of(meeting, meeting->size - 1)->sent_bytes,
                    (double)part_of(meeting, 0)->received_bytes);
    default:
        return (double)part->sent_bytes;
    }
}

/* Some algorithms do nothing for no data, but the ranks did meet. */
static int count_for(const struct meeting *meeting, double bytes) {
    return (int)fmax(1, ceil(bytes / meeting->element.bytes));
}

/* A trace has each member's totals only: what one sends is shared out as the others receive. */
static double pair_bytes(const struct meeting *meeting, int from, int to, const double *received) {
    int first, count = partners_of(meeting, from, &first);
    double total = received[first != 0];
    if (to < first || to >= first + count || total == 0)
        return 0;
    return world_bytes(meeting->job, round((double)part_of(meeting, from)->sent_bytes *
                                           (double)part_of(meeting, to)->received_bytes / total));
}

/* Returns the mean size for a pair. */
static double size_pairs(struct meeting *meeting) {
    double received[2] = {0}, most_sent = 0, most_received = 0, mean = 0;
    int split;
    partners_of(meeting, 0, &split);

    for (int member = 0; member < meeting->size; member++) {
        const struct trace_operation *part = part_of(meeting, member);
        received[split && member >= split] += (double)part->received_bytes;
        most_sent = fmax(most_sent, (double)part->sent_bytes);
        most_received = fmax(most_received, (double)part->received_bytes);
        mean += block_of(meeting, FAMILY_ALLTOALLV, member) / meeting->size;
    }

    mean = world_bytes(meeting->job, round(mean));
    meeting->element = world_element(
        fmax(mean * meeting->size, world_bytes(meeting->job, fmax(most_sent, most_received))));

    for (int other = 0; other < meeting->size; other++) {
        double unit = meeting->element.bytes;
        meeting->sends[other] =
            (int)fmin(INT_MAX, ceil(pair_bytes(meeting, meeting->rank, other, received) / unit));
        meeting->receives[other] =
            (int)fmin(INT_MAX, ceil(pair_bytes(meeting, other, meeting->rank, received) / unit));
    }

    meeting->count = count_for(meeting, mean);
    return mean;
}

/* Returns the total. */
static double size_members(struct meeting *meeting, enum family family) {
    double total = 0;
    for (int member = 0; member < meeting->size; member++)
        total += world_bytes(meeting->job, block_of(meeting, family, member));

    meeting->element = world_element(total);
    for (int member = 0; member < meeting->size; member++)
        meeting->receives[member] =
            count_for(meeting, world_bytes(meeting->job, block_of(meeting, family, member)));

    meeting->count = meeting->receives[meeting->rank];
    return total;
}

/* Fills in the counts, and returns the size that chooses the algorithm. */
static double size_up(struct meeting *meeting, enum family family) {
    if (family == FAMILY_ALLTOALLV || family == FAMILY_GATHERV || family == FAMILY_SCATTERV ||
        family == FAMILY_ALLGATHERV || family == FAMILY_REDUCE_SCATTER) {
        meeting->sends = world_allocate(3 * (size_t)meeting->size, sizeof(int));
        meeting->receives = meeting->sends + meeting->size;
        meeting->offsets = meeting->receives + meeting->size;
        return family == FAMILY_ALLTOALLV ? size_pairs(meeting) : size_members(meeting, family);
    }

    /* In an intercommunicator, a member beside the root has no data. */
    int sample, partners = partners_of(meeting, meeting->root, &sample);
    sample += partners > 1 && sample == meeting->root;

    double block = block_of(meeting, family, sample);
    block = family == FAMILY_BARRIER ? 0 : world_bytes(meeting->job, block);

    bool piles_up = family >= FAMILY_GATHER && family != FAMILY_SCAN;
    meeting->element = world_element(piles_up ? block * meeting->size : block);
    meeting->count = count_for(meeting, block);
    return family == FAMILY_ALLGATHER ? block * meeting->size : block;
}

typedef void any_function(void);

/* SMPI's settings fix one algorithm for a whole run. To choose by size, we call its C++ functions
 * simgrid::smpi::FAMILY__NAME by their linker names. */
static any_function *find_in_simgrid(enum family family, const char *name) {
    static const char blocks[] = "PKviPNS0_8DatatypeEPviS4_", vector[] = "PKvPviPNS0_8DatatypeE";
    static const char *const parameters[FAMILIES][2] = {
        [FAMILY_BARRIER] = {"", ""},
        [FAMILY_BCAST] = {"PviPNS0_8DatatypeE", "i"},
        [FAMILY_REDUCE] = {vector, "PNS0_2OpEi"},
        [FAMILY_ALLREDUCE] = {vector, "PNS0_2OpE"},
        [FAMILY_GATHER] = {blocks, "i"},
        [FAMILY_SCATTER] = {blocks, "i"},
        [FAMILY_ALLGATHER] = {blocks, ""},
        [FAMILY_ALLGATHERV] = {"PKviPNS0_8DatatypeEPvPKiS7_S4_", ""},
        [FAMILY_ALLTOALL] = {blocks, ""},
        [FAMILY_ALLTOALLV] = {"PKvPKiS4_PNS0_8DatatypeEPvS4_S4_S6_", ""},
        [FAMILY_REDUCE_SCATTER] = {"PKvPvPKiPNS0_8DatatypeE", "PNS0_2OpE"},
    };
    static struct {
        const char *name;
        any_function *function;
    } last[FAMILIES];
    if (last[family].name == name)
        return last[family].function;

    char symbol[256];
    snprintf(symbol, sizeof symbol, "_ZN7simgrid4smpi%zu%s__%sE%s%sPNS0_4CommE",
             strlen(family_names[family]) + 2 + strlen(name), family_names[family], name,
             parameters[family][0], parameters[family][1]);
    last[family].name = name;
    last[family].function = (any_function *)dlsym(RTLD_DEFAULT, symbol);

    if (!last[family].function)
        world_fail("this SimGrid lacks the %s algorithm '%s'", family_names[family], name);
    return last[family].function;
}

static void run_in_simgrid(const struct meeting *meeting, const struct algorithm *algorithm) {
    bool uneven = algorithm->simgrid_uneven && (meeting->size & (meeting->size - 1));
    any_function *run =
        find_in_simgrid(algorithm->family, uneven ? algorithm->simgrid_uneven : algorithm->simgrid);

    typedef MPI_Datatype type;
    void *in = world.buffer, *out = world.buffer + 1;
    type element = meeting->element.type;
    MPI_Comm team = meeting->communicator;
    int count = meeting->count, root = meeting->root, *offsets = meeting->offsets;
    if (algorithm->even_blocks)
        count += (meeting->size - count % meeting->size) % meeting->size;

    switch (algorithm->family) {
    case FAMILY_BARRIER:
        ((int (*)(MPI_Comm))run)(team);
        break;

    case FAMILY_BCAST:
        ((int (*)(void *, int, type, int, MPI_Comm))run)(out, count, element, root, team);
        break;
    case FAMILY_REDUCE:
        ((__typeof__(MPI_Reduce) *)run)(in, out, count, element, MPI_BOR, root, team);
        break;
    case FAMILY_ALLREDUCE:
        ((__typeof__(MPI_Allreduce) *)run)(in, out, count, element, MPI_BOR, team);
        break;
    case FAMILY_GATHER:
    case FAMILY_SCATTER:
        ((__typeof__(MPI_Gather) *)run)(in, count, element, out, count, element, root, team);
        break;
    case FAMILY_ALLGATHERV:
        ((__typeof__(MPI_Allgatherv) *)run)(in, count, element, out, meeting->receives, offsets,
                                            element, team);
        break;
    case FAMILY_ALLTOALLV:
        ((__typeof__(MPI_Alltoallv) *)run)(in, meeting->sends, offsets, element, out,
                                           meeting->receives, offsets, element, team);
        break;
    case FAMILY_REDUCE_SCATTER:
        ((__typeof__(MPI_Reduce_scatter) *)run)(in, out, meeting->receives, element, MPI_BOR, team);
        break;
    default:
        ((__typeof__(MPI_Allgather) *)run)(in, count, element, out, count, element, team);
    }
}

/* Messages that are under way together. */
struct batch {
    const struct meeting *meeting;
    MPI_Request requests[2 * THROTTLE_PARTNERS];
    int count;
};

enum direction { FROM, TO };

/* Does nothing for no data, or for a peer past either end. */
static void post(struct batch *batch, enum direction direction, int peer, int count) {
    const struct meeting *meeting = batch->meeting;
    if (peer < 0 || peer >= meeting->size || !count)
        return;

    MPI_Request *request = &batch->requests[batch->count++];
    if (direction == TO)
        MPI_Isend(world.buffer, count, meeting->element.type, peer, 0, meeting->communicator,
                  request);
    else
        MPI_Irecv(world.buffer, count, meeting->element.type, peer, 0, meeting->communicator,
                  request);
}

static void finish(struct batch *batch) {
    for (int i = 0; i < batch->count; i++)
        MPI_Wait(&batch->requests[i], MPI_STATUS_IGNORE);
    batch->count = 0;
}

static int around(const struct meeting *meeting, int rank) {
    return (rank + meeting->size) % meeting->size;
}

/* Counting from the root, the children of i are 2i+1 and 2i+2. */
static void run_binary_tree(struct batch *batch, bool down) {
    const struct meeting *meeting = batch->meeting;
    int place = around(meeting, meeting->rank - meeting->root);
    int parent = place ? around(meeting, (place - 1) / 2 + meeting->root) : -1;

    post(batch, FROM, down ? parent : -1, meeting->count);
    finish(batch);

    for (int child = 2 * place + 1; child <= 2 * place + 2 && child < meeting->size; child++)
        post(batch, down ? TO : FROM, around(meeting, child + meeting->root), meeting->count);

    finish(batch);
    post(batch, TO, down ? -1 : parent, meeting->count);
    finish(batch);
}

/* A rank gets its subtree's blocks, and passes on half of them at a time. */
static void run_halving_scatter(struct batch *batch) {
    const struct meeting *meeting = batch->meeting;
    int place = around(meeting, meeting->rank - meeting->root), bit = 1;
    while (2 * bit < meeting->size)
        bit *= 2;

    for (; bit; bit /= 2) {
        int child = place | bit, blocks = meeting->size - child < bit ? meeting->size - child : bit;
        if (place % bit == 0 && blocks > 0)
            post(batch, place == child ? FROM : TO, around(meeting, (place ^ bit) + meeting->root),
                 blocks * meeting->count);
        finish(batch);
    }
}

/* In each round go the blocks whose distance has that round's bit set. */
static void run_bruck(struct batch *batch) {
    const struct meeting *meeting = batch->meeting;
    for (int bit = 1; bit < meeting->size; bit *= 2) {
        int rest = meeting->size % (2 * bit);
        int blocks = meeting->size / (2 * bit) * bit + (rest > bit ? rest - bit : 0);
        post(batch, FROM, around(meeting, meeting->rank - bit), blocks * meeting->count);
        post(batch, TO, around(meeting, meeting->rank + bit), blocks * meeting->count);
        finish(batch);
    }
}

static void run_throttled(struct batch *batch) {
    const struct meeting *meeting = batch->meeting;
    for (int step = 1; step < meeting->size; step++) {
        int from = around(meeting, meeting->rank - step),
            to = around(meeting, meeting->rank + step);
        post(batch, FROM, from, meeting->receives ? meeting->receives[from] : meeting->count);
        post(batch, TO, to, meeting->sends ? meeting->sends[to] : meeting->count);
        if (step % THROTTLE_PARTNERS == 0)
            finish(batch);
    }

    finish(batch);
}

static void run_prefix(struct batch *batch) {
    const struct meeting *meeting = batch->meeting;
    for (int distance = 1; distance < meeting->size; distance *= 2) {
        post(batch, FROM, meeting->rank - distance, meeting->count);
        post(batch, TO, meeting->rank + distance, meeting->count);
        finish(batch);
    }
}

static void run_linear(const struct meeting *meeting, enum family family) {
    MPI_Datatype type = meeting->element.type;
    void *in = world.buffer, *out = world.buffer + 1;
    if (family == FAMILY_GATHERV)
        MPI_Gatherv(in, meeting->count, type, out, meeting->receives, meeting->offsets, type,
                    meeting->root, meeting->communicator);
    else
        MPI_Scatterv(in, meeting->receives, meeting->offsets, type, out, meeting->count, type,
                     meeting->root, meeting->communicator);
}

static void run_family(const struct meeting *meeting, enum family family, double bytes) {
    const struct algorithm *algorithm = algorithms_pick(&world.workload->algorithms, family, bytes);
    struct batch batch = {.meeting = meeting};
    switch (algorithm->pattern) {
    case PATTERN_SIMGRID:
        run_in_simgrid(meeting, algorithm);
        break;

    case PATTERN_LINEAR:
        run_linear(meeting, family);
        break;
    case PATTERN_BINARY_TREE:
        run_binary_tree(&batch, family == FAMILY_BCAST);
        break;
    case PATTERN_HALVING_SCATTER:
        run_halving_scatter(&batch);
        break;
    case PATTERN_REDUCE_BCAST:
        run_family(meeting, FAMILY_REDUCE, bytes);
        run_family(meeting, FAMILY_BCAST, bytes);
        break;
    case PATTERN_BRUCK:
        run_bruck(&batch);
        break;
    case PATTERN_THROTTLED:
        run_throttled(&batch);
        break;
    case PATTERN_PREFIX:
        run_prefix(&batch);
        break;
    }
}

/* SimGrid's algorithms know no `linger`. It matters where ranks send and receive at once, so it is
 * added afterwards for the fewest such rounds that can do, less what the flight hides. */
static void linger(const struct meeting *meeting, enum family family) {
    const struct network *network = &world.scenario->network;
    double bytes = (double)meeting->count * meeting->element.bytes;
    struct network_range range = network_range_at(network, bytes);
    double each = (range.linger - network->latency - network->nic_delay - range.delay) *
                      network->latency_factor -
                  bytes / (network->bandwidth * range.efficiency * network->bandwidth_factor);
    bool exchanges = family == FAMILY_BARRIER || meeting->collective->shape == SHAPE_ALL_TO_ALL;
    if (exchanges && range.linger > 0 && each > 0)
        sg_actor_sleep_for(each * ceil(log2(meeting->size)));
}

void collective_run(const struct job *job, uint32_t collective, MPI_Comm communicator) {
    struct meeting meeting = {job, &job->trace.collectives.items[collective],
                              .communicator = communicator};
    MPI_Comm_rank(communicator, &meeting.rank);
    MPI_Comm_size(communicator, &meeting.size);

    const uint32_t *parts = &job->trace.parts.items[meeting.collective->parts.first];
    for (int member = 0; meeting.collective->root != TRACE_NONE && member < meeting.size; member++)
        if (parts[member] == meeting.collective->root)
            meeting.root = member;

    enum family family = family_of(&meeting);
    double bytes = size_up(&meeting, family);
    run_family(&meeting, family, bytes);
    linger(&meeting, family);
    free(meeting.sends);
}
