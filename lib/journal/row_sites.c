#include "journal/row_sites.h"

#include <stdlib.h>
#include <string.h>

void row_site_write_name(char *name, const uint64_t *codes, uint32_t count, const char *label) {
    for (uint32_t i = 0; i < count; i++) {
        for (int shift = 60; shift >= 0; shift -= 4)
            *name++ = "0123456789abcdef"[codes[i] >> shift & 15];
        *name++ = ' ';
    }

    *name++ = '\t';
    memcpy(name, label, strlen(label) + 1);
}

uint32_t row_site_read_codes(const char *name, uint64_t *codes) {
    uint32_t count = 0;
    while (count < ROW_SITE_DEPTH && *name && *name != '\t') {
        char *end;
        codes[count] = strtoull(name, &end, 16);
        if (end == name || *end != ' ')
            break;

        count++;
        name = end + 1;
    }

    return count;
}
