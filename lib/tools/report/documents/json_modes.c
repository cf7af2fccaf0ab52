/* What modes and plug-ins add to a run in JSON, and in the data of the HTML page. */
#include "tools/report/documents/json_sections.h"

#include "table/sheet_writers.h"
#include "tools/report/plugin_tables.h"

#include <string.h>

static void write_sheet(struct json_stream *json, struct sheet sheet,
                        const struct table_request *request) {
    json->scratch.failed |=
        !report_table_write(&sheet, request->table, request->summary, request->options);
}

void json_write_sheet(struct json_stream *json, const struct report_table *table,
                      const struct summary *summary, const struct render_options *options) {
    write_sheet(json, sheet_for_json(json, table->json_key),
                &(struct table_request){table, summary, options});
}

static void write_mode(struct json_stream *json, const struct report_mode *mode,
                       const struct summary *summary, const struct render_options *options) {
    if (mode->write_json) {
        mode->write_json(json, summary, options);
        return;
    }

    for (const struct report_table *const *table = mode->tables; table && *table; table++) {
        if ((*table)->json_key)
            json_write_sheet(json, *table, summary, options);
    }
}

static void write_units(struct json_stream *json, const struct plugin_table *table,
                        const struct profile *profile) {
    json_stream_open(json, "units", '{');
    for (const struct ranktap_table_column *column = table->description.columns; column->metric;
         column++) {
        const char *unit = plugin_column_unit(profile, column);
        json_stream_key(json, plugin_column_key(column));
        json_stream_string(json, NULL, strcmp(unit, "ns") == 0 ? "s" : unit);
    }

    json_stream_close(json, '}');
}

static void write_plugin_tables(struct json_stream *json, const struct plugin_tables *tables,
                                const struct summary *summary,
                                const struct render_options *options) {
    json_stream_open_line(json, "tables", '{');
    for (uint32_t i = 0; i < tables->all.count; i++) {
        const struct plugin_table *table = &tables->all.items[i];
        json->new_line = true;
        json_stream_key(json, table->table.name);

        json_stream_open(json, NULL, '{');
        json_stream_string(json, "title", table->description.title);
        write_units(json, table, summary->profile);
        write_sheet(json, sheet_for_json(json, "rows"),
                    &(struct table_request){&table->table, summary, options});
        json_stream_close(json, '}');
    }

    json_stream_close(json, '}');
}

static void write_for_programs(struct json_stream *json, const struct plugin_tables *plugins,
                               const struct summary *summary,
                               const struct render_options *options) {
    for (const struct report_mode *const *mode = report_modes(); *mode; mode++)
        write_mode(json, *mode, summary, options);

    if (plugins->all.count)
        write_plugin_tables(json, plugins, summary, options);
    json_write_sheet(json, &plugin_facts_table, summary, options);
}

static void write_mode_sheets(struct json_stream *json, const struct report_mode *mode,
                              const struct summary *summary, const struct render_options *options) {
    json_stream_open_line(json, NULL, '{');
    json_stream_string(json, "name", mode->name);
    json_stream_bool(json, "before_messages", mode->order < ORDER_OF_MESSAGES);

    json_stream_open(json, "sheets", '[');
    for (const struct report_table *const *table = mode->tables; table && *table; table++) {
        if (!(*table)->not_on_page)
            write_sheet(json, sheet_for_page(json, (*table)->name),
                        &(struct table_request){*table, summary, options});
    }

    json_stream_close(json, ']');
    json_stream_close(json, '}');
}

static void write_plugin_sheets(struct json_stream *json, const struct plugin_tables *plugins,
                                const struct summary *summary,
                                const struct render_options *options) {
    struct text id = {0};
    json_stream_open_line(json, "plugin_sheets", '[');

    /* With the prefix, no plug-in can take the id of another section. */
    for (uint32_t i = 0; i < plugins->all.count; i++) {
        const struct report_table *table = &plugins->all.items[i].table;
        text_truncate(&id, 0);
        text_printf(&id, "table-%s", table->name);
        write_sheet(json, sheet_for_page(json, text_string(&id)),
                    &(struct table_request){table, summary, options});
    }

    write_sheet(json, sheet_for_page(json, plugin_facts_table.name),
                &(struct table_request){&plugin_facts_table, summary, options});
    json_stream_close(json, ']');

    json->scratch.failed |= id.failed;
    text_free(&id);
}

static void write_for_page(struct json_stream *json, const struct plugin_tables *plugins,
                           const struct summary *summary, const struct render_options *options) {
    for (const struct report_mode *const *mode = report_modes(); *mode; mode++) {
        if ((*mode)->write_page_json)
            (*mode)->write_page_json(json, summary, options);
    }

    json_stream_open_line(json, "modes", '[');
    for (const struct report_mode *const *mode = report_modes(); *mode; mode++)
        write_mode_sheets(json, *mode, summary, options);
    json_stream_close(json, ']');

    write_plugin_sheets(json, plugins, summary, options);
}

void json_write_modes(struct json_stream *json, const struct summary *summary,
                      const struct render_options *options) {
    struct plugin_tables plugins;
    json->scratch.failed |= !plugin_tables_list(&plugins, summary->profile);

    if (options->for_page)
        write_for_page(json, &plugins, summary, options);
    else
        write_for_programs(json, &plugins, summary, options);

    plugin_tables_free(&plugins);
}
