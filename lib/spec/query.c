#include "spec/query.h"

#include "base/words.h"
#include "spec/services.h"
#include "spec/values.h"

#include <ctype.h>

/* The result of "let NAME = first(sum#X, X)". */
struct synonym {
    const char *name, *meaning;
    const struct synonym *next;
};

struct query {
    const char *at;
    bool is_cross;
    bool filters; /* It has "where" or something unknown, which may change every number. */
    const struct synonym *synonyms;
    const struct query_column *columns, **last_link;
    struct arena *arena;
    struct text *unserved;
};

/* One item of a clause: [NAME =] FUNCTION(OPERAND, ...) [as ALIAS] [unit UNIT] */
struct item {
    const char *name, *function, *operand, *alias, *unit;
    bool has_more_operands;
    const char *typed;
    int typed_length;
};

static bool take(struct query *query, char wanted) {
    query->at = words_skip_space(query->at);
    if (*query->at != wanted)
        return false;

    query->at++;
    return true;
}

/* "" if no word comes next. */
static const char *take_word(struct query *query) {
    struct text word = {0};
    const char *end = words_read(words_skip_space(query->at), &word);
    const char *copy = arena_copy(query->arena, text_string(&word));

    query->at = end ? end : strchr(query->at, '\0');
    text_free(&word);
    return copy ? copy : "";
}

static bool take_keyword(struct query *query, const char *keyword) {
    const char *before = query->at;
    if (strcasecmp(take_word(query), keyword) == 0)
        return true;

    query->at = before;
    return false;
}

static void take_operands(struct query *query, struct item *item) {
    const char *close = words_find_close(query->at);
    item->operand = take_word(query);
    item->has_more_operands = words_skip_space(query->at) != close;
    query->at = close ? close + 1 : strchr(query->at, '\0');
}

static struct item take_item(struct query *query) {
    struct item item = {.name = "", .operand = "", .alias = "", .unit = ""};
    item.typed = words_skip_space(query->at);

    item.function = take_word(query);
    if (take(query, '=')) {
        item.name = item.function;
        item.function = take_word(query);
    }
    if (take(query, '('))
        take_operands(query, &item);
    item.typed_length = (int)(query->at - item.typed);

    while (item.typed_length && isspace((unsigned char)item.typed[item.typed_length - 1]))
        item.typed_length--;

    for (;;) {
        if (take_keyword(query, "as"))
            item.alias = take_word(query);
        else if (take_keyword(query, "unit"))
            item.unit = take_word(query);
        else
            return item;
    }
}

static void decline(struct query *query, const char *clause, const struct item *item) {
    struct text phrase = {0};
    text_printf(&phrase, "'%s %.*s'", clause, item->typed_length, item->typed);

    if (!strstr(text_string(query->unserved), text_string(&phrase)))
        services_add_phrase(query->unserved, "%s", text_string(&phrase));
    text_free(&phrase);
}

/* "any" may pick any of the values, so the greatest will do. */
static bool read_statistic(const char *name, size_t length, enum ranktap_statistic *statistic) {
    static const struct {
        const char *name;
        enum ranktap_statistic statistic;
    } known[] = {{"min", RANKTAP_MIN}, {"max", RANKTAP_MAX}, {"any", RANKTAP_MAX},
                 {"avg", RANKTAP_AVG}, {"sum", RANKTAP_SUM}, {"variance", RANKTAP_VARIANCE}};

    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (length == strlen(known[i].name) && strncmp(name, known[i].name, length) == 0) {
            *statistic = known[i].statistic;
            return true;
        }
    }
    return false;
}

/* A region has one record on a rank, so the operand's own statistic decides, if it has one. */
static bool find_local_source(const struct query *query, const char *operand,
                              struct query_column *column) {
    for (const struct synonym *synonym = query->synonyms; synonym; synonym = synonym->next) {
        if (strcmp(synonym->name, operand) == 0)
            operand = synonym->meaning;
    }

    if (column->across_ranks == RANKTAP_VARIANCE)
        return false;

    const char *mark = strchr(operand, '#');
    column->on_rank = column->across_ranks;
    column->across_ranks = RANKTAP_EACH_RANK;
    column->attribute = mark ? mark + 1 : operand;
    if (mark && !read_statistic(operand, (size_t)(mark - operand), &column->on_rank))
        return false;

    return *column->attribute && column->on_rank != RANKTAP_VARIANCE;
}

static bool find_cross_source(const struct query *query, const char *operand,
                              struct query_column *column) {
    for (const struct query_column *local = query->columns; local; local = local->next) {
        if (local->across_ranks == RANKTAP_EACH_RANK && strcmp(local->name, operand) == 0) {
            column->attribute = local->attribute;
            column->on_rank = local->on_rank;
            return true;
        }
    }
    return false;
}

static bool add_column(struct query *query, const struct item *item, bool is_shown) {
    struct query_column column = {.alias = item->alias, .unit = item->unit, .is_shown = is_shown};
    if (item->has_more_operands ||
        !read_statistic(item->function, strlen(item->function), &column.across_ranks))
        return false;

    bool has_source = query->is_cross ? find_cross_source(query, item->operand, &column)
                                      : find_local_source(query, item->operand, &column);
    if (!has_source)
        return false;

    struct text name = {0};
    text_printf(&name, "%s#%s", item->function, item->operand);
    column.name = arena_copy(query->arena, text_string(&name));
    text_free(&name);

    struct query_column *added = column.name ? arena_allocate(query->arena, sizeof *added) : NULL;
    if (!added)
        return false;

    *added = column;
    *query->last_link = added;
    query->last_link = &added->next;
    return true;
}

/* A name that is declined means nothing, so that the columns which use it are declined too. */
static void add_synonym(struct query *query, const struct item *item) {
    bool is_served = strcmp(item->function, "first") == 0 && !query->is_cross;
    if (take_keyword(query, "if")) {
        take_keyword(query, "not");
        take_item(query);
        is_served = false;
    }

    struct synonym *synonym = arena_allocate(query->arena, sizeof *synonym);
    if (synonym) {
        *synonym = (struct synonym){item->name, is_served ? item->operand : "", query->synonyms};
        query->synonyms = synonym;
    }
}

static void read_item(struct query *query, const char *clause) {
    if (strcasecmp(clause, "where") == 0)
        take_keyword(query, "not");

    struct item item = take_item(query);
    bool is_select = strcasecmp(clause, "select") == 0;

    if (is_select || strcasecmp(clause, "aggregate") == 0) {
        if (!add_column(query, &item, is_select))
            decline(query, clause, &item);
    } else if (strcasecmp(clause, "let") == 0) {
        add_synonym(query, &item);
    } else if (strcasecmp(clause, "group") == 0) {
        if (!VALUE_IS_ONE_OF(item.function, "path", "prop:nested"))
            decline(query, "group by", &item);
    } else if (strcasecmp(clause, "order") == 0) {
        if (!take_keyword(query, "asc"))
            take_keyword(query, "desc");
        decline(query, "order by", &item);
    } else {
        query->filters = true;
        decline(query, clause, &item);
    }
}

static void read_clauses(struct query *query, const char *text) {
    query->at = text;

    while (*(query->at = words_skip_space(query->at))) {
        const char *start = query->at, *clause = take_word(query);
        if (!VALUE_IS_ONE_OF(clause, "select", "aggregate", "let", "where", "group", "order")) {
            services_add_phrase(query->unserved, "the query from '%.60s' on", start);
            query->filters = true;
            return;
        }

        take_keyword(query, "by");
        do
            read_item(query, clause);
        while (take(query, ','));
    }
}

const struct query_column *query_read(const char *local, const char *cross, struct arena *arena,
                                      struct text *unserved) {
    struct query query = {.arena = arena, .unserved = unserved};
    query.last_link = &query.columns;

    read_clauses(&query, local);
    query.is_cross = true;
    read_clauses(&query, cross);

    if (!query.filters)
        return query.columns;

    services_add_phrase(unserved, "and so all its columns");
    return NULL;
}
