/* The formats of `ranktap scaling` and `ranktap diff`. Each returns false when memory runs out. */
#pragma once

#include "tools/report/compare/diff.h"
#include "tools/report/compare/scaling.h"
#include "tools/report/render.h"

bool scaling_write_text(FILE *out, const struct scaling *scaling,
                        const struct render_options *options);
bool scaling_write_json(FILE *out, const struct scaling *scaling);
bool scaling_write_html(FILE *out, const struct scaling *scaling);
bool diff_write_text(FILE *out, const struct diff *diff, const struct render_options *options);
bool diff_write_json(FILE *out, const struct diff *diff);
bool diff_write_html(FILE *out, const struct diff *diff);
