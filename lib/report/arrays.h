/* Global Arrays traffic by array: the report's table, its JSON, and the findings. */
#pragma once

#include "report/inquiry.h"
#include "report/json.h"
#include "report/page.h"

void page_add_arrays(struct page *page, const struct summary *summary);
/* Returns false if memory runs out. */
bool json_write_arrays(struct json_stream *json, const struct summary *summary) MUST_CHECK;
void find_hot_arrays(struct inquiry *inquiry);
