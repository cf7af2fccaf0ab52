#include "profile/recipe.h"

#include "base/byte_order_mark.h"
#include "base/nearest.h"

#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SPACE " \t"

const struct topdown_part_info topdown_parts[TOPDOWN_PARTS] = {
    {"retiring", "retiring", "Retiring", 1, TOPDOWN_PARTS},
    {"bad_spec", "bad_speculation", "Bad spec", 1, TOPDOWN_PARTS},
    {"fe_bound", "frontend_bound", "FE bound", 1, TOPDOWN_PARTS},
    {"be_bound", "backend_bound", "BE bound", 1, TOPDOWN_PARTS},
    {"smt_contention", NULL, "SMT cont", 1, TOPDOWN_PARTS},
    {"heavy_ops", "heavy_ops", "Heavy ops", 2, TOPDOWN_RETIRING},
    {"light_ops", "light_ops", "Light ops", 2, TOPDOWN_RETIRING},
    {"br_mispred", "branch_mispredict", "Br mispr", 2, TOPDOWN_BAD_SPEC},
    {"machine_clears", "machine_clears", "Mach clrs", 2, TOPDOWN_BAD_SPEC},
    {"fetch_lat", "frontend_latency", "Fetch lat", 2, TOPDOWN_FE_BOUND},
    {"fetch_bw", "frontend_bandwidth", "Fetch BW", 2, TOPDOWN_FE_BOUND},
    {"mem_bound", "memory_bound", "Mem bound", 2, TOPDOWN_BE_BOUND},
    {"core_bound", "core_bound", "Core bound", 2, TOPDOWN_BE_BOUND},
    {"l1_bound", "l1_bound", "L1 bound", 3, TOPDOWN_MEM_BOUND},
    {"l2_bound", "l2_bound", "L2 bound", 3, TOPDOWN_MEM_BOUND},
    {"l3_bound", "l3_bound", "L3 bound", 3, TOPDOWN_MEM_BOUND},
    {"dram_bound", "ext_mem_bound", "DRAM bound", 3, TOPDOWN_MEM_BOUND},
    {"store_bound", NULL, "Store bound", 3, TOPDOWN_MEM_BOUND},
};

static bool out_of_memory(struct error *error) { return error_set(error, "out of memory"); }

static uint32_t find_term(const struct recipe *recipe, const char *name, size_t length) {
    for (uint32_t i = 0; i < recipe->terms.count; i++) {
        const char *known = recipe->terms.items[i].name;
        if (strncasecmp(known, name, length) == 0 && !known[length])
            return i;
    }
    return FORMULA_NO_NAME;
}

/* The last term is the one being defined, so it depends on the events of whatever it names. */
static uint32_t use_term(void *context, const char *name, size_t length) {
    struct recipe *recipe = context;
    uint32_t found = find_term(recipe, name, length), last = recipe->terms.count - 1;
    if (found >= last)
        return FORMULA_NO_NAME;

    recipe->terms.items[found].used = true;
    recipe->terms.items[last].events |= recipe->terms.items[found].events;
    return found;
}

static struct recipe_term *add_term(struct recipe *recipe, const char *name, struct error *error) {
    struct recipe_term *term = NULL;
    if (!*name || name[formula_name_length(name)])
        error_format(error, "'%.60s' is no name: use letters, digits and _", name);
    else if (find_term(recipe, name, strlen(name)) != FORMULA_NO_NAME)
        error_format(error, "'%.60s' is defined twice", name);
    else if (recipe->terms.count == RECIPE_NAME_LIMIT)
        error_format(error, "a recipe defines at most %d names", RECIPE_NAME_LIMIT);
    else if ((term = ARRAY_ADD(recipe->terms)))
        term->name = name;
    else
        out_of_memory(error);

    return term;
}

static bool read_config(struct recipe_event *event, const char *word, struct error *error) {
    char *end;
    errno = 0;
    event->raw = true;
    event->config = strtoull(word, &end, 16);
    return (has_prefix_any_case(word, "0x") && !*end && !errno) ||
           error_set(error, "'%.60s' is no raw code, such as 0x01c2", word);
}

static bool read_event(struct recipe *recipe, char *rest, struct error *error) {
    const char *name = strsep(&rest, " "), *event_name = strsep(&rest, " ");
    if (!event_name)
        return error_set(error, "write 'event NAME EVENT', and perhaps a raw code");
    if (recipe->events.count == RECIPE_EVENT_LIMIT)
        return error_set(error, "a recipe has at most %d events", RECIPE_EVENT_LIMIT);

    for (uint32_t i = 0; i < recipe->events.count; i++) {
        if (strcasecmp(recipe->events.items[i].name, event_name) == 0)
            return error_set(error, "the event %.100s is listed twice", event_name);
    }

    struct recipe_term *term = add_term(recipe, name, error);
    if (!term)
        return false;

    term->events = UINT64_C(1) << recipe->events.count;
    struct recipe_event *event = ARRAY_ADD(recipe->events);
    if (!event)
        return out_of_memory(error);

    event->name = event_name;
    return !rest || read_config(event, rest, error);
}

static bool read_cpus(struct recipe *recipe, char *rest, struct error *error) {
    for (const char *pattern; (pattern = strsep(&rest, " ,"));) {
        const char **slot = *pattern ? ARRAY_ADD(recipe->cpus) : &pattern;
        if (!slot)
            return out_of_memory(error);
        *slot = pattern;
    }

    return true;
}

/* `line` belongs to the recipe, and has single spaces between its words. */
static bool read_line(struct recipe *recipe, char *line, struct error *error) {
    char *name_end = line + strcspn(line, " ="), *after = name_end + (*name_end == ' ');
    if (*after == '=') {
        *name_end = '\0';
        struct recipe_term *term = add_term(recipe, line, error);
        return term && formula_parse(&term->formula, after + 1, use_term, recipe, error);
    }

    if (strcasecmp(line, "assumes no-smt") == 0) {
        recipe->assumes_no_smt = true;
        return true;
    }

    *name_end = '\0';
    if (strcasecmp(line, "title") == 0) {
        recipe->title = after;
        return true;
    }

    if (strcasecmp(line, "cpu") == 0)
        return read_cpus(recipe, after, error);
    if (strcasecmp(line, "event") == 0)
        return read_event(recipe, after, error);

    return error_set(error,
                     "a line begins with title, cpu, event, 'assumes no-smt' or 'NAME =', not "
                     "with '%.60s'",
                     line);
}

static bool add_line(struct recipe *recipe, char *raw, struct error *error) {
    size_t start = recipe->text.length;
    raw[strcspn(raw, "#")] = '\0';

    for (const char *word; (word = strsep(&raw, SPACE));) {
        text_add(&recipe->text, *word && recipe->text.length > start ? " " : "");
        text_add_clean(&recipe->text, word);
    }

    if (recipe->text.length == start)
        return true;

    char *line = (char *)arena_copy(&recipe->strings, text_string(&recipe->text) + start);
    text_add_char(&recipe->text, '\n');
    return line ? read_line(recipe, line, error) : out_of_memory(error);
}

static bool add_lines(struct recipe *recipe, char *at, struct error *error) {
    struct error reason;
    for (unsigned number = 1; *at; number++) {
        char *line = at, *end = at + strcspn(at, "\r\n");
        at = end + (has_prefix(end, "\r\n") ? 2 : *end != '\0');
        *end = '\0';

        uint32_t terms = recipe->terms.count;
        if (!add_line(recipe, line, &reason))
            return error_set(error, "line %u: %s", number, reason.text);
        if (recipe->terms.count > terms)
            recipe->terms.items[terms].line = number;
    }

    return !recipe->text.failed || out_of_memory(error);
}

static bool find_required(const struct recipe *recipe, const char *name, uint32_t *term,
                          struct error *error) {
    *term = find_term(recipe, name, strlen(name));
    return (*term != FORMULA_NO_NAME && recipe->terms.items[*term].events) ||
           error_set(error, "it does not work out '%s' from any event", name);
}

static bool find_parts(struct recipe *recipe, struct error *error) {
    for (enum topdown_part part = 0; part < TOPDOWN_PARTS; part++) {
        const char *name = topdown_parts[part].name;
        if (part > TOPDOWN_BE_BOUND)
            recipe->parts[part] = find_term(recipe, name, strlen(name));
        else if (!find_required(recipe, name, &recipe->parts[part], error))
            return false;
    }

    return find_required(recipe, "slots", &recipe->slots, error);
}

/* A formula that nothing uses is most likely a part's, with the name misspelt. */
static bool check_formulas_used(const struct recipe *recipe, struct error *error) {
    for (uint32_t i = 0; i < recipe->terms.count; i++) {
        const struct recipe_term *term = &recipe->terms.items[i];
        struct nearest nearest = {.typed = term->name};
        bool used = term->used || !term->formula.steps.count || i == recipe->slots;

        for (enum topdown_part part = 0; !used && part < TOPDOWN_PARTS; part++) {
            used = recipe->parts[part] == i;
            nearest_offer(&nearest, topdown_parts[part].name);
        }

        if (!used)
            return error_set(error, "line %u: '%.60s' is never used; did you mean '%s'?",
                             term->line, term->name, nearest.best);
    }

    return true;
}

struct recipe *recipe_parse(const char *bytes, size_t length, struct error *error) {
    if (length > RECIPE_LIMIT_BYTES || memchr(bytes, '\0', length)) {
        error_format(error, "a recipe is UTF-8 text of at most %d bytes", RECIPE_LIMIT_BYTES);
        return NULL;
    }

    struct recipe *recipe = calloc(1, sizeof *recipe);
    char *copy = strndup(bytes, length);
    bool parsed = (recipe && copy) || out_of_memory(error);
    if (parsed) {
        recipe->title = "untitled";
        parsed = add_lines(recipe,
                           copy + (has_prefix(copy, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0),
                           error) &&
                 find_parts(recipe, error) && check_formulas_used(recipe, error);
    }

    free(copy);
    if (parsed)
        return recipe;

    recipe_free(recipe);
    return NULL;
}

void recipe_free(struct recipe *recipe) {
    if (!recipe)
        return;

    for (uint32_t i = 0; i < recipe->terms.count; i++)
        free(recipe->terms.items[i].formula.steps.items);

    free(recipe->terms.items);
    free(recipe->events.items);
    free(recipe->cpus.items);
    text_free(&recipe->text);
    arena_free(&recipe->strings);
    free(recipe);
}

bool recipe_suits(const struct recipe *recipe, const char *cpu) {
    for (uint32_t i = 0; i < recipe->cpus.count; i++) {
        if (fnmatch(recipe->cpus.items[i], cpu, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

/* Level 2 comes in pairs, and one that the recipe leaves out is the rest of their parent. */
static bool is_remainder(const struct recipe *recipe, enum topdown_part part,
                         enum topdown_part *twin) {
    *twin = TOPDOWN_HEAVY_OPS + ((part - TOPDOWN_HEAVY_OPS) ^ 1);
    return topdown_parts[part].level == 2 && recipe->parts[part] == FORMULA_NO_NAME &&
           recipe->parts[*twin] != FORMULA_NO_NAME;
}

uint64_t recipe_needs(const struct recipe *recipe, enum topdown_part part) {
    enum topdown_part twin;
    const struct recipe_term *terms = recipe->terms.items;
    if (is_remainder(recipe, part, &twin))
        return recipe_needs(recipe, twin) | recipe_needs(recipe, topdown_parts[part].parent);

    return recipe->parts[part] == FORMULA_NO_NAME
               ? 0
               : terms[recipe->parts[part]].events | terms[recipe->slots].events;
}

/* Scaled counts and the formulas' own approximations can stray outside what is possible. */
static double clamp(double share, double most) {
    return isfinite(share) && !isnan(most) ? fmin(fmax(share, 0), most) : NAN;
}

/* Level 1 shares out all the slots. A sum far from 1 means that the events do not count what the
 * recipe expects, as on another CPU. One that lacks a share may be low. */
static bool adds_up(const struct recipe *recipe, const double *values) {
    double sum = 0;
    bool whole = true;
    for (enum topdown_part part = 0; topdown_parts[part].level == 1; part++) {
        if (recipe->parts[part] == FORMULA_NO_NAME)
            continue;

        double share = clamp(values[recipe->parts[part]], 1);
        if (isnan(share))
            whole = false;
        else
            sum += share;
    }
    return sum <= 1 + RECIPE_SUM_TOLERANCE && (!whole || sum >= 1 - RECIPE_SUM_TOLERANCE);
}

/* A term that needs a missing count is NaN. */
static void evaluate_terms(const struct recipe *recipe, const double *counts, double *values) {
    uint64_t missing = 0;
    for (uint32_t i = 0; i < recipe->events.count; i++)
        missing |= (uint64_t)(isnan(counts[i]) != 0) << i;

    for (uint32_t i = 0; i < recipe->terms.count; i++) {
        const struct recipe_term *term = &recipe->terms.items[i];
        if (term->events & missing)
            values[i] = NAN;
        else if (term->formula.steps.count)
            values[i] = formula_value(&term->formula, values);
        else
            values[i] = counts[__builtin_ctzll(term->events)];
    }
}

double recipe_apply(const struct recipe *recipe, const double *counts, double *shares) {
    double values[RECIPE_NAME_LIMIT];
    evaluate_terms(recipe, counts, values);

    bool known = values[recipe->slots] > 0;
    for (enum topdown_part part = 0; part <= TOPDOWN_BE_BOUND; part++)
        known &= isfinite(values[recipe->parts[part]]) != 0;
    bool refused = known && !adds_up(recipe, values);
    known &= !refused;

    for (enum topdown_part part = 0; part < TOPDOWN_PARTS; part++) {
        const struct topdown_part_info *info = &topdown_parts[part];
        double most = info->level == 2 ? shares[info->parent] : 1;
        bool is_defined = recipe->parts[part] != FORMULA_NO_NAME;
        shares[part] = known && is_defined ? clamp(values[recipe->parts[part]], most) : NAN;
    }

    for (enum topdown_part part = 0, twin; part < TOPDOWN_PARTS; part++) {
        if (is_remainder(recipe, part, &twin))
            shares[part] = shares[topdown_parts[part].parent] - shares[twin];
    }

    if (refused)
        return RECIPE_REFUSED;
    return known ? values[recipe->slots] : 0;
}
