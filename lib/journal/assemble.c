/* Each lane loads its share of the ranks, and merges them into a profile of its own. Only the
 * examiners and the error messages take the ranks one at a time. */
#include "journal/assemble.h"

#include "os/parallel.h"

#include <stdlib.h>

struct assembly {
    struct search *search;
    const struct source *sources;
    uint32_t count; /* Of those that are no markers. */
    struct examination examination;
};

struct assembly_lane {
    struct assembly *assembly;
    struct source_reader reader;
    struct profile *piece, *merged;
    ARRAY(struct error) errors; /* Of the rank in hand. */
};

/* A rank's best piece comes first, and the others serve only if that does not load. */
static void load_rank(void *state, uint32_t first) {
    struct assembly_lane *lane = state;
    const struct source *sources = lane->assembly->sources;
    uint32_t rank = sources[first].rank;
    if (first > 0 && sources[first - 1].rank == rank)
        return;

    for (uint32_t i = first; !lane->piece && i < lane->assembly->count && sources[i].rank == rank;
         i++) {
        struct error error;
        lane->piece = source_load(&lane->reader, &sources[i], &error);

        struct error *kept = lane->piece ? NULL : ARRAY_ADD(lane->errors);
        if (kept)
            *kept = error;
    }
}

static void examine_rank(void *state, uint32_t first) {
    struct assembly_lane *lane = state;
    (void)first;

    for (uint32_t i = 0; i < lane->errors.count; i++)
        search_report_error(lane->assembly->search, lane->errors.items[i].text);
    lane->errors.count = 0;

    if (lane->piece && lane->reader.journal.contents)
        examination_take(&lane->assembly->examination, &lane->reader.journal);
}

/* Takes over `piece`, which may be NULL. */
static void add_piece(struct profile **whole, struct profile *piece) {
    if (!*whole) {
        *whole = piece;
    } else if (piece) {
        profile_merge(*whole, piece);
        profile_free(piece);
    }
}

static void merge_rank(void *state, uint32_t first) {
    struct assembly_lane *lane = state;
    (void)first;
    add_piece(&lane->merged, lane->piece);
    lane->piece = NULL;
}

static struct profile *merge_ranks(struct assembly *assembly) {
    struct assembly_lane lanes[LANES_LIMIT];
    uint32_t lane_count = search_lanes_for(assembly->search, assembly->count);
    for (uint32_t i = 0; i < lane_count; i++)
        lanes[i] = (struct assembly_lane){.assembly = assembly};

    parallel_run(&(struct parallel_work){.items = assembly->count,
                                         .lanes = lanes,
                                         .lane_bytes = sizeof *lanes,
                                         .lane_count = lane_count,
                                         .begin = load_rank,
                                         .in_turn = examine_rank,
                                         .finish = merge_rank});

    struct profile *whole = NULL;
    for (uint32_t i = 0; i < lane_count; i++) {
        add_piece(&whole, lanes[i].merged);
        source_reader_free(&lanes[i].reader);
        free(lanes[i].errors.items);
    }

    return whole;
}

/* The markers are the last of the sources. */
static struct profile *load_marker(const struct assembly *assembly, uint32_t all_sources) {
    struct source_reader reader = {0};
    struct profile *profile = NULL;

    for (uint32_t i = assembly->count; !profile && i < all_sources; i++) {
        struct error error;
        profile = source_load(&reader, &assembly->sources[i], &error);
        if (!profile)
            search_report_error(assembly->search, error.text);
    }

    source_reader_free(&reader);
    return profile;
}

void assemble_run(struct search *search, const struct run_pieces *pieces, struct run *run) {
    struct assembly assembly = {
        .search = search, .sources = pieces->sources.all.items, .examination = examination_begin()};
    run->assembled = true;
    run->pieces = pieces;

    for (uint32_t i = 0; i < pieces->sources.all.count; i++) {
        run->running |= assembly.sources[i].alive;
        assembly.count += assembly.sources[i].kind != SOURCE_STARTED;
    }

    run->profile = merge_ranks(&assembly);
    if (!run->profile)
        run->profile = load_marker(&assembly, pieces->sources.all.count);

    if (run->profile) {
        run->profile->part = false;
        run->profile->complete &= run->profile->ranks.count == run->profile->size;
        if (run->profile->complete)
            run->profile->positions.count = 0;
        profile_finish(run->profile);
    }

    examination_end(&assembly.examination, run->profile);
}
