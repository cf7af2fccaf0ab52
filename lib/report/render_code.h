/* The parts of the reports that show sampled stacks and call sites. */
#pragma once

#include "report/json.h"
#include "report/page.h"

void page_add_code(struct page *page, const struct summary *summary);
/* False when memory runs out. */
bool json_write_code(struct json_stream *json, const struct summary *summary,
                     const struct render_options *options);
