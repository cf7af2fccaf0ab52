/* The parts of the JSON report. Each adds nothing for a profile that lacks its data, and those that
 * return a value return false when memory runs out. */
#pragma once

#include "table/json.h"
#include "tools/report/findings/findings.h"
#include "tools/report/render.h"

/* An object of seconds: min, avg, max and max_rank. */
void json_write_time(struct json_stream *json, const char *key, struct spread time);
/* "findings", and "findings_note" if there is one. */
void json_write_findings(struct json_stream *json, const struct findings *findings,
                         const struct profile *profile);
/* The keys of one region; for PROFILE_ROOT, those of the run. */
void json_write_counters(struct json_stream *json, const struct summary *summary, uint32_t node);
bool json_write_placement(struct json_stream *json, const struct summary *summary);
bool json_write_code(struct json_stream *json, const struct summary *summary,
                     const struct render_options *options);
bool json_write_arrays(struct json_stream *json, const struct summary *summary) MUST_CHECK;
void json_write_gpu(struct json_stream *json, const struct summary *summary);
