#include "base/ranges.h"

void ranges_add(struct text *text, bool starts_list, uint32_t first, uint32_t last) {
    if (!starts_list)
        text_add_char(text, ',');

    text_add_u64(text, first);
    if (last > first) {
        text_add_char(text, '-');
        text_add_u64(text, last);
    }
}
