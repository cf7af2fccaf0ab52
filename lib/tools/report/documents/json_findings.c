/* Findings as JSON, for reports and for the analysis of a trace. */
#include "tools/report/documents/json_sections.h"

#include "table/units.h"

static void write_code(struct json_stream *json, const struct finding_code *code) {
    if (!code->function.length)
        return;

    json_stream_open(json, "code", '{');
    json_stream_string(json, "function", text_string(&code->function));
    if (code->location.length)
        json_stream_string(json, "location", text_string(&code->location));
    json_stream_close(json, '}');
}

static void write_finding(struct json_stream *json, const struct finding *finding,
                          const struct profile *profile, profile_number run_ns) {
    json_stream_open_line(json, NULL, '{');
    json_stream_string(json, "kind", finding->kind->key);
    json_stream_path(json, profile, finding->node);
    write_code(json, &finding->code);
    if (finding->file.length)
        json_stream_string(json, "file", text_string(&finding->file));
    json_stream_ranks(json, "ranks", &finding->ranks);
    json_stream_number(json, "seconds", finding->saving_ns / UNITS_SECOND);
    json_stream_number(json, "share", finding->saving_ns / run_ns);
    json_stream_string(json, "title", finding->kind->title);
    json_stream_string(json, "evidence", text_string(&finding->evidence));
    if (finding->details.length)
        json_stream_string(json, "details", text_string(&finding->details));
    json_stream_string(json, "advice", text_string(&finding->advice));

    struct text text = {0};
    finding_add_title(&text, finding, profile, SIZE_MAX);
    text_printf(&text, ". %s%c%s%s", text_string(&finding->evidence),
                finding->details.length ? '\n' : ' ', text_string(&finding->details),
                text_string(&finding->advice));
    json_stream_string(json, "text", text_string(&text));
    json_stream_close(json, '}');

    json->scratch.failed |= text.failed;
    text_free(&text);
}

void json_write_findings(struct json_stream *json, const struct findings *findings,
                         const struct profile *profile) {
    json_stream_open_line(json, "findings", '[');
    for (uint32_t i = 0; i < findings->all.count; i++)
        write_finding(json, &findings->all.items[i], profile, findings->run_ns);
    json_stream_close(json, ']');

    if (findings->note)
        json_stream_string(json, "findings_note", findings->note);
    if (findings->rerun)
        json_stream_string(json, "rerun", findings->rerun);
}
