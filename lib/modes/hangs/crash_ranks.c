#include "modes/hangs/crash_ranks.h"

#include "journal/journal_files.h"
#include "profile/packed.h"

#include <signal.h>
#include <stdlib.h>

enum { NOTED_DEPTH_LIMIT = 512 };

static const char *find_ending(const struct journal_contents *contents) {
    for (uint32_t i = contents->notes.count; i-- > 0;) {
        const struct journal_note *note = journal_note_at(contents, i);
        if (has_prefix(note->rows, NOTE_ENDING " "))
            return note->rows;
    }

    return NULL;
}

static const char *keep(struct ended_ranks *ranks, const char *string) {
    const char *copy = *string ? arena_copy(&ranks->strings, string) : "";
    ranks->failed |= !copy;
    return copy ? copy : "";
}

static struct rank_ending read_ending(struct ended_ranks *ranks,
                                      const struct examined_journal *journal,
                                      struct packed_reader *reader) {
    struct rank_ending ending;
    uint64_t codes[NOTED_DEPTH_LIMIT];

    packed_next_row(reader);
    ending.kind = (enum noted_kind)packed_read_integer(reader, NOTED_KINDS - 1);
    ending.number = (int)(uint32_t)packed_read_integer(reader, UINT32_MAX);
    ending.wall_ns = packed_read_integer(reader, UINT64_MAX);
    ending.address = packed_read_integer(reader, UINT64_MAX);
    ending.flags = (unsigned)packed_read_integer(reader, UINT32_MAX);
    ending.text = keep(ranks, packed_read_string(reader));

    uint64_t type = packed_read_integer(reader, UINT64_MAX);
    uint32_t depth = (uint32_t)packed_read_integer(reader, NOTED_DEPTH_LIMIT);
    for (uint32_t i = 0; i < depth; i++)
        codes[i] = packed_read_integer(reader, UINT64_MAX);

    ending.thrown_type = stack_store_add_codes(&ranks->stacks, journal->contents, journal->channel,
                                               &type, JOURNAL_CODE_MODULE(type) ? 1 : 0);
    ending.stack =
        stack_store_add_codes(&ranks->stacks, journal->contents, journal->channel, codes, depth);
    return ending;
}

static struct rank_ending ending_of(struct ended_ranks *ranks,
                                    const struct examined_journal *journal) {
    struct rank_ending ending = {.text = "", .stack = STACK_NONE, .thrown_type = STACK_NONE};
    const char *rows = find_ending(journal->contents);
    if (!rows)
        return ending;

    struct text copy = {0};
    text_add(&copy, rows);
    ranks->failed |= copy.failed;

    if (!copy.failed) {
        struct packed_reader reader = {.rows = copy.bytes};
        struct rank_ending read = read_ending(ranks, journal, &reader);
        if (!reader.damaged)
            ending = read;
    }

    text_free(&copy);
    return ending;
}

/* A call that has been open for longest is the program's own, and not one from a callback. */
static const struct journal_node *find_open_call(const struct journal_contents *contents) {
    const struct journal_node *found = NULL;

    for (uint32_t i = 0; i < contents->nodes.count; i++) {
        const struct listed_node *listed = &contents->nodes.items[i];
        const struct journal_node *node = listed->node;
        if (node->record.type == JOURNAL_MPI_CALL && node->entered_ticks &&
            listed->thread == contents->header.lead_thread &&
            (!found || node->entered_ticks < found->entered_ticks))
            found = node;
    }

    return found;
}

/* A copy, which has no process id, may be from the rank's life. And a rank that was still there
 * when it was copied, long after its last heartbeat, had only been stopped. */
static bool shows_death(const struct journal_header *header) {
    bool was_stopped = header->rescue_ns >= journal_seen_wall_ns(header) + SILENCE_NS;
    return header->found_dead || (header->pid && !was_stopped);
}

static bool was_ended_by_mpi(const struct ended_rank *rank) {
    const struct rank_ending *ending = &rank->ending;
    bool is_deliberate =
        ending->kind == NOTED_EXIT || (ending->kind == NOTED_SIGNAL && ending->number == SIGABRT &&
                                       !(ending->flags & NOTED_FROM_OUTSIDE));
    return is_deliberate && rank->call && strcmp(rank->call, "MPI_Abort") != 0 &&
           !(ending->flags & NOTED_ON_WORKER);
}

/* Both MPIs exit with the error's code, whose low bits are its class. */
static bool is_bad_argument(const struct rank_ending *ending, bool is_open_mpi) {
    enum { CLASS_BITS = 0x7f, FIRST_CLASS = 2, LAST_CLASS = 12 };
    enum { MPICH_TRUNCATE = 14, OPEN_MPI_TRUNCATE = 15 };

    int class = ending->kind == NOTED_EXIT ? ending->number & CLASS_BITS : 0;
    return (class >= FIRST_CLASS && class <= LAST_CLASS) ||
           class == (is_open_mpi ? OPEN_MPI_TRUNCATE : MPICH_TRUNCATE);
}

void ended_ranks_add(struct ended_ranks *ranks, const struct examined_journal *journal) {
    const struct journal_contents *contents = journal->contents;
    const struct journal_header *header = &contents->header;
    uint32_t cursor = 0;

    const struct profile_global *library = profile_find_global(journal->profile, "mpi.library");
    ranks->is_open_mpi |= library && has_prefix(library->value, "Open MPI");

    const struct vitals *vitals = journal_next_data(contents, DATA_VITALS, sizeof *vitals, &cursor);
    struct ended_rank *rank = vitals ? ARRAY_ADD(ranks->all) : NULL;
    ranks->failed |= vitals && !rank;
    if (!rank)
        return;

    *rank = (struct ended_rank){.rank = header->rank,
                                .host = hash_string(0, header->host),
                                .seen_wall_ns = journal_seen_wall_ns(header),
                                .is_on_this_host = journal_is_from_this_host(header),
                                .is_running = journal->is_running,
                                .vitals = *vitals,
                                .ending = ending_of(ranks, journal)};
    uint64_t end_ns = rank->ending.kind ? rank->ending.wall_ns : rank->seen_wall_ns;
    rank->lived_ns = end_ns > header->start_wall_ns ? end_ns - header->start_wall_ns : 0;
    rank->is_silent = !rank->is_running && !rank->ending.kind && header->state == JOURNAL_RUNNING &&
                      shows_death(header);

    const struct journal_node *call = find_open_call(contents);
    if (call) {
        rank->call = keep(ranks, call->name);
        rank->stack = stack_store_add_call(&ranks->stacks, contents, journal->channel, call);
    } else {
        rank->stack = stack_store_add(&ranks->stacks, contents, journal->channel);
    }

    rank->was_ended_by_mpi = was_ended_by_mpi(rank);
    rank->may_have_lost_peer =
        rank->was_ended_by_mpi && !is_bad_argument(&rank->ending, ranks->is_open_mpi);
}

void ended_ranks_free(struct ended_ranks *ranks) {
    free(ranks->all.items);
    stack_store_free(&ranks->stacks);
    arena_free(&ranks->strings);
}
