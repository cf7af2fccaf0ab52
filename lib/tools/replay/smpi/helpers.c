#include "tools/replay/smpi/helpers.h"

#include <simgrid/semaphore.h>

struct helper {
    const char *instance;
    uint32_t member;
    helper_work *work;
    void *context;

    ARRAY(uint32_t) tasks;
    uint64_t queued_count, finished_count;
    bool has_started;
    sg_sem_t has_task, progress;
};

static ARRAY(struct helper *) helpers; /* By the numbers of their actors. */

static void run_helper(int argc, char **argv) {
    struct helper *helper = helpers.items[world_actor_number(argc, argv)];
    world_open_mailbox();
    smpi_replay_init(helper->instance, (int)helper->member, 0);
    helper->has_started = true;
    sg_sem_release(helper->progress);

    for (uint32_t next = 0;;) {
        sg_sem_acquire(helper->has_task);
        uint32_t task = helper->tasks.items[next++];
        if (next == helper->tasks.count)
            next = helper->tasks.count = 0;

        helper->work(helper->context, task, MPI_COMM_WORLD);
        helper->finished_count++;
        sg_sem_release(helper->progress);
    }
}

struct helper **helpers_start(const struct job *job, uint32_t first_rank, uint32_t member_set,
                              helper_work *work, void *context) {
    struct trace_span members = job->member_sets.items[member_set].members;
    struct helper **started = world_allocate(members.count, sizeof(struct helper *));
    const char *instance = world_add_instance(members.count);

    for (uint32_t member = 0; member < members.count; member++) {
        started[member] = world_allocate(1, sizeof(struct helper));
        *started[member] = (struct helper){.instance = instance,
                                           .member = member,
                                           .work = work,
                                           .context = context,
                                           .has_task = sg_sem_init(0),
                                           .progress = sg_sem_init(0)};
        if (!ARRAY_ADD(helpers))
            world_fail("out of memory");
        helpers.items[helpers.count - 1] = started[member];

        uint32_t rank = first_rank + job->trace.members.items[members.first + member];
        world_start_actor(run_helper, world.hosts[rank], helpers.count - 1);
    }

    return started;
}

void helper_await_start(struct helper *helper) {
    while (!helper->has_started)
        sg_sem_acquire(helper->progress);
}

uint64_t helper_queue(struct helper *helper, uint32_t task) {
    if (!ARRAY_ADD(helper->tasks))
        world_fail("out of memory");
    helper->tasks.items[helper->tasks.count - 1] = task;

    uint64_t ticket = ++helper->queued_count;
    sg_sem_release(helper->has_task);
    return ticket;
}

void helper_await(struct helper *helper, uint64_t ticket) {
    while (helper->finished_count < ticket)
        sg_sem_acquire(helper->progress);
}
