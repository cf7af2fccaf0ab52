/* What the GPUs did, by rank and by kernel. */
#pragma once

#include "report/json.h"
#include "report/page.h"

void page_add_gpu(struct page *page, const struct summary *summary);
void json_write_gpu(struct json_stream *json, const struct summary *summary);
