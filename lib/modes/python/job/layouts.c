#include "modes/python/job/layouts.h"

#include "base/compiler.h"

/* clang-format off */
static const struct python_layout layouts[] = {
    {.minor_version = 9, .calls = CALL_PER_FRAME, .line_format = LINES_BY_START,
     .first_state = 8,
     .state = {.thread = 176, .frame = 24, .has_pthread = true},
     .frame = {.bytes = 108, .caller = 24, .code = 32, .globals = 48,
               .instruction = 104, .index_bytes = 1},
     .code = {.bytes = 128, .name = 112, .file = 104, .first_line = 40, .line_table = 120},
     .characters = {.ascii = 48, .other = 72}},

    {.minor_version = 10, .calls = CALL_PER_FRAME, .line_format = LINES_BY_LENGTH,
     .first_state = 8,
     .state = {.thread = 176, .frame = 24, .has_pthread = true},
     .frame = {.bytes = 100, .caller = 24, .code = 32, .globals = 48,
               .instruction = 96, .index_bytes = 2},
     .code = {.bytes = 128, .name = 112, .file = 104, .first_line = 40, .line_table = 120},
     .characters = {.ascii = 48, .other = 72}},

    {.minor_version = 11, .calls = CALL_ENDS_AT_FLAG, .line_format = LINES_WITH_COLUMNS,
     .first_state = 16,
     .state = {.thread = 160, .frame = 56, .has_record = true},
     .record = {.frame = 8, .outer = 16},
     .frame = {.bytes = 69, .caller = 48, .code = 32, .globals = 8, .instruction = 56,
               .ends_call = 68, .least_end_value = 1},
     .code = {.bytes = 172, .name = 128, .file = 112, .first_line = 72, .line_table = 136,
              .instructions = 184, .body_start = 168},
     .characters = {.ascii = 48, .other = 72}},

    {.minor_version = 12, .calls = CALL_ENDS_AT_MARKER, .line_format = LINES_WITH_COLUMNS,
     .first_state = 72,
     .state = {.thread = 144, .frame = 56, .has_record = true},
     .record = {.frame = 0, .outer = 8},
     .frame = {.bytes = 71, .caller = 8, .code = 0, .globals = 24, .instruction = 56,
               .ends_call = 70, .least_end_value = 3},
     .code = {.bytes = 180, .name = 128, .file = 112, .first_line = 68, .line_table = 136,
              .instructions = 192, .body_start = 176},
     .characters = {.ascii = 40, .other = 56}},

    {.minor_version = 13, .calls = CALL_ENDS_AT_MARKER, .line_format = LINES_WITH_COLUMNS,
     .first_state = 7344,
     .state = {.thread = 160, .frame = 72},
     .frame = {.bytes = 71, .caller = 8, .code = 0, .globals = 24, .instruction = 56,
               .ends_call = 70, .least_end_value = 3},
     .code = {.bytes = 188, .name = 128, .file = 112, .first_line = 68, .line_table = 136,
              .instructions = 200, .body_start = 184},
     .characters = {.ascii = 40, .other = 56}},

    {.minor_version = 14, .calls = CALL_ENDS_AT_MARKER, .line_format = LINES_WITH_COLUMNS,
     .first_state = 7344,
     .state = {.thread = 160, .frame = 72},
     .frame = {.bytes = 75, .caller = 8, .code = 0, .globals = 24, .instruction = 56,
               .ends_call = 74, .least_end_value = 3},
     .code = {.bytes = 196, .name = 128, .file = 112, .first_line = 68, .line_table = 136,
              .instructions = 208, .body_start = 192},
     .characters = {.ascii = 40, .other = 56}},
};
/* clang-format on */

const struct python_layout *python_layout_of(unsigned major_version, unsigned minor_version) {
    for (size_t i = 0; major_version == 3 && i < COUNT_OF(layouts); i++) {
        if (layouts[i].minor_version == minor_version)
            return &layouts[i];
    }

    return NULL;
}
