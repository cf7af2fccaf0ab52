#include "table/glyphs.h"

#include <math.h>

static unsigned steps_of(double share, unsigned steps) {
    return (unsigned)lround(fmin(1, fmax(0, share)) * steps);
}

void glyphs_add_bar(struct text *text, double share) {
    static const char *const ends[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    unsigned eighths = steps_of(share, 80);
    for (unsigned i = 0; i < eighths / 8; i++)
        text_add(text, "█");
    text_add(text, ends[eighths % 8]);
}

void glyphs_add_level(struct text *text, double share) {
    static const char *const levels[] = {"_", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    text_add(text, isnan(share) ? "" : levels[steps_of(share, 8)]);
}

void glyphs_add_shade(struct text *text, double share) {
    static const char *const shades[] = {"░", "░", "▒", "▓", "█"};
    if (!isnan(share))
        text_add(text, share > 0 ? shades[steps_of(share, 4)] : "·");
}
