/* Checks the text that a config prints. */
#pragma once

#include "sample.h"

#include "spec/parse.h"
#include "spec/registry.h"
#include "summary/caliper_text.h"

/* Frees the profile. */
static inline void assert_prints(const char *config, struct profile *profile,
                                 const char *expected) {
    struct spec spec = {.modes = registry_modes};
    spec_parse(&spec, config);
    assert_int_equal(spec.problems.count, 0);

    struct text text = {0};
    profile_finish(profile);
    caliper_text_write(profile, &spec.channels.items[0], &text);
    assert_false(text.failed);
    assert_string_equal(text_string(&text), expected);

    text_free(&text);
    profile_free(profile);
    spec_free(&spec);
}
