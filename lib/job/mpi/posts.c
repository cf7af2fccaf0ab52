#include "job/mpi/posts.h"

#include "job/mpi/communicators.h"

bool posts_are_remembered;

/* The total that this thread has just added `bytes` to. */
static struct posted_bytes find_total(const struct journal_node *node, enum traffic_metric metric,
                                      int peer, uint64_t bytes) {
    const struct tree *tree = &thread_locals.thread->tree;
    uint32_t handle = thread_metric_handle(metric, traffic_metrics[metric].keep);
    uint32_t size_class = handle & METRIC_BY_SIZE ? thread_size_class(bytes) : 0;
    uint64_t key = JOURNAL_VALUE_KEY(metric, size_class, peer);

    return (struct posted_bytes){tree_find(tree, tree_offset(tree, node), key), bytes};
}

static struct post describe_send(const struct journal_node *node, int peer, uint64_t bytes) {
    return (struct post){.out = find_total(node, TRAFFIC_SENT, peer, bytes)};
}

/* As in call_report, the incoming side is counted only if it has bytes. */
static struct post describe_both_ways(const struct journal_node *node, enum traffic_metric outgoing,
                                      uint64_t bytes_out, enum traffic_metric incoming,
                                      uint64_t bytes_in) {
    struct post post = {.out = find_total(node, outgoing, RANKTAP_NO_PEER, bytes_out)};
    if (bytes_in)
        post.in = find_total(node, incoming, RANKTAP_NO_PEER, bytes_in);
    return post;
}

static struct post describe_collective(const struct journal_node *node, uint64_t bytes_out,
                                       uint64_t bytes_in) {
    return describe_both_ways(node, TRAFFIC_COLLECTIVE_OUT, bytes_out, TRAFFIC_COLLECTIVE_IN,
                              bytes_in);
}

/* Whether the entry is of a kind that `remember` fills. */
static bool is_plain_post(const struct tracked *entry) {
    return !entry->persistent &&
           (entry->kind == TRACKED_NOTHING || entry->kind == TRACKED_EXCHANGE);
}

/* The request may have an entry already, from the trace or from MPI_Isendrecv's other half. And MPI
 * gives one handle to all requests that are complete when posted; those cannot fail, so they can
 * share an entry. */
static void remember(MPI_Request request, struct post post) {
    tracked_lock();

    struct tracked *entry = tracked_find(REQUEST_KEY(request));
    if (!entry || !is_plain_post(entry)) {
        entry = tracked_add(REQUEST_KEY(request), TRACKED_NOTHING);
        if (entry)
            entry->bytes_out = entry->bytes_in = 0;
    }
    if (entry)
        entry->post = post;

    tracked_unlock();
}

/* MPICH's ABI tells a predefined handle by its two highest bits. A small send usually gets one. */
static bool is_complete_already(MPI_Request request) {
#ifdef MPICH_NUMVERSION
    return (unsigned)request >> 30 == 1;
#else
    (void)request;
    return false;
#endif
}

void posts_remember_send(const struct journal_node *node, int destination, MPI_Comm comm,
                         uint64_t bytes, MPI_Request request) {
    if (destination != MPI_PROC_NULL && !is_complete_already(request))
        remember(request, describe_send(node, communicator_world_rank(comm, destination), bytes));
}

void posts_remember_collective(const struct journal_node *node, uint64_t bytes_out,
                               uint64_t bytes_in, MPI_Request request) {
    remember(request, describe_collective(node, bytes_out, bytes_in));
}

void posts_remember_one_sided(const struct journal_node *node, int target, uint64_t bytes,
                              uint64_t incoming, MPI_Request request) {
    if (target != MPI_PROC_NULL)
        remember(request, describe_both_ways(node, TRAFFIC_ONE_SIDED_OUT, bytes - incoming,
                                             TRAFFIC_ONE_SIDED_IN, incoming));
}

void posts_remember_start(const struct journal_node *node, struct tracked *entry) {
    if (entry->kind == TRACKED_SEND)
        entry->post = describe_send(node, entry->peer, entry->bytes_out);
    else if (entry->kind == TRACKED_COLLECTIVE)
        entry->post = describe_collective(node, entry->bytes_out, entry->bytes_in);
}

/* The total may be another thread's. The subtraction is atomic so that it never undoes that
 * thread's own additions. */
static void subtract(struct posted_bytes posted) {
    struct journal_value *total = posted.total;
    if (!total)
        return;

    uint64_t count = __atomic_sub_fetch(&total->count, 1, __ATOMIC_RELAXED);
    uint64_t sum = __atomic_sub_fetch(&total->sum, posted.bytes, __ATOMIC_RELAXED);

    /* The least and the greatest size can be worked out again if all that are left are equal. */
    if (count == 0) {
        SHARED_STORE(total->min, UINT64_MAX);
        SHARED_STORE(total->max, 0);
    } else if (count == 1 || sum == count * total->min || sum == count * total->max) {
        SHARED_STORE(total->min, sum / count);
        SHARED_STORE(total->max, sum / count);
    }
}

void posts_take_back(struct tracked *entry) {
    /* Entries of other kinds may still hold the post of an earlier request. */
    if (!entry->persistent && !is_plain_post(entry))
        return;

    subtract(entry->post.out);
    subtract(entry->post.in);
    entry->post = (struct post){0};
}
