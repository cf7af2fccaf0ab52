#include "tools/replay/smpi/lanes.h"

#include "tools/replay/smpi/collectives.h"
#include "tools/replay/smpi/helpers.h"

#include <simgrid/semaphore.h>

enum {
    LANE_CAPACITY = 128, /* Unfinished collectives. */
    OWN_LANE = 0,        /* The members themselves. */
};

struct lane {
    struct helper **helpers; /* NULL for OWN_LANE. */
    uint64_t unfinished_parts;
};

struct member_set_lanes {
    ARRAY(struct lane) all;
    uint32_t filling; /* The lane that takes the next collective. */
    uint32_t size;
    sg_sem_t adding; /* Held while a lane is added. */
};

struct lanes {
    const struct job *job;
    uint32_t first_rank;
    struct member_set_lanes *member_sets;

    /* A repeated loop runs a collective once in each pass. */
    uint32_t *part_passes;       /* For each operation: how often it has begun. */
    uint32_t *collective_passes; /* For each collective: how often some member has begun it. */
    struct map chosen;           /* From a collective and a pass to its lane, unless OWN_LANE. */
};

struct lanes *lanes_create(const struct job *job, uint32_t first_rank) {
    struct lanes *lanes = world_allocate(1, sizeof *lanes);
    *lanes = (struct lanes){
        .job = job,
        .first_rank = first_rank,
        .member_sets = world_allocate(job->member_sets.count, sizeof *lanes->member_sets),
        .part_passes = world_allocate(job->trace.operations.count, sizeof(uint32_t)),
        .collective_passes = world_allocate(job->trace.collectives.count, sizeof(uint32_t)),
    };

    for (uint32_t i = 0; i < job->member_sets.count; i++) {
        lanes->member_sets[i].size = job->member_sets.items[i].members.count;
        lanes->member_sets[i].adding = sg_sem_init(1);
        if (!ARRAY_ADD(lanes->member_sets[i].all))
            world_fail("out of memory");
    }

    return lanes;
}

/* Makes `filling` a lane that has room. Returns false if there is none. */
static bool find_room(struct member_set_lanes *member_set) {
    uint64_t capacity = (uint64_t)LANE_CAPACITY * member_set->size;
    if (!member_set->all.items[OWN_LANE].unfinished_parts)
        member_set->filling = OWN_LANE;
    if (member_set->all.items[member_set->filling].unfinished_parts < capacity)
        return true;

    /* Only a half-empty lane will do, so that this search is rare. */
    for (uint32_t lane = 0; lane < member_set->all.count; lane++) {
        if (member_set->all.items[lane].unfinished_parts < capacity / 2) {
            member_set->filling = lane;
            return true;
        }
    }

    return false;
}

static void run_on_helper(void *context, uint32_t collective, MPI_Comm communicator) {
    const struct lanes *lanes = context;
    collective_run(lanes->job, collective, communicator);
}

static void add_lane(struct lanes *lanes, uint32_t member_set_index) {
    struct member_set_lanes *member_set = &lanes->member_sets[member_set_index];
    struct helper **helpers =
        helpers_start(lanes->job, lanes->first_rank, member_set_index, run_on_helper, lanes);
    for (uint32_t member = 0; member < member_set->size; member++)
        helper_await_start(helpers[member]);

    struct lane *lane = ARRAY_ADD(member_set->all);
    if (!lane)
        world_fail("out of memory");
    lane->helpers = helpers;
}

/* Other actors may run meanwhile, but no simulated time passes. */
static void make_room(struct lanes *lanes, uint32_t member_set_index) {
    struct member_set_lanes *member_set = &lanes->member_sets[member_set_index];

    while (!find_room(member_set)) {
        sg_sem_acquire(member_set->adding);
        if (!find_room(member_set))
            add_lane(lanes, member_set_index);
        sg_sem_release(member_set->adding);
    }
}

/* The first member to arrive chooses for all. */
static uint32_t choose_lane(struct lanes *lanes, uint32_t collective, uint32_t pass) {
    uint32_t member_set_index = lanes->job->member_set_of[collective];
    struct member_set_lanes *member_set = &lanes->member_sets[member_set_index];
    uint64_t key = (uint64_t)collective << 32 | pass;
    if (lanes->collective_passes[collective] == pass)
        make_room(lanes, member_set_index);

    if (lanes->collective_passes[collective] > pass) {
        uint32_t lane = map_find(&lanes->chosen, key);
        return lane == MAP_NONE ? OWN_LANE : lane;
    }

    lanes->collective_passes[collective]++;
    member_set->all.items[member_set->filling].unfinished_parts += member_set->size;
    if (member_set->filling != OWN_LANE && !map_add(&lanes->chosen, key, member_set->filling))
        world_fail("out of memory");
    return member_set->filling;
}

void lanes_run(struct lanes *lanes, uint32_t operation, MPI_Comm communicator) {
    uint32_t collective = lanes->job->trace.operations.items[operation].match;
    struct member_set_lanes *member_set =
        &lanes->member_sets[lanes->job->member_set_of[collective]];
    uint32_t lane = choose_lane(lanes, collective, lanes->part_passes[operation]++);

    if (lane == OWN_LANE) {
        collective_run(lanes->job, collective, communicator);
    } else {
        int member;
        MPI_Comm_rank(communicator, &member);
        struct helper *helper = member_set->all.items[lane].helpers[member];
        helper_await(helper, helper_queue(helper, collective));
    }

    member_set->all.items[lane].unfinished_parts--;
}
