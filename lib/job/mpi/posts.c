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

static struct post describe(enum ranktap_message_kind kind, int peer) {
    const struct ranktap_thread *thread = thread_locals.thread;
    return (struct post){.thread = thread,
                         .ticks = clock_ticks(),
                         .place = tree_offset(&thread->tree, thread->tree.current),
                         .peer = peer,
                         .kind = (uint8_t)kind};
}

static struct post describe_send(const struct journal_node *node, int peer, uint64_t bytes) {
    struct post post = describe(RANKTAP_SENT, peer);
    post.out = find_total(node, TRAFFIC_SENT, peer, bytes);
    return post;
}

/* As in call_report, the incoming side is counted only if it has bytes. */
static struct post describe_both_ways(const struct journal_node *node,
                                      enum ranktap_message_kind kind, uint64_t bytes_out,
                                      uint64_t bytes_in) {
    bool is_collective = kind == RANKTAP_COLLECTIVE;
    enum traffic_metric outgoing = is_collective ? TRAFFIC_COLLECTIVE_OUT : TRAFFIC_ONE_SIDED_OUT;
    enum traffic_metric incoming = is_collective ? TRAFFIC_COLLECTIVE_IN : TRAFFIC_ONE_SIDED_IN;

    struct post post = describe(kind, RANKTAP_NO_PEER);
    post.out = find_total(node, outgoing, RANKTAP_NO_PEER, bytes_out);
    if (bytes_in)
        post.in = find_total(node, incoming, RANKTAP_NO_PEER, bytes_in);
    return post;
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
    remember(request, describe_both_ways(node, RANKTAP_COLLECTIVE, bytes_out, bytes_in));
}

void posts_remember_one_sided(const struct journal_node *node, int target, uint64_t bytes,
                              uint64_t incoming, MPI_Request request) {
    if (target != MPI_PROC_NULL)
        remember(request, describe_both_ways(node, RANKTAP_ONE_SIDED, bytes - incoming, incoming));
}

void posts_remember_start(const struct journal_node *node, struct tracked *entry) {
    if (entry->kind == TRACKED_SEND)
        entry->post = describe_send(node, entry->peer, entry->bytes_out);
    else if (entry->kind == TRACKED_COLLECTIVE)
        entry->post =
            describe_both_ways(node, RANKTAP_COLLECTIVE, entry->bytes_out, entry->bytes_in);
}

static void tell_modes(const struct post *post) {
    struct ranktap_message message = {.kind = post->kind,
                                      .peer = post->peer,
                                      .bytes_out = post->out.bytes,
                                      .bytes_in = post->in.bytes,
                                      .tag = RANKTAP_NO_TAG};

    if (post->thread)
        thread_report_failure(thread_locals.thread,
                              &(struct ranktap_failure){message, post->place, post->ticks},
                              post->thread == thread_locals.thread);
}

void posts_take_back(struct tracked *entry) {
    /* Entries of other kinds may still hold the post of an earlier request. */
    if (!entry->persistent && !is_plain_post(entry))
        return;

    tree_take_back(entry->post.out.total, 1, entry->post.out.bytes);
    tree_take_back(entry->post.in.total, 1, entry->post.in.bytes);
    tell_modes(&entry->post);
    entry->post = (struct post){0};
}
