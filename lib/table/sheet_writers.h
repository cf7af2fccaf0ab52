/* An empty sheet for each format. Fill it, then call sheet_finish. */
#pragma once

#include "table/csv.h"
#include "table/json.h"
#include "table/sheet.h"
#include "table/table.h"

/* Adds the columns and cells to `table`, for the caller to lay out. */
struct sheet sheet_for_text(struct table *table, bool is_short);
/* Writes an array of objects under `key`. */
struct sheet sheet_for_json(struct json_stream *json, const char *key);
/* Writes the object that share/page/sheets.js draws, as an element of an array. */
struct sheet sheet_for_page(struct json_stream *json, const char *id);
struct sheet sheet_for_csv(struct csv *csv);
