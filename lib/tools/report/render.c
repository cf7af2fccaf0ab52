#include "tools/report/render.h"

enum { USUAL_WIDTH = 100, NARROWEST_NAME = 16 };

struct outline_options render_function_order(const struct render_options *options) {
    return (struct outline_options){.sort = options->sorted ? options->outline.sort : SORT_TIME,
                                    .min_share = options->outline.min_share};
}

size_t render_width(const struct render_options *options) {
    return options->width ? options->width : USUAL_WIDTH;
}

size_t render_width_less(const struct render_options *options, size_t used) {
    if (options->all)
        return SIZE_MAX;

    size_t width = render_width(options);
    return width > used + NARROWEST_NAME ? width - used : NARROWEST_NAME;
}
