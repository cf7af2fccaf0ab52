/* Parts of the JSON report that modes and other commands write too. When memory runs out they set
 * `failed` in the stream's scratch. */
#pragma once

#include "table/json.h"
#include "tools/report/findings/findings.h"
#include "tools/report/mode.h"

/* "findings", and "findings_note" if there is one. */
void json_write_findings(struct json_stream *json, const struct findings *findings,
                         const struct profile *profile);
/* The table's rows under its `json_key`, or nothing if the run has no such table. */
void json_write_sheet(struct json_stream *json, const struct report_table *table,
                      const struct summary *summary, const struct render_options *options);
/* The run's keys from the built-in modes and from plug-ins. */
void json_write_modes(struct json_stream *json, const struct summary *summary,
                      const struct render_options *options);
