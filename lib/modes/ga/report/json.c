/* The key "arrays" of the JSON report. */
#include "tools/report/documents/json_sections.h"

#include "modes/ga/names.h"
#include "modes/ga/report/arrays.h"
#include "table/units.h"

#include <stdlib.h>

static void write_owners(struct json_stream *json, const struct summary *summary, uint32_t row) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    json_stream_open(json, "owners", '[');

    for (uint32_t node = nodes[row].first_child; node != PROFILE_NONE;
         node = nodes[node].next_sibling) {
        struct array_owner owner = array_owner_at(summary, node);
        if (!(owner.bytes > 0))
            continue;

        json_stream_open(json, NULL, '{');
        json_stream_count(json, "rank", owner.first);
        if (owner.last > owner.first)
            json_stream_count(json, "last_rank", owner.last);

        json_stream_number(json, "bytes", owner.bytes);
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
}

bool json_write_arrays(struct json_stream *json, const struct summary *summary) {
    if (profile_find_node(summary->profile, PROFILE_TABLES, GA_ARRAY) == PROFILE_NONE)
        return true;

    array_uses uses;
    bool listed = arrays_list(&uses, summary);
    json_stream_open_line(json, "arrays", '[');

    for (uint32_t i = 0; i < uses.count; i++) {
        const struct array_use *use = &uses.items[i];
        json_stream_open_line(json, NULL, '{');
        json_stream_string(json, "name", use->name);
        json_stream_number(json, "operations", use->operations);
        json_stream_number(json, "bytes", array_bytes(use));
        json_stream_number(json, "local_bytes", use->local_bytes);
        json_stream_number(json, "remote_bytes", use->remote_bytes);
        json_stream_number(json, "timed_operations", use->timed);
        json_stream_number(json, "latency", use->latency_ns / UNITS_SECOND);
        json_stream_number(json, "waits", summary_total(summary, use->row, GA_WAIT ".count"));
        json_stream_number(json, "wait_time", use->wait_ns / UNITS_SECOND);
        write_owners(json, summary, use->row);
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
    free(uses.items);
    return listed;
}
