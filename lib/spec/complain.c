#include "spec/complain.h"

#include "base/nearest.h"

#include <stdlib.h>
#include <string.h>

/* A top-level option is checked for each config. Definitions may add several things that are not
 * served at one position. */
static bool is_known(const struct spec *spec, const struct spec_problem *problem) {
    for (uint32_t i = 0; i < spec->problems.count; i++) {
        const struct spec_problem *known = &spec->problems.items[i];
        if (known->position == problem->position && known->fault == problem->fault &&
            (known->fault != SPEC_NOT_SERVED || strcmp(known->text, problem->text) == 0))
            return true;
    }
    return false;
}

void complain(struct parser *parser, enum spec_fault fault, size_t offset, const char *format,
              ...) {
    struct spec *spec = parser->spec;
    if (fault == SPEC_SYNTAX) { /* It alone explains why nothing is used. */
        spec->syntax_error = true;
        spec->problems.count = 0;
    }

    if (spec->problems.count == SPEC_PROBLEM_LIMIT)
        return;

    struct spec_problem problem = {fault, 1, NULL};
    for (size_t i = 0; i < offset && parser->text[i]; i++)
        problem.position += (parser->text[i] & 0xc0) != 0x80;

    struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    problem.text = text_string(&text);
    problem.text = is_known(spec, &problem) ? NULL : arena_copy(&spec->strings, problem.text);

    struct spec_problem *slot = problem.text ? ARRAY_ADD(spec->problems) : NULL;
    if (slot)
        *slot = problem;
    text_free(&text);
}

void complain_of_empty_value(struct parser *parser, const struct syntax_item *item) {
    complain(parser, SPEC_DOUBT, item->offset,
             "'%.200s=' has no value, and is left out; is a shell variable unset?", item->name);
}

void complain_of_repeat(struct parser *parser, const struct syntax_item *item) {
    complain(parser, SPEC_DOUBT, item->offset, "'%s' is given more than once; the first holds",
             item->name);
}

static const struct ranktap_option *offer_options(const struct ranktap_option *options,
                                                  const void *nearest) {
    for (; options && options->name; options++)
        nearest_offer((struct nearest *)nearest, options->name);
    return NULL;
}

/* Offers every name that could stand inside the config, or with none at the top level. */
static void offer_names(struct nearest *nearest, spec_modes *modes, const struct config *config) {
    const struct config *other;
    for (size_t i = 0; !config && (other = catalogue_config(i)); i++) {
        nearest_offer(nearest, other->name);
        if (other->other_name)
            nearest_offer(nearest, other->other_name);
        catalogue_visit_options(other, offer_options, nearest);
    }

    catalogue_visit_options(config, offer_options, nearest);
    for (const struct ranktap_mode *const *mode = modes(NULL); *mode; mode++)
        offer_options((*mode)->options, nearest);
}

void complain_of_name(struct parser *parser, const struct config *config,
                      const struct syntax_item *item) {
    if (parser->spec->problems.count == SPEC_PROBLEM_LIMIT)
        return; /* Spares the search for the nearest name. */

    if (catalogue_is_caliper_name(item->name)) {
        complain(parser, SPEC_NOT_SERVED, item->offset,
                 "Caliper's '%s' is not served by this build of ranktap, and is ignored",
                 item->name);
        return;
    }

    const struct config *owner = catalogue_config_with_option(item->name);
    if (config && owner) {
        complain(parser, SPEC_MISTAKE, item->offset,
                 "'%s' is an option of %s, not of %s, and is ignored", item->name, owner->name,
                 config->name);
        return;
    }

    if (config && catalogue_find_config(item->name)) {
        complain(parser, SPEC_MISTAKE, item->offset,
                 "'%s' is a config, and is ignored inside %s(...); put it after the ')'",
                 item->name, config->name);
        return;
    }

    struct nearest nearest = {.typed = item->name};
    offer_names(&nearest, parser->spec->modes, config);
    complain(parser, SPEC_MISTAKE, item->offset,
             "unknown %s '%.200s' is ignored; did you mean '%s'?",
             config ? "option" : "config or option", item->name, nearest.best);
}

static bool asks_for_something(const struct spec_setting *setting) {
    const char *usual = setting->option->default_value;
    return strcmp(setting->value, usual ? usual : "false") != 0 && strcmp(setting->value, "0") != 0;
}

static bool is_idle(const struct spec *spec, const struct option_rule *rule) {
    bool asked = false;
    for (uint32_t i = 0; i < spec->channels.count; i++) {
        const struct spec_setting *setting =
            spec_find_setting(&spec->channels.items[i], rule->name);
        if (setting && rule->has_effect(&spec->channels.items[i]))
            return false;
        asked |= setting && asks_for_something(setting);
    }
    return asked;
}

void complain_of_idle_options(struct parser *parser) {
    const struct option_rule *rule;
    for (size_t i = 0; (rule = catalogue_rule(i)); i++) {
        const char *typed = strcasestr(parser->text, rule->name);
        if (typed && rule->has_effect && is_idle(parser->spec, rule))
            complain(parser, SPEC_MISTAKE, (size_t)(typed - parser->text),
                     "'%s' shows nothing here; %s", rule->name, rule->remedy);
    }
}

static int compare_problems(const void *left, const void *right) {
    const struct spec_problem *a = left, *b = right;
    return a->position != b->position ? COMPARE(a->position, b->position)
                                      : COMPARE(a->fault, b->fault);
}

void complain_finish(struct parser *parser) {
    for (uint32_t i = 0; !parser->spec->syntax_error && i < parser->doubts.all.count; i++) {
        const struct syntax_doubt *doubt = &parser->doubts.all.items[i];
        complain(parser, SPEC_DOUBT, doubt->offset, "%s", doubt->text);
    }
    free(parser->doubts.all.items);

    ARRAY_SORT(parser->spec->problems, compare_problems);
}
