/* The rows, in which a SITE is CALL FUNCTION LOCATION:
 *
 *   history ID COUNT END HASH_BEFORE HAS_TALLIES OBJECT NAME MAKING_SITE FINALIZE_SITE
 *   call WHAT BYTES SITE                             of that history, oldest first
 *   tally WHAT BYTES SITE COUNT SUM FIRST LAST */
#include "modes/hangs/history_fact.h"

#include "profile/packed.h"

#include <stdio.h>
#include <stdlib.h>

static void write_site(struct text *rows, struct call_sites *sites, uint32_t number) {
    const struct call_site *site = call_sites_name(sites, number);
    packed_string(rows, site->call);
    packed_string(rows, site->function);
    packed_string(rows, site->location);
}

static void write_call(struct text *rows, const char *keyword, const struct history_call *call,
                       struct call_sites *sites) {
    packed_row(rows, keyword);
    packed_integer(rows, call->what);
    packed_integer(rows, call->bytes);
    write_site(rows, sites, call->site);
}

static void write_history(struct text *rows, const struct history *history,
                          struct call_sites *sites) {
    packed_row(rows, "history");
    packed_integer(rows, history->id);
    packed_integer(rows, history->count);
    packed_integer(rows, history->end);
    packed_integer(rows, history->hash_before);
    packed_integer(rows, history->has_tallies);
    packed_integer(rows, history->label.object);
    packed_string(rows, history->label.name);
    write_site(rows, sites, history->label.site);
    write_site(rows, sites, history->finalize_site);

    for (uint32_t i = 0; i < history->known; i++)
        write_call(rows, "call", &history->calls[i], sites);

    for (uint32_t i = 0; i < history->tallies.count; i++) {
        const struct history_tally *tally = &history->tallies.items[i];
        write_call(rows, "tally", &tally->call, sites);
        packed_integer(rows, tally->count);
        packed_integer(rows, tally->number_sum);
        packed_integer(rows, tally->first_number);
        packed_integer(rows, tally->last_number);
    }
}

void history_fact_write(struct profile *profile, uint32_t rank, const struct histories *histories,
                        struct call_sites *sites) {
    struct text rows = {0};
    for (uint32_t i = 0; i < histories->all.count; i++)
        write_history(&rows, &histories->all.items[i], sites);

    if (rows.length && !rows.failed)
        profile_set_rank_fact(profile, rank, FACT_HISTORIES, rows.bytes);
    text_free(&rows);
}

static uint32_t read_site(struct packed_reader *reader, struct call_sites *sites) {
    const char *call = packed_read_string(reader), *function = packed_read_string(reader);
    return call_sites_add_named(sites, call, function, packed_read_string(reader));
}

static struct history_call read_call(struct packed_reader *reader, struct call_sites *sites) {
    struct history_call call = {.what = packed_read_integer(reader, UINT64_MAX)};
    call.bytes = packed_read_integer(reader, UINT64_MAX);
    call.site = read_site(reader, sites);
    return call;
}

static void read_head(struct history *history, struct packed_reader *reader,
                      struct call_sites *sites) {
    history->id = packed_read_integer(reader, UINT64_MAX);
    history->count = packed_read_integer(reader, UINT64_MAX);
    history->end = (enum history_end)packed_read_integer(reader, HISTORY_FINALIZED);
    history->hash_before = packed_read_integer(reader, UINT64_MAX);
    history->has_tallies = packed_read_integer(reader, 1);
    history->label.object = (uint8_t)packed_read_integer(reader, WATCH_OF_FILE);
    snprintf(history->label.name, sizeof history->label.name, "%s", packed_read_string(reader));
    history->label.site = read_site(reader, sites);
    history->finalize_site = read_site(reader, sites);
}

static void read_tally(struct history *history, struct packed_reader *reader,
                       struct call_sites *sites) {
    struct history_tally *tally = ARRAY_ADD(history->tallies);
    reader->damaged |= !tally;
    if (!tally)
        return;

    tally->call = read_call(reader, sites);
    tally->count = packed_read_integer(reader, UINT64_MAX);
    tally->number_sum = packed_read_integer(reader, UINT64_MAX);
    tally->first_number = packed_read_integer(reader, UINT64_MAX);
    tally->last_number = packed_read_integer(reader, UINT64_MAX);
}

/* Reads the rows that follow a history's own. Returns the keyword of the next history, or NULL. */
static const char *read_body(struct history *history, struct packed_reader *reader,
                             struct call_sites *sites) {
    const char *keyword;
    while (!reader->damaged && (keyword = packed_next_row(reader))) {
        if (strcmp(keyword, "history") == 0)
            return keyword;

        if (strcmp(keyword, "tally") == 0)
            read_tally(history, reader, sites);
        else if (history->known < WATCH_RING && history->known < history->count)
            history->calls[history->known++] = read_call(reader, sites);
        else
            reader->damaged = true;
    }

    return NULL;
}

static void read_fact(struct histories *histories, struct call_sites *sites, const char *fact,
                      uint32_t rank) {
    struct text rows = {0};
    text_add(&rows, fact);
    histories->failed |= rows.failed;

    struct packed_reader reader = {.rows = rows.bytes};
    for (const char *keyword = rows.length ? packed_next_row(&reader) : NULL; keyword;) {
        struct history history = {0};
        read_head(&history, &reader, sites);
        keyword = read_body(&history, &reader, sites);

        if (reader.damaged)
            free(history.tallies.items);
        else
            histories_add_holder(histories, histories_add(histories, &history), rank);
    }

    text_free(&rows);
}

/* The holders that one rank's fact has added. */
struct holder_span {
    uint32_t first, end;
};

void history_facts_take(struct histories *histories, struct call_sites *sites,
                        struct profile *profile) {
    ARRAY(struct holder_span) spans = {0};
    struct map span_of = {0}; /* Equal facts share an address, so each is read once. */

    for (uint32_t i = 0; i < profile->ranks.count && !histories->failed; i++) {
        uint32_t rank = profile->ranks.items[i].rank;
        const char *fact = profile_rank_fact(profile, rank, FACT_HISTORIES);
        if (!fact)
            continue;

        uint32_t found = map_find(&span_of, (uintptr_t)fact);
        if (found < spans.count) {
            for (uint32_t at = spans.items[found].first; at < spans.items[found].end; at++)
                histories_add_holder(histories, histories->holders.items[at].history, rank);
        } else {
            uint32_t first = histories->holders.count;
            read_fact(histories, sites, fact, rank);

            struct holder_span *span = ARRAY_ADD(spans);
            histories->failed |= !span || !map_add(&span_of, (uintptr_t)fact, spans.count - 1);
            if (span)
                *span = (struct holder_span){first, histories->holders.count};
        }

        profile_set_rank_fact(profile, rank, FACT_HISTORIES, "");
    }

    free(spans.items);
    map_free(&span_of);
}
