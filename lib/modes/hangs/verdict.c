/* The verdicts are one fact of the lowest rank, with a row for each:
 *
 *   KEY FUNCTION LOCATION EVIDENCE DETAILS ADVICE [FIRST_RANK LAST_RANK]... */
#include "modes/hangs/verdict.h"

#include "profile/packed.h"

#include <stdlib.h>

static const struct {
    const char *key, *title;
} kinds[VERDICT_KINDS] = {
    [VERDICT_CRASH] = {"crash", "Crash"},
    [VERDICT_MISMATCH] = {"collective_mismatch", "Mismatched collectives"},
    [VERDICT_DEADLOCK] = {"deadlock", "Deadlock"},
    [VERDICT_STUCK] = {"stuck_rank", "Stuck or slow rank"},
    [VERDICT_NOTE] = {"note", "Note"},
};

const char *verdict_key(enum verdict_kind kind) { return kinds[kind].key; }

const char *verdict_title(enum verdict_kind kind) { return kinds[kind].title; }

static uint32_t lowest_rank(const struct profile *profile) {
    return profile->ranks.count ? profile->ranks.items[0].rank : 0;
}

static const char *stored_rows(const struct profile *profile) {
    const char *rows = profile_rank_fact(profile, lowest_rank(profile), FACT_VERDICTS);
    return rows ? rows : "";
}

void verdict_free(struct verdict *verdict) {
    rank_set_free(&verdict->ranks);
    text_free(&verdict->function);
    text_free(&verdict->location);
    text_free(&verdict->evidence);
    text_free(&verdict->details);
    text_free(&verdict->advice);
}

void verdict_add(struct profile *profile, struct verdict *verdict) {
    const struct text *fields[] = {&verdict->function, &verdict->location, &verdict->evidence,
                                   &verdict->details, &verdict->advice};
    struct text rows = {0};
    text_add(&rows, stored_rows(profile));

    packed_row(&rows, verdict_key(verdict->kind));
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        packed_string(&rows, text_string(fields[i]));
        rows.failed |= fields[i]->failed;
    }

    for (uint32_t i = 0; i < verdict->ranks.ranges.count; i++) {
        packed_integer(&rows, verdict->ranks.ranges.items[i].first);
        packed_integer(&rows, verdict->ranks.ranges.items[i].last);
    }

    profile_set_rank_fact(profile, lowest_rank(profile), FACT_VERDICTS, text_string(&rows));
    profile->failed |= rows.failed || verdict->ranks.failed;
    text_free(&rows);
    verdict_free(verdict);
}

/* A file may hold anything, so the texts are made printable again. */
static void read_lines(struct text *text, const char *lines) {
    struct text line = {0};
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        text_truncate(&line, 0);
        text_add_bytes(&line, lines, length);
        text_add_printable(text, text_string(&line));
        text_add_char(text, '\n');
        lines += length + (lines[length] != '\0');
    }

    text->failed |= line.failed;
    text_free(&line);
}

static void read_verdict(struct verdict *verdict, struct packed_reader *reader) {
    text_add_printable(&verdict->function, packed_read_string(reader));
    text_add_printable(&verdict->location, packed_read_string(reader));
    text_add_printable(&verdict->evidence, packed_read_string(reader));
    read_lines(&verdict->details, packed_read_string(reader));
    text_add_printable(&verdict->advice, packed_read_string(reader));

    for (uint32_t least = 0; reader->fields && !reader->damaged;) {
        uint32_t first = (uint32_t)packed_read_integer(reader, PROFILE_RANK_LIMIT);
        uint32_t last = (uint32_t)packed_read_integer(reader, PROFILE_RANK_LIMIT);
        if (reader->damaged || first < least || last < first)
            break;

        rank_set_add(&verdict->ranks, first, last);
        least = last + 1;
    }
}

static void read_kind(struct verdicts *verdicts, const char *stored, enum verdict_kind kind) {
    struct text rows = {0};
    text_add(&rows, stored);

    struct packed_reader reader = {.rows = rows.bytes};
    for (const char *key; rows.length && !reader.damaged && (key = packed_next_row(&reader));) {
        if (strcmp(key, verdict_key(kind)) != 0)
            continue;

        struct verdict *verdict = ARRAY_ADD(verdicts->all);
        verdicts->failed |= !verdict;
        if (!verdict)
            break;

        verdict->kind = kind;
        read_verdict(verdict, &reader);
    }

    verdicts->failed |= rows.failed;
    text_free(&rows);
}

struct verdicts verdicts_read(const struct profile *profile) {
    struct verdicts verdicts = {0};
    for (enum verdict_kind kind = 0; kind < VERDICT_KINDS; kind++)
        read_kind(&verdicts, stored_rows(profile), kind);
    return verdicts;
}

void verdicts_free(struct verdicts *verdicts) {
    for (uint32_t i = 0; i < verdicts->all.count; i++)
        verdict_free(&verdicts->all.items[i]);
    free(verdicts->all.items);
    *verdicts = (struct verdicts){0};
}

bool verdicts_include(const struct profile *profile, enum verdict_kind kind) {
    struct verdicts verdicts = {0};
    read_kind(&verdicts, stored_rows(profile), kind);

    bool found = verdicts.all.count > 0;
    verdicts_free(&verdicts);
    return found;
}

static void add_plainly(struct text *text, const struct verdict *verdict) {
    if (verdict->kind != VERDICT_NOTE)
        text_printf(text, "%s. ", verdict_title(verdict->kind));
    text_printf(text, "%s\n", text_string(&verdict->evidence));

    for (const char *line = text_string(&verdict->details); *line; line = strchr(line, '\n') + 1)
        text_printf(text, "  %.*s\n", (int)strcspn(line, "\n"), line);

    if (verdict->advice.length)
        text_printf(text, "Try: %s.\n", text_string(&verdict->advice));
}

void verdicts_add_text(struct text *text, const struct profile *profile) {
    struct verdicts verdicts = verdicts_read(profile);
    for (uint32_t i = 0; i < verdicts.all.count; i++) {
        if (!verdicts.all.items[i].details.failed)
            add_plainly(text, &verdicts.all.items[i]);
    }

    text->failed |= verdicts.failed;
    verdicts_free(&verdicts);
}
