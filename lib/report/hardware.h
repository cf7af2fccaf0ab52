/* The report's sections on counters, top-down and placement, as text and as JSON. Each adds nothing
 * for a profile that lacks them. */
#pragma once

#include "report/json.h"
#include "report/page.h"

void page_add_counters(struct page *page, const struct summary *summary);
void page_add_placement(struct page *page, const struct summary *summary);

/* The keys of one region; for PROFILE_ROOT, those of the run. */
void json_write_counters(struct json_stream *json, const struct summary *summary, uint32_t node);
/* False when memory runs out. */
bool json_write_placement(struct json_stream *json, const struct summary *summary);
