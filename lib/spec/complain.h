/* Words for what is wrong with a config string. Each adds to the spec's problems. */
#pragma once

#include "spec/spec.h"
#include "spec/syntax.h"

struct parser {
    struct spec *spec;
    const char *text; /* As typed. */
    struct syntax_doubts doubts;
};

/* `offset` is in bytes of the typed text. */
void complain(struct parser *parser, enum spec_fault fault, size_t offset, const char *format, ...)
    PRINTF_LIKE(4, 5);

void complain_of_empty_value(struct parser *parser, const struct syntax_item *item);
void complain_of_repeat(struct parser *parser, const struct syntax_item *item);
/* For an unknown name. `config` is NULL at the top level. */
void complain_of_name(struct parser *parser, const struct config *config,
                      const struct syntax_item *item);
/* Options that are valid but serve no config of the string would waste a run without a word. */
void complain_of_idle_options(struct parser *parser);
/* Adds the doubts, last so that they never crowd a mistake out of the list, and sorts all. */
void complain_finish(struct parser *parser);
