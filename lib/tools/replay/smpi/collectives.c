#include "tools/replay/smpi/collectives.h"

#include <dlfcn.h>
#include <math.h>
#include <otf2/OTF2_Events.h>
#include <simgrid/actor.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THROTTLE_PARTNERS = 32 };

/* One member's call of a collective. */
struct call {
    const struct job *job;
    const struct trace_collective *collective;
    MPI_Comm communicator;
    int rank, size, root;
    struct element element;
    int count;             /* Of a block, where all are alike. */
    int *sends, *receives; /* Else, for each member. */
    int *offsets;          /* All 0. */
};

static const struct trace_operation *part_of(const struct call *call, int member) {
    const struct trace *trace = &call->job->trace;
    return &trace->operations.items[trace->parts.items[call->collective->parts.first + member]];
}

static enum family family_of(const struct call *call) {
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
        if (families[i].which == call->collective->which)
            return families[i].family;
    return FAMILY_BARRIER; /* Making a communicator too. */
}

/* How many of the members a member exchanges blocks with, from `first` on. */
static int partners_of(const struct call *call, int member, int *first) {
    const struct trace *trace = &call->job->trace;
    int split = (int)trace->communicators.items[part_of(call, 0)->communicator].first_group;
    *first = member < split ? split : 0;
    return split && member >= split ? split : call->size - split;
}

/* One of the equal blocks in `total`. Score-P leaves out a rank's own when it is in place. */
static double one_block(const struct call *call, int member, uint64_t total) {
    int first;
    uint64_t blocks = (uint64_t)partners_of(call, member, &first);
    blocks -= blocks > 1 && total % blocks && total % (blocks - 1) == 0;
    return (double)total / (double)blocks;
}

/* What a member contributes or gets, as traced. A root's totals are of no use. */
static double block_of(const struct call *call, enum family family, int member) {
    const struct trace_operation *part = part_of(call, member);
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
        return one_block(call, member, part->sent_bytes);
    case FAMILY_SCAN: /* Score-P counts a block for every rank that gives or gets one. */
        return fmax((double)part_of(call, call->size - 1)->sent_bytes,
                    (double)part_of(call, 0)->received_bytes);
    default:
        return (double)part->sent_bytes;
    }
}

/* Some algorithms do nothing for no data, but the ranks did meet. */
static int count_for(const struct call *call, double bytes) {
    return (int)fmax(1, ceil(bytes / call->element.bytes));
}

/* A trace has each member's totals only: what one sends is shared out as the others receive. */
static double pair_bytes(const struct call *call, int from, int to, const double *received) {
    int first, count = partners_of(call, from, &first);
    double total = received[first != 0];
    if (to < first || to >= first + count || total == 0)
        return 0;
    return world_bytes(call->job, round((double)part_of(call, from)->sent_bytes *
                                        (double)part_of(call, to)->received_bytes / total));
}

/* Returns the mean size for a pair. */
static double size_pairs(struct call *call) {
    double received[2] = {0}, most_sent = 0, most_received = 0, mean = 0;
    int split;
    partners_of(call, 0, &split);

    for (int member = 0; member < call->size; member++) {
        const struct trace_operation *part = part_of(call, member);
        received[split && member >= split] += (double)part->received_bytes;
        most_sent = fmax(most_sent, (double)part->sent_bytes);
        most_received = fmax(most_received, (double)part->received_bytes);
        mean += block_of(call, FAMILY_ALLTOALLV, member) / call->size;
    }

    mean = world_bytes(call->job, round(mean));
    call->element = world_element(
        fmax(mean * call->size, world_bytes(call->job, fmax(most_sent, most_received))));

    for (int other = 0; other < call->size; other++) {
        double unit = call->element.bytes;
        call->sends[other] =
            (int)fmin(INT_MAX, ceil(pair_bytes(call, call->rank, other, received) / unit));
        call->receives[other] =
            (int)fmin(INT_MAX, ceil(pair_bytes(call, other, call->rank, received) / unit));
    }

    call->count = count_for(call, mean);
    return mean;
}

/* Returns the total. */
static double size_members(struct call *call, enum family family) {
    double total = 0;
    for (int member = 0; member < call->size; member++)
        total += world_bytes(call->job, block_of(call, family, member));

    call->element = world_element(total);
    for (int member = 0; member < call->size; member++)
        call->receives[member] =
            count_for(call, world_bytes(call->job, block_of(call, family, member)));

    call->count = call->receives[call->rank];
    return total;
}

/* Fills in the counts, and returns the size that chooses the algorithm. */
static double find_sizes(struct call *call, enum family family) {
    if (family == FAMILY_ALLTOALLV || family == FAMILY_GATHERV || family == FAMILY_SCATTERV ||
        family == FAMILY_ALLGATHERV || family == FAMILY_REDUCE_SCATTER) {
        call->sends = world_allocate(3 * (size_t)call->size, sizeof(int));
        call->receives = call->sends + call->size;
        call->offsets = call->receives + call->size;
        return family == FAMILY_ALLTOALLV ? size_pairs(call) : size_members(call, family);
    }

    /* In an intercommunicator, a member beside the root has no data. */
    int sample, partners = partners_of(call, call->root, &sample);
    sample += partners > 1 && sample == call->root;

    double block = block_of(call, family, sample);
    block = family == FAMILY_BARRIER ? 0 : world_bytes(call->job, block);

    bool blocks_add_up = family >= FAMILY_GATHER && family != FAMILY_SCAN;
    call->element = world_element(blocks_add_up ? block * call->size : block);
    call->count = count_for(call, block);
    return family == FAMILY_ALLGATHER ? block * call->size : block;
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

static void run_in_simgrid(const struct call *call, const struct algorithm *algorithm) {
    bool uneven = algorithm->simgrid_uneven && (call->size & (call->size - 1));
    any_function *run =
        find_in_simgrid(algorithm->family, uneven ? algorithm->simgrid_uneven : algorithm->simgrid);

    typedef MPI_Datatype type;
    void *in = world.buffer, *out = world.buffer + 1;
    type element = call->element.type;
    MPI_Comm member_set = call->communicator;
    int count = call->count, root = call->root, *offsets = call->offsets;
    if (algorithm->even_blocks)
        count += (call->size - count % call->size) % call->size;

    switch (algorithm->family) {
    case FAMILY_BARRIER:
        ((int (*)(MPI_Comm))run)(member_set);
        break;
    case FAMILY_BCAST:
        ((int (*)(void *, int, type, int, MPI_Comm))run)(out, count, element, root, member_set);
        break;
    case FAMILY_REDUCE:
        ((__typeof__(MPI_Reduce) *)run)(in, out, count, element, MPI_BOR, root, member_set);
        break;
    case FAMILY_ALLREDUCE:
        ((__typeof__(MPI_Allreduce) *)run)(in, out, count, element, MPI_BOR, member_set);
        break;
    case FAMILY_GATHER:
    case FAMILY_SCATTER:
        ((__typeof__(MPI_Gather) *)run)(in, count, element, out, count, element, root, member_set);
        break;
    case FAMILY_ALLGATHERV:
        ((__typeof__(MPI_Allgatherv) *)run)(in, count, element, out, call->receives, offsets,
                                            element, member_set);
        break;
    case FAMILY_ALLTOALLV:
        ((__typeof__(MPI_Alltoallv) *)run)(in, call->sends, offsets, element, out, call->receives,
                                           offsets, element, member_set);
        break;
    case FAMILY_REDUCE_SCATTER:
        ((__typeof__(MPI_Reduce_scatter) *)run)(in, out, call->receives, element, MPI_BOR,
                                                member_set);
        break;
    default:
        ((__typeof__(MPI_Allgather) *)run)(in, count, element, out, count, element, member_set);
    }
}

/* Messages that are under way together. */
struct batch {
    const struct call *call;
    MPI_Request requests[2 * THROTTLE_PARTNERS];
    int count;
};

enum direction { FROM, TO };

/* Does nothing for no data, or for a peer past either end. */
static void post(struct batch *batch, enum direction direction, int peer, int count) {
    const struct call *call = batch->call;
    if (peer < 0 || peer >= call->size || !count)
        return;

    MPI_Request *request = &batch->requests[batch->count++];
    if (direction == TO)
        MPI_Isend(world.buffer, count, call->element.type, peer, 0, call->communicator, request);
    else
        MPI_Irecv(world.buffer, count, call->element.type, peer, 0, call->communicator, request);
}

static void finish(struct batch *batch) {
    for (int i = 0; i < batch->count; i++)
        MPI_Wait(&batch->requests[i], MPI_STATUS_IGNORE);
    batch->count = 0;
}

static int wrap_rank(const struct call *call, int rank) { return (rank + call->size) % call->size; }

/* Counting from the root, the children of i are 2i+1 and 2i+2. */
static void run_binary_tree(struct batch *batch, bool down) {
    const struct call *call = batch->call;
    int place = wrap_rank(call, call->rank - call->root);
    int parent = place ? wrap_rank(call, (place - 1) / 2 + call->root) : -1;

    post(batch, FROM, down ? parent : -1, call->count);
    finish(batch);

    for (int child = 2 * place + 1; child <= 2 * place + 2 && child < call->size; child++)
        post(batch, down ? TO : FROM, wrap_rank(call, child + call->root), call->count);

    finish(batch);
    post(batch, TO, down ? -1 : parent, call->count);
    finish(batch);
}

/* A rank gets its subtree's blocks, and passes on half of them at a time. */
static void run_halving_scatter(struct batch *batch) {
    const struct call *call = batch->call;
    int place = wrap_rank(call, call->rank - call->root), bit = 1;
    while (2 * bit < call->size)
        bit *= 2;

    for (; bit; bit /= 2) {
        int child = place | bit, blocks = call->size - child < bit ? call->size - child : bit;
        if (place % bit == 0 && blocks > 0)
            post(batch, place == child ? FROM : TO, wrap_rank(call, (place ^ bit) + call->root),
                 blocks * call->count);
        finish(batch);
    }
}

/* In each round go the blocks whose distance has that round's bit set. */
static void run_bruck(struct batch *batch) {
    const struct call *call = batch->call;
    for (int bit = 1; bit < call->size; bit *= 2) {
        int rest = call->size % (2 * bit);
        int blocks = call->size / (2 * bit) * bit + (rest > bit ? rest - bit : 0);
        post(batch, FROM, wrap_rank(call, call->rank - bit), blocks * call->count);
        post(batch, TO, wrap_rank(call, call->rank + bit), blocks * call->count);
        finish(batch);
    }
}

static void run_throttled(struct batch *batch) {
    const struct call *call = batch->call;
    for (int step = 1; step < call->size; step++) {
        int from = wrap_rank(call, call->rank - step), to = wrap_rank(call, call->rank + step);
        post(batch, FROM, from, call->receives ? call->receives[from] : call->count);
        post(batch, TO, to, call->sends ? call->sends[to] : call->count);
        if (step % THROTTLE_PARTNERS == 0)
            finish(batch);
    }

    finish(batch);
}

static void run_prefix(struct batch *batch) {
    const struct call *call = batch->call;
    for (int distance = 1; distance < call->size; distance *= 2) {
        post(batch, FROM, call->rank - distance, call->count);
        post(batch, TO, call->rank + distance, call->count);
        finish(batch);
    }
}

static void run_linear(const struct call *call, enum family family) {
    MPI_Datatype type = call->element.type;
    void *in = world.buffer, *out = world.buffer + 1;
    if (family == FAMILY_GATHERV)
        MPI_Gatherv(in, call->count, type, out, call->receives, call->offsets, type, call->root,
                    call->communicator);
    else
        MPI_Scatterv(in, call->receives, call->offsets, type, out, call->count, type, call->root,
                     call->communicator);
}

static void run_family(const struct call *call, enum family family, double bytes) {
    const struct algorithm *algorithm = algorithms_pick(&world.workload->algorithms, family, bytes);
    struct batch batch = {.call = call};
    switch (algorithm->pattern) {
    case PATTERN_SIMGRID:
        run_in_simgrid(call, algorithm);
        break;
    case PATTERN_LINEAR:
        run_linear(call, family);
        break;
    case PATTERN_BINARY_TREE:
        run_binary_tree(&batch, family == FAMILY_BCAST);
        break;
    case PATTERN_HALVING_SCATTER:
        run_halving_scatter(&batch);
        break;
    case PATTERN_REDUCE_BCAST:
        run_family(call, FAMILY_REDUCE, bytes);
        run_family(call, FAMILY_BCAST, bytes);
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
static void linger(const struct call *call, enum family family) {
    const struct network *network = &world.scenario->network;
    double bytes = (double)call->count * call->element.bytes;
    struct network_range range = network_range_at(network, bytes);
    double each = (range.linger - network->latency - network->nic_delay - range.delay) *
                      network->latency_factor -
                  bytes / (network->bandwidth * range.efficiency * network->bandwidth_factor);
    bool exchanges = family == FAMILY_BARRIER || call->collective->shape == SHAPE_ALL_TO_ALL;
    if (exchanges && range.linger > 0 && each > 0)
        sg_actor_sleep_for(each * ceil(log2(call->size)));
}

void collective_run(const struct job *job, uint32_t collective, MPI_Comm communicator) {
    struct call call = {job, &job->trace.collectives.items[collective],
                        .communicator = communicator};
    MPI_Comm_rank(communicator, &call.rank);
    MPI_Comm_size(communicator, &call.size);

    const uint32_t *parts = &job->trace.parts.items[call.collective->parts.first];
    for (int member = 0; call.collective->root != TRACE_NONE && member < call.size; member++)
        if (parts[member] == call.collective->root)
            call.root = member;

    enum family family = family_of(&call);
    double bytes = find_sizes(&call, family);
    run_family(&call, family, bytes);
    linger(&call, family);
    free(call.sends);
}
