/* SMPI's nonblocking collectives send everything to everyone, whatever algorithm is chosen. So a
 * background member set has helpers, which run the blocking algorithm for its members. */
#include "tools/replay/smpi/ranks.h"

#include "tools/analyze/ideal.h"
#include "tools/replay/platform.h"
#include "tools/replay/smpi/direct.h"
#include "tools/replay/smpi/helpers.h"
#include "tools/replay/smpi/lanes.h"

#include <math.h>
#include <otf2/OTF2_Events.h>
#include <simgrid/actor.h>
#include <simgrid/barrier.h>
#include <simgrid/engine.h>
#include <simgrid/semaphore.h>
#include <string.h>
#include <unistd.h>
#include <xbt/config.h>

enum { ACTOR_LIMIT = 1 << 17, DEADLOCKED_RANKS_SHOWN = 4 };

union request {
    struct {
        MPI_Request message;
        struct direct *direct; /* In place of `message`. */
    };
    uint64_t ticket; /* For helper_await. */
};

struct membership {
    uint32_t member_set;
    MPI_Comm communicator; /* Of a blocking member set. */
    struct helper *helper; /* Of a background member set. */
};

enum send_mode { SEND_STANDARD, SEND_SYNCHRONOUS, SEND_UNAWAITED, SEND_PERSISTENT };

struct job_state {
    const struct job *job;
    struct job_outcome *outcome;
    const char *instance;
    union request *requests;        /* For each operation. */
    struct direct_series *messages; /* For each operation; only those of sends are used. */
    uint32_t first_rank;            /* Among all jobs' ranks. */
    MPI_Group *groups;              /* For each blocking member set. */
    enum send_mode *modes;          /* For each path. */
    struct lanes *lanes;
};

struct rank {
    struct job_state *state;
    uint32_t rank;
    ARRAY(struct membership) member_sets;
    struct map places; /* From a member set to its place in `member_sets`. */
    const struct instruction *current;
    double pending_seconds; /* Computation that the simulated clock has yet to pass. */
    bool finished;
};

static struct {
    struct rank *ranks;
    uint32_t rank_count, running;
    sg_bar_t barrier;
    double start;
} all;

static const struct trace_operation *operation_at(const struct rank *rank, uint32_t index) {
    return &rank->state->job->trace.operations.items[index];
}

static const struct membership *membership_of(const struct rank *rank,
                                              const struct trace_operation *collective) {
    uint32_t member_set = rank->state->job->member_set_of[collective->match];
    return &rank->member_sets.items[map_find(&rank->places, member_set)];
}

static enum send_mode mode_of(const struct rank *rank, uint32_t call) {
    return rank->state->modes[rank->state->job->trace.calls.items[call].path];
}

static bool waits_for_receiver(const struct rank *rank, uint32_t send, double bytes) {
    const struct trace *trace = &rank->state->job->trace;
    const struct network *network = &world.scenario->network;
    const struct trace_operation *operation = operation_at(rank, send);
    if (network->kind == NETWORK_IDEAL)
        return ideal_send_waits(trace, operation, (uint64_t)network->eager_limit);
    return bytes > network->eager_limit || mode_of(rank, operation->posted) == SEND_SYNCHRONOUS;
}

/* A trace lacks a persistent send's mode. A large one that ended before its receive was posted
 * must have been buffered. */
static bool is_awaited(const struct rank *rank, const struct trace_operation *operation) {
    enum send_mode mode = mode_of(rank, operation->posted);
    if (mode == SEND_PERSISTENT && operation->sent_bytes > IDEAL_EAGER_LIMIT &&
        !ideal_send_waits(&rank->state->job->trace, operation, IDEAL_EAGER_LIMIT))
        return false;
    return mode != SEND_UNAWAITED && mode_of(rank, operation->completed) != SEND_UNAWAITED;
}

/* The message that a send or a receive of this rank is one end of. */
static struct direct_address address_of(const struct rank *rank, uint32_t index) {
    const struct trace_operation *operation = operation_at(rank, index);
    bool sends = operation->kind == TRACE_SEND;
    uint32_t send_index = sends ? index : operation->match;
    const struct trace_operation *send = operation_at(rank, send_index);
    double bytes = world_bytes(rank->state->job, (double)send->sent_bytes);

    uint32_t own = rank->state->first_rank + rank->rank;
    uint32_t peer = rank->state->first_rank + operation->peer;
    struct direct_address address = {
        .message = &rank->state->messages[send_index],
        .bytes = bytes,
        .is_rendezvous = waits_for_receiver(rank, send_index, bytes),
        .sender_waits = is_awaited(rank, send),
    };

    address.sender = sends ? own : peer;
    address.receiver = sends ? peer : own;
    return address;
}

static void post_to_smpi(const struct instruction *instruction, int peer,
                         const struct direct_address *address, MPI_Request *request) {
    struct element element = world_element(address->bytes);
    int count = (int)ceil(address->bytes / element.bytes);

    /* SMPI queues eager, synchronous and large messages apart. Under one tag it mismatches them. */
    bool is_large = address->bytes > world.scenario->network.eager_limit;
    uint32_t queue = address->is_rendezvous ? 1 + is_large : 0;
    int tag = (int)((3 * instruction->tag + queue) & INT_MAX);

    if (instruction->kind == DO_RECEIVE)
        MPI_Irecv(world.buffer, count, element.type, peer, tag, MPI_COMM_WORLD, request);
    else if (address->is_rendezvous)
        MPI_Issend(world.buffer, count, element.type, peer, tag, MPI_COMM_WORLD, request);
    else
        MPI_Isend(world.buffer, count, element.type, peer, tag, MPI_COMM_WORLD, request);
}

static void post_message(struct rank *rank, const struct instruction *instruction) {
    struct direct_address address = address_of(rank, instruction->operation);
    union request *request = &rank->state->requests[instruction->operation];
    bool sends = instruction->kind == DO_SEND;

    request->direct = direct_post(&address, sends);
    if (!request->direct)
        post_to_smpi(instruction, (int)operation_at(rank, instruction->operation)->peer, &address,
                     &request->message);

    const struct network *network = &world.scenario->network;
    double linger = network_range_at(network, address.bytes).linger * network->latency_factor;
    if (sends && linger > 0)
        sg_actor_sleep_for(linger);
}

static void await_message(struct rank *rank, uint32_t operation) {
    union request *request = &rank->state->requests[operation];
    struct direct_address address = address_of(rank, operation);
    bool sends = operation_at(rank, operation)->kind == TRACE_SEND;

    if (request->direct) {
        direct_await(request->direct, &address, sends);
    } else if (request->message != MPI_REQUEST_NULL) {
        MPI_Wait(&request->message, MPI_STATUS_IGNORE);
        direct_note_smpi_done(&address, sends);
    }

    *request = (union request){.message = MPI_REQUEST_NULL};
}

static void communicate(struct rank *rank, const struct instruction *instruction) {
    uint32_t index = instruction->operation;
    const struct trace_operation *operation = operation_at(rank, index);
    union request *request = &rank->state->requests[index];

    if (instruction->kind == DO_COLLECTIVE)
        lanes_run(rank->state->lanes, index, membership_of(rank, operation)->communicator);
    else if (instruction->kind == DO_START)
        request->ticket = helper_queue(membership_of(rank, operation)->helper, index);
    else if (instruction->kind != DO_WAIT)
        post_message(rank, instruction);
    else if (operation->kind == TRACE_COLLECTIVE)
        helper_await(membership_of(rank, operation)->helper, request->ticket);
    else if (is_awaited(rank, operation))
        await_message(rank, index);
}

static void pass_pending_time(struct rank *rank) {
    if (rank->pending_seconds > 0)
        sg_actor_sleep_for(rank->pending_seconds);
    rank->pending_seconds = 0;
}

/* Returns the seconds that it takes. */
static double execute(struct rank *rank, const struct instruction *instruction) {
    if (instruction->kind > DO_KEEP) {
        pass_pending_time(rank);
        double begin = simgrid_get_clock();
        rank->current = instruction;
        communicate(rank, instruction);
        return simgrid_get_clock() - begin;
    }

    double seconds = (double)instruction->ns / 1e9;
    if (instruction->kind == DO_COMPUTE)
        seconds /= rank->state->job->whatif.speedups[instruction->path] * world.scenario->speedup;
    else if (instruction->kind == DO_KEEP && world.scenario->network.kind == NETWORK_IDEAL)
        seconds = 0;

    rank->pending_seconds += seconds;
    return seconds;
}

static void follow_plan(struct rank *rank) {
    const struct job *job = rank->state->job;
    struct trace_span program = job->programs[rank->rank];
    uint32_t loop = 0, pass = 0;

    TRACE_EACH (index, program) {
        const struct instruction *instruction = &job->instructions.items[index];
        SHARED_STORE(world.outcome->instructions, world.outcome->instructions + 1);
        if (instruction->kind == DO_ENTER_LOOP) {
            loop = index;
        } else if (instruction->kind == DO_LEAVE_LOOP) {
            pass = (pass + 1) % job->whatif.passes;
            index = pass ? loop : index;
        } else if (instruction->passes == PASS_EVERY ||
                   pass == (instruction->passes == PASS_LAST ? job->whatif.passes - 1 : 0)) {
            double seconds = execute(rank, instruction);
            if (instruction->path != PROFILE_NONE)
                rank->state->outcome->path_seconds[instruction->path] += seconds;
        }
    }

    pass_pending_time(rank);
}

/* SMPI lets the members alone create a communicator. */
static void join_member_sets(struct rank *rank) {
    const struct job *job = rank->state->job;
    MPI_Group everyone;
    MPI_Comm_group(MPI_COMM_WORLD, &everyone);

    for (uint32_t i = 0; i < rank->member_sets.count; i++) {
        struct membership *own = &rank->member_sets.items[i];
        if (own->helper)
            continue;

        struct trace_span members = job->member_sets.items[own->member_set].members;
        MPI_Group *group = &rank->state->groups[own->member_set];
        if (!*group)
            MPI_Group_incl(everyone, (int)members.count,
                           (const int *)&job->trace.members.items[members.first], group);
        MPI_Comm_create(MPI_COMM_WORLD, *group, &own->communicator);
    }
}

static void run_rank(int argc, char **argv) {
    struct rank *rank = &all.ranks[world_actor_number(argc, argv)];
    world_open_mailbox();
    MPI_Init(NULL, NULL);
    join_member_sets(rank);
    sg_barrier_wait(all.barrier);

    /* From here on SMPI moves no data, which making a communicator needs. */
    smpi_replay_init(rank->state->instance, (int)rank->rank, 0);
    all.start = simgrid_get_clock();
    follow_plan(rank);
    rank->finished = true;
    world.outcome->seconds = rank->state->outcome->seconds = simgrid_get_clock() - all.start;

    if (--all.running == 0) {
        world.outcome->done = true;
        _exit(0);
    }

    /* SMPI looks up the sender of a message when it is received, so no actor may end. */
    sg_sem_acquire(sg_sem_init(0));
}

static void run_in_background(void *lanes, uint32_t operation, MPI_Comm communicator) {
    lanes_run(lanes, operation, communicator);
}

static void add_member_set(const struct job_state *state, uint32_t member_set) {
    const struct job *job = state->job;
    struct trace_span members = job->member_sets.items[member_set].members;
    struct helper **helpers = NULL;
    if (job->member_sets.items[member_set].background)
        helpers =
            helpers_start(job, state->first_rank, member_set, run_in_background, state->lanes);

    for (uint32_t member = 0; member < members.count; member++) {
        uint32_t index = state->first_rank + job->trace.members.items[members.first + member];
        struct rank *rank = &all.ranks[index];
        if (!map_add(&rank->places, member_set, rank->member_sets.count) ||
            !ARRAY_ADD(rank->member_sets))
            world_fail("out of memory");

        rank->member_sets.items[rank->member_sets.count - 1] = (struct membership){
            .member_set = member_set, .helper = helpers ? helpers[member] : NULL};
    }
}

/* MPI_Init reads an actor's properties, which C can set only through a deployment file. */
static void deploy_ranks(void) {
    struct text xml = {0};
    text_add(&xml, PLATFORM_XML_BEGIN);

    for (uint32_t i = 0; i < all.rank_count; i++) {
        text_add(&xml, "<actor function='rank' host='");
        for (const char *at = sg_host_get_name(world.hosts[i]); *at; at++)
            text_printf(&xml, strchr("&<'", *at) ? "&#%d;" : "%c", *at);
        text_printf(&xml,
                    "'><argument value='%u'/><prop id='instance_id' value='%s'/>"
                    "<prop id='rank' value='%u'/></actor>\n",
                    i, all.ranks[i].state->instance, all.ranks[i].rank);
    }

    text_add(&xml, "</platform>\n");
    simgrid_register_function("rank", run_rank);
    world_load(simgrid_load_deployment, &xml);
    text_free(&xml);
}

/* Whether no message of the job waits for its receive. If in doubt, the answer is no. */
static bool is_all_eager(const struct job_state *state) {
    const struct job *job = state->job;
    const struct trace *trace = &job->trace;
    for (uint32_t i = 0; i < trace->operations.count; i++) {
        const struct trace_operation *own = &trace->operations.items[i];
        double bytes = fmax((double)own->sent_bytes, (double)own->received_bytes), rounding = 0;
        if (own->kind == TRACE_COLLECTIVE && own->match != TRACE_NONE) {
            rounding = 2.0 * trace->collectives.items[own->match].parts.count;
            if (own->which == OTF2_COLLECTIVE_OP_ALLREDUCE)
                bytes /= fmax(1, rounding / 2 - 1);
        }

        if (fmax(bytes, world_bytes(job, bytes)) + rounding > world.scenario->network.eager_limit ||
            state->modes[trace->calls.items[own->posted].path] == SEND_SYNCHRONOUS)
            return false;
    }

    return !job->whatif.resizes.count && !job->across_groups;
}

static enum send_mode mode_named(const char *function) {
    if (strcasestr(function, "ssend"))
        return SEND_SYNCHRONOUS;
    if (strcasestr(function, "bsend") || strcasestr(function, "request_free"))
        return SEND_UNAWAITED;
    return strcasestr(function, "MPI_Start") ? SEND_PERSISTENT : SEND_STANDARD;
}

static void add_job(const struct job *job, struct job_outcome *outcome) {
    const struct trace *trace = &job->trace;
    struct job_state *state = world_allocate(1, sizeof *state);
    *state = (struct job_state){
        .job = job,
        .outcome = outcome,
        .instance = world_add_instance(trace->ranks.count),
        .requests = world_allocate(trace->operations.count, sizeof *state->requests),
        .messages = world_allocate(trace->operations.count, sizeof *state->messages),
        .first_rank = all.rank_count,
        .groups = world_allocate(job->member_sets.count, sizeof *state->groups),
        .modes = world_allocate(trace->paths->nodes.count, sizeof *state->modes),
        .lanes = lanes_create(job, all.rank_count),
    };

    for (uint32_t path = 0; path < trace->paths->nodes.count; path++) {
        if (trace->paths->nodes.items[path].depth)
            state->modes[path] = mode_named(trace_path_name(trace, path));
    }

    world.all_eager = world.all_eager && is_all_eager(state);
    for (uint32_t rank = 0; rank < trace->ranks.count; rank++)
        all.ranks[all.rank_count++] = (struct rank){.state = state, .rank = rank};

    for (uint32_t member_set = 0; member_set < job->member_sets.count; member_set++)
        add_member_set(state, member_set);
}

void ranks_start(void) {
    const struct workload *workload = world.workload;
    uint64_t helpers = 0;
    for (const struct job *job = workload->jobs.items;
         job < workload->jobs.items + workload->jobs.count; job++)
        for (uint32_t member_set = 0; member_set < job->member_sets.count; member_set++)
            helpers += job->member_sets.items[member_set].background
                           ? job->member_sets.items[member_set].members.count
                           : 0;

    all.running = mapping_ranks(&workload->mapping);
    if (all.running + helpers > ACTOR_LIMIT)
        world_fail("the ranks, and the members of communicators with nonblocking collectives, come "
                   "to %.0f; the limit is %d",
                   (double)(all.running + helpers), ACTOR_LIMIT);

    all.ranks = world_allocate(all.running, sizeof *all.ranks);
    world.all_eager = true;
    direct_start(all.running);
    all.barrier = sg_barrier_init(all.running);

    for (uint32_t job = 0; job < workload->jobs.count; job++)
        add_job(&workload->jobs.items[job], &world.outcome->jobs[job]);

    if (world.all_eager)
        sg_cfg_set_int("smpi/async-small-thresh", 0);
    deploy_ranks();
}

/* Returns whether it waits to send. */
static bool describe_wait(struct text *text, const struct rank *rank) {
    const struct job *job = rank->state->job;
    const struct trace_operation *operation = operation_at(rank, rank->current->operation);
    text_printf(text, "; rank %u", rank->rank);

    if (world.workload->jobs.count > 1)
        text_printf(text, " of job %td", job - world.workload->jobs.items + 1);

    uint32_t call = rank->current->kind == DO_WAIT ? operation->completed : operation->posted;
    text_printf(text, " waits in %s",
                trace_path_name(&job->trace, job->trace.calls.items[call].path));

    if (operation->kind == TRACE_SEND)
        text_printf(text, " for rank %u to receive %.0f bytes", operation->peer,
                    world_bytes(job, (double)operation->sent_bytes));
    else if (operation->kind == TRACE_RECEIVE)
        text_printf(text, " for a message from rank %u", operation->peer);

    return operation->kind == TRACE_SEND &&
           world_bytes(job, (double)operation->sent_bytes) > world.scenario->network.eager_limit;
}

_Noreturn void ranks_report_deadlock(void) {
    struct text waits = {0}, unshown = {0};
    uint32_t stuck = 0;
    bool large_send = false;

    for (const struct rank *rank = all.ranks; rank < all.ranks + all.rank_count; rank++)
        if (!rank->finished && rank->current)
            large_send |= describe_wait(stuck++ < DEADLOCKED_RANKS_SHOWN ? &waits : &unshown, rank);

    world_fail("deadlock: %u of %u ranks never finish%s%s", all.running, all.rank_count,
               text_string(&waits),
               large_send ? ". The program may rely on MPI buffering its sends: try a higher "
                            "eager_limit"
                          : "");
}
