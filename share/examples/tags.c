/* A mode with a table and a finding: what is sent under each message tag. share/doc/modes.md goes
 * through it.
 *
 *     cc -shared -fPIC $(pkg-config --cflags ranktap) tags.c -o tags.so
 *     export RANKTAP_PLUGIN_PATH=$PWD
 *     CALI_CONFIG='spot(output=run.cali,tags)' mpiexec -n 4 ./app
 *     ranktap report run.cali
 */
#include <ranktap/mode.h>
#include <stdio.h>
#include <stdlib.h>

enum { SMALL_BYTES = 256 };

static const struct ranktap_option options[] = {
    {"tags", RANKTAP_BOOL, NULL, "Count the messages that are sent under each tag"},
    {0},
};

static const struct ranktap_table_column columns[] = {
    {.metric = "tags.sent.count", .key = "messages", .heading = "Messages"},
    {.metric = "tags.sent", .key = "bytes", .heading = "Sent"},
    {.metric = "tags.small", .key = "small", .heading = "Under 256 B"},
    {0},
};

static const struct ranktap_table_finding findings[] = {
    {.kind = "small_under_one_tag",
     .title = "Many small messages under one tag",
     .advice = "If several go to one rank in a row, pack them into one message",
     .column = "small",
     .above = 10000},
    {0},
};

static const struct ranktap_table table = {.name = "tags",
                                           .title = "Messages by tag",
                                           .row_heading = "Tag",
                                           .columns = columns,
                                           .findings = findings};

static const struct ranktap_host *host;

/* Each config of the string that has the option gets its own. */
struct metrics {
    uint32_t sent, small;
};

static bool tags_open(const struct ranktap_host *given, struct ranktap_channel *channel,
                      void **state) {
    struct metrics *metrics = given->enabled(channel, "tags") ? malloc(sizeof *metrics) : NULL;
    if (!metrics)
        return false;

    host = given;
    metrics->sent =
        host->metric(channel, "tags.sent", "bytes", RANKTAP_KEEP_SUM | RANKTAP_KEEP_COUNT);
    metrics->small = host->metric(channel, "tags.small", "count", RANKTAP_KEEP_SUM);
    *state = metrics;

    host->table(channel, &table);
    host->profile_mpi(channel, true);
    return true;
}

static void tags_message(struct ranktap_scope *scope, const struct ranktap_message *message) {
    const struct metrics *metrics = scope->state;
    if (message->kind != RANKTAP_SENT)
        return;

    char name[32];
    uint64_t key = (uint64_t)message->tag;
    snprintf(name, sizeof name, "tag %d", message->tag);

    host->add_to_row(table.name, key, name, metrics->sent, message->bytes_out);
    host->add_to_row(table.name, key, name, metrics->small, message->bytes_out < SMALL_BYTES);
}

const struct ranktap_mode ranktap_mode = {.abi = RANKTAP_MODE_ABI,
                                          .name = "tags",
                                          .help = "Messages by tag",
                                          .options = options,
                                          .open = tags_open,
                                          .message = tags_message,
                                          .close = free};
