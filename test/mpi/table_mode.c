/* A plug-in that fills tables in each of the three ways, with names that must stay plain text. */
#include <ranktap/mode.h>

#define AWKWARD "=<img src=x onerror=window.ran=1>\"\033[2J"

static const struct ranktap_host *host;
static uint32_t bytes, cost, tokens;
static unsigned messages;

static const struct ranktap_table_column columns[] = {
    {.metric = "ledger.bytes", .key = "bytes", .heading = "Volume"},
    {.metric = "ledger.bytes.count", .key = "messages", .heading = AWKWARD, .drop_order = 1},
    {.metric = "ledger.cost", .key = "cost", .heading = "Cost", .across = RANKTAP_ACROSS_MAX},
    {0}};

static const struct ranktap_table_finding findings[] = {
    {.kind = "costly_way",
     .title = "Costly " AWKWARD,
     .advice = "Avoid " AWKWARD,
     .time_column = "cost",
     .above_share = 0.5,
     .saves = 1},
    {.kind = "much", .title = "Much", .advice = "Send less", .column = "bytes", .above = 3999},
    {.kind = "more", .title = "More", .advice = "Send less", .column = "bytes", .above = 4000},
    {0}};

static const struct ranktap_table ways = {"ledger.ways", "Ways " AWKWARD, "Way", columns, findings};
static const struct ranktap_table faulty = {.name = "ledger.faulty"};

static bool ledger_open(const struct ranktap_host *given, struct ranktap_channel *channel,
                        void **state) {
    (void)state;
    host = given;
    if (!host->enabled(channel, "ledger"))
        return false;

    const unsigned sum = RANKTAP_KEEP_SUM;
    bytes = host->shared_metric(channel, "ledger.bytes", "bytes", sum | RANKTAP_KEEP_COUNT);
    cost = host->shared_metric(channel, "ledger.cost", "ns", sum);
    tokens = host->shared_metric(channel, "ledger.tokens", "token", sum);

    host->table(channel, &ways);
    if (host->enabled(channel, "ledger.faulty"))
        host->table(channel, &faulty);
    host->show(channel, "ledger.credits", RANKTAP_IN_TABLE);

    host->fact(channel, "ledger.motto", AWKWARD);
    host->profile_mpi(channel, true);
    return true;
}

static void ledger_thread_start(struct ranktap_scope *scope) { host->listen(scope, true); }

static void ledger_message(struct ranktap_scope *scope, const struct ranktap_message *message) {
    (void)scope;
    if (message->kind == RANKTAP_SENT) {
        host->add_to_row(ways.name, 1, AWKWARD, bytes, message->bytes_out);
        host->add_to_row(ways.name, 1, AWKWARD, cost, UINT64_C(100000000000));
        messages++;
    } else if (message->kind == RANKTAP_RECEIVED) {
        host->add_to_row(ways.name, 2, "in", bytes, message->bytes_in / 2);
        host->credit(&(struct ranktap_credit){0, tokens, 3, "ledger.credits", "received"});
    }
}

static void ledger_flush(void *state, struct ranktap_channel *channel) {
    (void)state;
    const char *const path[] = {"ledger.final", "outer", "inner", NULL};
    host->table_value(channel, path, "ledger.level", "", messages + 0.5);
    host->fact(channel, "ledger.role", messages ? "sender" : "receiver");
}

static const struct ranktap_option options[] = {
    {"ledger", RANKTAP_BOOL, NULL, "Fill tables"},
    {"ledger.faulty", RANKTAP_BOOL, NULL, "Describe a table wrongly too"},
    {0}};

const struct ranktap_mode ranktap_mode = {.abi = RANKTAP_MODE_ABI,
                                          .name = "ledger",
                                          .help = "A test",
                                          .options = options,
                                          .open = ledger_open,
                                          .thread_start = ledger_thread_start,
                                          .message = ledger_message,
                                          .flush = ledger_flush};
