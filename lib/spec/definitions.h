/* Options and configs that a program or a file defines, in Caliper's JSON. */
#pragma once

#include "base/json_tree.h"
#include "spec/query.h"

struct defined_option {
    struct ranktap_option option;
    const struct query_column *columns;
    const struct json_tree *inherited; /* The names of options that it switches on, or NULL. */
    const char *unserved;              /* What is left out of it, or "". */
    const struct defined_option *earlier;
};

struct defined_config {
    const char *name, *help;
    const char *configs;  /* Those of the catalogue that stand for it, as a config string. */
    const char *defaults; /* Options, likewise. */
    const char *unserved;
    const struct defined_config *earlier;
};

/* Start from {0}. Additions go in front, so a copy can grow without changing the original. */
struct definitions {
    const struct defined_option *options;
    const struct defined_config *configs;
};

/* What these add lives in `arena`. Each takes one definition or a list of them. */
typedef bool definitions_adder(struct definitions *definitions, const struct json_tree *json,
                               struct arena *arena, struct error *error);
definitions_adder definitions_add_options, definitions_add_configs;
/* The file holds configs, or an object with the lists "options" and "configs". */
bool definitions_load(struct definitions *definitions, const char *path, struct arena *arena,
                      struct error *error) MUST_CHECK;

/* The latest of that name, or NULL. */
const struct defined_option *definitions_find_option(const struct definitions *definitions,
                                                     const char *name);
const struct defined_config *definitions_find_config(const struct definitions *definitions,
                                                     const char *name);
