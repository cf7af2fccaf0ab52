/* In the ring, a sample is HEAD_WORDS words and then the codes of its stack, innermost first.
 * One with no codes adds time to the sample before it. */
#include "modes/sampling/job/sample_ring.h"

#include "base/clock.h"
#include "job/core/epoch.h"
#include "job/core/modules.h"
#include "job/core/next_wait.h"
#include "job/core/repeats.h"
#include "job/core/scripts.h"
#include "modes/sampling/job/work_before.h"
#include "os/own_time.h"
#include "os/tasks.h"

enum { DEPTH_AND_NODE, NS, TICKS, STACK, THREAD_AND_FLAGS, NEXT_WAIT, HEAD_WORDS };
enum { IN_MPI = 1, MPI_THREAD = 2 };
static const uint64_t NO_NEXT_WAIT = UINT64_MAX;
enum { MOST_CODES = RING_DEPTH_LIMIT + 1, STEP_LIMIT = 1024 };

static const struct journal_node *node_at(uint32_t offset) {
    return (const struct journal_node *)((const char *)runtime.journal.header + offset);
}

static uint32_t region_around(uint32_t offset) {
    while (offset && node_at(offset)->record.type == JOURNAL_MPI_CALL)
        offset = node_at(offset)->record.parent;
    return offset;
}

/* The node of the innermost region that the lead thread is in. */
static uint32_t lead_region(void) {
    uint32_t offset = region_around(thread_lead_position());
    return offset ? offset : epoch_latest_root(); /* The lead has ended, or never recorded. */
}

/* A thread with no frame of its own is counted in the region that the lead thread is in. */
static uint32_t choose_node(const struct ranktap_thread *thread) {
    const struct journal_node *node = thread ? SHARED_LOAD(thread->tree.current) : NULL;
    return node && node->record.type < JOURNAL_ROOT ? journal_offset(&runtime.journal, node)
                                                    : lead_region();
}

static uint64_t *word_at(struct sample_ring *ring, uint64_t place) {
    return &ring->words[(place - ring->origin) % RING_WORDS];
}

/* Moves to the caller, and gives the code of the frame that it left. */
static bool step(struct sample_ring *ring, struct unwind *walk, uint64_t *code) {
    uintptr_t address = unwind_address(walk);
    struct known_place *known =
        &ring->known[(address * HASH_MULTIPLIER >> 40) % COUNT_OF(ring->known)];
    if (known->address == address && known->layout.base && walk->registers[known->layout.base]) {
        *code = known->code;
        return unwind_step_by(walk, &known->layout);
    }

    *code = modules_code(address);
    bool more = unwind_step(walk);
    if (modules_owns_addresses(*code))
        *known = (struct known_place){address, *code, walk->layout};

    return more;
}

/* A script's frames are placed among the native ones, so those are all walked first. */
static void walk_with_script(struct sample_ring *ring, struct unwind *walk, pid_t thread,
                             struct script_stack *stack) {
    stack->count = 0;
    for (stack->is_cut = true; stack->is_cut && stack->count < SCRIPT_STACK_LIMIT; stack->count++) {
        stack->is_cut = step(ring, walk, &stack->frames[stack->count].code);
        stack->frames[stack->count].end = walk->registers[UNWIND_SP];
    }

    stack->is_lost = !stack->is_cut && unwind_is_lost(walk);
    script_reader->join(stack, thread);
}

static bool is_binding(const struct script_reader *scripts, uint64_t code) {
    return modules_is_fortran_binding(code) || (scripts && scripts->is_binding(code));
}

/* Writes a stack's codes after the first `depth` of the next sample, and returns the new depth.
 * Leaves out the frames at or below `floor`, and the bindings of MPI just above them.
 *
 * If ranktap itself was interrupted, its frames and those it called become a single one. A frame of
 * ranktap's further out has called back into the program's code, and is left out. */
static uint64_t add_frames(struct sample_ring *ring, struct sample_source *source, pid_t thread,
                           uintptr_t floor, uint64_t depth) {
    struct unwind *walk = &source->walk;
    uint64_t first = ring->written + HEAD_WORDS;
    bool more = true;

    const struct script_reader *scripts = ACQUIRE(script_reader);
    struct script_stack joined;
    if (scripts)
        walk_with_script(ring, walk, thread, &joined);

    for (uint32_t steps = 0; more && depth < RING_DEPTH_LIMIT && steps < STEP_LIMIT; steps++) {
        uint64_t code;
        uintptr_t end;
        if (scripts) {
            code = joined.frames[steps].code;
            end = joined.frames[steps].end;
            more = steps + 1 < joined.count;
        } else {
            more = step(ring, walk, &code);
            end = walk->registers[UNWIND_SP];
        }

        if (end <= floor)
            continue;

        bool is_ours = modules_is_ranktap(code);
        bool is_own_work = is_ours && depth <= 1 && !(depth && modules_is_forwarding(code));
        if (end <= source->busy_frame || is_own_work) {
            *word_at(ring, first) = JOURNAL_CODE_RANKTAP;
            depth = 1;
        } else if (is_ours) {
            continue;
        } else if (depth || !floor || !is_binding(scripts, code)) {
            *word_at(ring, first + depth++) = code;
        }
    }

    if (more || !depth)
        *word_at(ring, first + depth++) = more ? JOURNAL_CODE_DEEPER : JOURNAL_CODE_UNKNOWN;
    return depth;
}

/* A worker's stack goes on in that of the thread which started its team. */
static uint64_t add_starters_frames(struct sample_ring *ring, const struct sample_source *worker,
                                    uint64_t depth) {
    const struct team_start *team = worker->member.team;
    struct sample_source starter = {.walk.page_copy = worker->walk.page_copy};
    starter.walk.registers[UNWIND_PC] = SHARED_LOAD(team->instruction);
    starter.walk.registers[UNWIND_SP] = SHARED_LOAD(team->stack_pointer);
    starter.walk.registers[UNWIND_FP] = SHARED_LOAD(team->frame_pointer);
    if (!starter.walk.registers[UNWIND_PC] || depth + 1 >= RING_DEPTH_LIMIT)
        return depth;

    *word_at(ring, ring->written + HEAD_WORDS + depth) = JOURNAL_CODE_WORKER;
    return add_frames(ring, &starter, team->thread, 0, depth + 1);
}

/* Returns the sample's depth. */
static uint64_t add_stack(struct sample_ring *ring, struct sample_source *source, pid_t thread,
                          uintptr_t floor) {
    const struct team_member *member = &source->member;
    uint64_t depth = 0;
    if (member->is_idle)
        *word_at(ring, ring->written + HEAD_WORDS + depth++) = JOURNAL_CODE_IDLE;

    /* The region may be over, and its starter elsewhere. */
    if (member->is_idle && member->is_worker)
        return depth;

    depth = add_frames(ring, source, thread, floor, depth);
    return member->team && member->is_worker ? add_starters_frames(ring, source, depth) : depth;
}

/* Without room for another sample, the time that is carried is lost. */
static bool make_room(struct sample_ring *ring) {
    uint64_t taken = ACQUIRE(ring->taken);
    if (ring->written + HEAD_WORDS + MOST_CODES - taken > RING_WORDS) {
        __atomic_fetch_add(&ring->lost_ns, ring->carried_ns, __ATOMIC_RELAXED);
        ring->carried_ns = 0;
        return false;
    }

    if (ring->written == taken)
        ring->origin = taken;
    return true;
}

/* Writes the head in front of the codes, and hands the sample to the reader. */
static void finish_sample(struct sample_ring *ring, struct ranktap_sample sample, uint32_t node,
                          uint64_t next_wait) {
    uint64_t at = ring->written, flags = sample.in_mpi ? IN_MPI : 0;
    if (sample.mpi_thread)
        flags |= MPI_THREAD;

    for (uint64_t i = 0; i < sample.depth; i++)
        sample.stack = (sample.stack ^ sample.stack >> 29 ^ *word_at(ring, at + HEAD_WORDS + i)) *
                       HASH_MULTIPLIER;

    *word_at(ring, at + DEPTH_AND_NODE) = (uint64_t)sample.depth << 32 | node;
    *word_at(ring, at + NS) = ring->carried_ns;
    *word_at(ring, at + TICKS) = sample.ticks;
    *word_at(ring, at + STACK) = sample.stack;
    *word_at(ring, at + THREAD_AND_FLAGS) = (uint64_t)sample.thread_id << 32 | flags;
    *word_at(ring, at + NEXT_WAIT) = next_wait;

    ring->carried_ns = 0;
    SHARED_STORE(ring->has_stack, true);
    PUBLISH(ring->written, at + HEAD_WORDS + sample.depth);
}

static void note_state(const struct sample_source *source, pid_t thread) {
    if (!source->waiting_cpu_ns)
        repeats_note_running(&source->walk);
    else if (source->thread && source->thread == ACQUIRE(thread_lead))
        repeats_note_waiting(&source->walk, thread, source->waiting_cpu_ns);
}

/* Returns false if the ring has not taken over the sample's time. */
static bool add_sample(struct sample_ring *ring, struct sample_source *source,
                       struct ranktap_sample sample) {
    sample.ticks = clock_ticks();
    ring->carried_ns += sample.ns;
    if ((!source->waiting_cpu_ns && sample.ticks < ring->paused_until_ticks) || !make_room(ring))
        return true;

    uint32_t node = choose_node(source->thread);
    sample.in_mpi = node && node_at(node)->record.type == JOURNAL_MPI_CALL;
    uintptr_t floor = sample.in_mpi ? (uintptr_t)SHARED_LOAD(source->thread->call_stack) : 0;
    if (SHARED_LOAD(repeats.stall) && !sample.in_mpi && !sample.mpi_thread)
        note_state(source, sample.thread_id);
    sample.depth = (uint32_t)add_stack(ring, source, sample.thread_id, floor);

    /* A waiting thread that has run meanwhile may have changed its stack under the walk. */
    if (source->waiting_cpu_ns && source->waiting_cpu_ns != task_cpu_ns(sample.thread_id)) {
        ring->carried_ns -= sample.ns;
        return false;
    }

    if (sample.in_mpi && source->member.team)
        __atomic_fetch_add(&source->member.team->sampled_mpi_ns, ring->carried_ns,
                           __ATOMIC_RELAXED);

    struct ranktap_thread *lead = ACQUIRE(thread_lead);
    bool precedes_wait = next_wait_is_enabled() && lead && source->thread == lead && !sample.in_mpi;
    finish_sample(ring, sample, node, precedes_wait ? next_wait_search(lead) : NO_NEXT_WAIT);
    ring->latest_waits = source->waiting_cpu_ns;

    /* The thread runs for at least as long as this walk took before the next one. Otherwise a walk
     * that outlasts the period would leave the program no time at all. */
    if (source->waiting_cpu_ns)
        return true;

    uint64_t walk_ticks = clock_ticks() - sample.ticks;
    ring->paused_until_ticks = sample.ticks + 2 * walk_ticks;

    enum { LONGEST_WALK_NS = 2000000 }; /* If it took longer, the thread was interrupted. */
    uint64_t walk_ns = clock_ticks_to_ns(walk_ticks, SHARED_LOAD(runtime.journal.header->rate));
    if (lead && source->thread == lead && walk_ns < LONGEST_WALK_NS)
        own_time_add(walk_ns);
    return true;
}

bool ring_add_sample(struct sample_ring *ring, struct sample_source *source,
                     struct ranktap_sample sample) {
    if (__atomic_test_and_set(&ring->in_use, __ATOMIC_ACQUIRE))
        return false;

    bool is_taken = add_sample(ring, source, sample);
    __atomic_clear(&ring->in_use, __ATOMIC_RELEASE);
    return is_taken;
}

static void add_to_latest(struct sample_ring *ring, const struct ranktap_thread *thread,
                          struct ranktap_sample sample) {
    ring->carried_ns += sample.ns;
    if (ring->carried_ns && make_room(ring)) {
        sample.ticks = clock_ticks();
        sample.depth = SHARED_LOAD(ring->has_stack) ? 0 : 1;
        *word_at(ring, ring->written + HEAD_WORDS) = JOURNAL_CODE_UNSAMPLED;
        finish_sample(ring, sample, region_around(choose_node(thread)), NO_NEXT_WAIT);
    }
}

bool ring_add_rest(struct sample_ring *ring, const struct ranktap_thread *thread,
                   struct ranktap_sample sample) {
    if (__atomic_test_and_set(&ring->in_use, __ATOMIC_ACQUIRE))
        return false;

    add_to_latest(ring, thread, sample);
    __atomic_clear(&ring->in_use, __ATOMIC_RELEASE);
    return true;
}

bool ring_extend_wait(struct sample_ring *ring, const struct ranktap_thread *thread,
                      struct ranktap_sample sample) {
    if (__atomic_test_and_set(&ring->in_use, __ATOMIC_ACQUIRE))
        return false;

    bool waits = ring->latest_waits && SHARED_LOAD(ring->has_stack);
    if (waits)
        add_to_latest(ring, thread, sample);

    __atomic_clear(&ring->in_use, __ATOMIC_RELEASE);
    return waits;
}

void ring_forget_stack(struct sample_ring *ring) { SHARED_STORE(ring->has_stack, false); }

static struct tree frames;

/* Once there is no more room, new stacks are counted as lost. */
static struct journal_frame *frame_under(uint32_t parent, uint64_t code) {
    struct journal_frame *frame = tree_find(&frames, parent, code);
    if (frame)
        return frame;

    if (code != JOURNAL_CODE_LOST && !tree_has_room_for_frames(&frames))
        return NULL;

    modules_note(code);
    return tree_new_frame(&frames, parent, code, JOURNAL_FRAME);
}

/* Without a frame, the time is counted as lost, under `node`. */
static void count_in(struct journal_frame *frame, uint32_t node, uint64_t ns) {
    if (!frame && node)
        frame = frame_under(node, JOURNAL_CODE_LOST);
    if (frame)
        SHARED_STORE(frame->ns, frame->ns + ns);
}

static struct journal_frame *frame_of(const struct ranktap_sample *sample, uint32_t node) {
    uint32_t parent = node;
    struct journal_frame *frame = NULL;
    for (uint32_t i = sample->depth + sample->mpi_thread; parent && i-- > 0;) {
        frame = frame_under(parent, i < sample->depth ? sample->codes[i] : JOURNAL_CODE_MPI_THREAD);
        parent = frame ? journal_offset(&runtime.journal, frame) : 0;
    }

    return frame;
}

/* Keeps the mean of the samples' times, each weighted by itself. Sampling error follows from it.
 * It uses integers, because a thread of the program's may drain, and keeps its floating-point
 * flags.
 */
static void count_weight(uint64_t ns) {
    __extension__ static unsigned __int128 sum, sum_of_squares;
    __typeof__(sum) wide_ns = ns;

    sum += wide_ns;
    sum_of_squares += wide_ns * wide_ns;
    SHARED_STORE(runtime.journal.header->sample_weight_ns, (uint64_t)(sum_of_squares / sum));
}

void ring_drain(struct sample_ring *ring, void (*visit)(const struct ranktap_sample *sample)) {
    if (!frames.slots && !tree_init(&frames, &runtime.journal, JOURNAL_SAMPLER_THREAD))
        return;

    for (uint64_t at = ring->taken, end = ACQUIRE(ring->written); at < end;) {
        uint64_t codes[MOST_CODES], flags = *word_at(ring, at + THREAD_AND_FLAGS);
        struct ranktap_sample sample = {.ticks = *word_at(ring, at + TICKS),
                                        .ns = *word_at(ring, at + NS),
                                        .stack = *word_at(ring, at + STACK),
                                        .thread_id = (int)(flags >> 32),
                                        .in_mpi = flags & IN_MPI,
                                        .mpi_thread = flags & MPI_THREAD,
                                        .depth =
                                            (uint32_t)(*word_at(ring, at + DEPTH_AND_NODE) >> 32),
                                        .codes = codes};
        for (uint32_t i = 0; i < sample.depth; i++)
            codes[i] = *word_at(ring, at + HEAD_WORDS + i);

        uint32_t node = (uint32_t)*word_at(ring, at + DEPTH_AND_NODE);
        if (sample.depth) {
            ring->latest = frame_of(&sample, node);
            visit(&sample);
        }

        count_in(ring->latest, node, sample.ns);
        if (!sample.mpi_thread)
            count_weight(sample.ns);

        uint64_t next_wait = *word_at(ring, at + NEXT_WAIT);
        if (ring->latest && next_wait != NO_NEXT_WAIT)
            work_before_add(&frames, ring->latest, sample.ns, (uint32_t)next_wait);

        at += HEAD_WORDS + sample.depth;
        PUBLISH(ring->taken, at);
    }

    uint64_t lost_ns = __atomic_exchange_n(&ring->lost_ns, 0, __ATOMIC_RELAXED);
    if (lost_ns)
        count_in(NULL, lead_region(), lost_ns);
}

void ring_finish_draining(uint32_t wait_count) {
    if (frames.slots)
        work_before_update(&frames, wait_count);
}
