#include "tools/replay/network.h"

#include "base/file.h"
#include "base/words.h"
#include "tools/replay/items.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    ANY = (1 << (NETWORK_PLATFORM + 1)) - 1,
    REAL = ANY & ~(1 << NETWORK_IDEAL),
    SIZED = ANY & ~(1 << NETWORK_PLATFORM),
    FATTREE = 1 << NETWORK_FATTREE,
    DRAGONFLY = 1 << NETWORK_DRAGONFLY,
    TORUS = 1 << NETWORK_TORUS,
};

#define TIME \
    { QUANTITY_SECONDS, 0, 1000 }
#define RATE \
    { QUANTITY_RATE, 1, 1e15 }
#define SIZE \
    { QUANTITY_BYTES, 0, 1 << 30 }
#define FIELD(name) #name, offsetof(struct network, name)
#define RANGE_FIELD(name) #name, offsetof(struct network_range, name)

static const struct network_setting settings[] = {
    {FIELD(bandwidth), RATE, REAL &SIZED},
    {FIELD(latency), TIME, REAL &SIZED},
    {FIELD(duplex), RATE, REAL &SIZED},
    {FIELD(node_bandwidth), RATE, REAL},
    {FIELD(node_latency), TIME, REAL},
    {FIELD(eager_limit), SIZE, ANY},
    {FIELD(overhead), TIME, ANY},
    {FIELD(nic_delay), TIME, REAL},
    {FIELD(rendezvous_delay), TIME, REAL},
    {FIELD(copy), TIME, ANY},
    {FIELD(latency_factor), {QUANTITY_FACTOR, 0, 1e6}, REAL},
    {FIELD(bandwidth_factor), {QUANTITY_FACTOR, 1e-6, 1e6}, REAL},
    {FIELD(nodes), {QUANTITY_COUNT, 1, NETWORK_NODE_LIMIT}, SIZED},
    {FIELD(switch_nodes), {QUANTITY_COUNT, 1, 1024}, FATTREE | DRAGONFLY},
    {FIELD(taper), {QUANTITY_FACTOR, 1, 1024}, FATTREE | DRAGONFLY},
    {FIELD(levels), {QUANTITY_COUNT, 2, 4}, FATTREE},
    {FIELD(routers), {QUANTITY_COUNT, 1, 256}, DRAGONFLY},
    {FIELD(dimensions), {QUANTITY_COUNT, 1, NETWORK_DIMENSION_LIMIT}, TORUS},
};

static const struct network_setting range_settings[] = {
    {RANGE_FIELD(from), SIZE, REAL},
    {RANGE_FIELD(delay), {QUANTITY_SECONDS, -1000, 1000}, REAL},
    {RANGE_FIELD(efficiency), {QUANTITY_FACTOR, 1e-6, 1e6}, REAL},
    {RANGE_FIELD(send), TIME, REAL},
    {RANGE_FIELD(send_copy), TIME, REAL},
    {RANGE_FIELD(receive), TIME, REAL},
    {RANGE_FIELD(receive_copy), TIME, REAL},
    {RANGE_FIELD(linger), TIME, REAL},
};

static const char *const kind_names[] = {"ideal", "flat", "fattree", "dragonfly", "torus"};
static const struct network_range plain_range = {.efficiency = 1};

struct network network_default(enum network_kind kind) {
    return (struct network){.kind = kind,
                            .bandwidth = 25e9,
                            .latency = 1e-6,
                            .node_bandwidth = 25e9,
                            .node_latency = 200e-9,
                            .eager_limit = 65536,
                            .latency_factor = 1,
                            .bandwidth_factor = 1,
                            .taper = 1,
                            .levels = 2,
                            .dimensions = 3};
}

struct network_range network_range_at(const struct network *network, double bytes) {
    uint32_t count = network->range_count;
    while (count && network->ranges[count - 1].from > bytes)
        count--;
    return count ? network->ranges[count - 1] : plain_range;
}

static const struct network_setting *find(const struct network_setting *table, size_t count,
                                          unsigned kinds, const char *what, const char *name,
                                          struct error *error) {
    const char *names[COUNT_OF(settings)];
    for (size_t i = 0; i < count; i++)
        names[i] = table[i].kinds & kinds ? table[i].name : NULL;
    int index = items_choose(what, name, names, count, error);
    return index < 0 ? NULL : &table[index];
}

const struct network_setting *network_find_setting(const struct network *network, const char *name,
                                                   struct error *error) {
    return find(settings, COUNT_OF(settings), 1u << network->kind, "a setting of this network",
                name, error);
}

static double *field(const void *owner, const struct network_setting *setting) {
    return (double *)((const char *)owner + setting->offset);
}

static bool read_field(void *owner, const struct network_setting *setting, const char *text,
                       struct error *error) {
    return setting &&
           quantity_read(setting->name, text, setting->rule, field(owner, setting), error);
}

static bool read_range_setting(void *range, const struct syntax_item *item, struct error *error) {
    return read_field(range,
                      find(range_settings, COUNT_OF(range_settings), ANY, "a setting of a range",
                           item->name, error),
                      item->value, error);
}

static bool read_range(struct network *network, const char *text, struct error *error) {
    struct network_range range = plain_range;
    if (!items_read(text, read_range_setting, &range, error))
        return false;
    if (network->range_count == NETWORK_RANGE_LIMIT)
        return error_set(error, "a network may have at most %d ranges", NETWORK_RANGE_LIMIT);
    if (network->range_count && range.from <= network->ranges[network->range_count - 1].from)
        return error_set(error, "each range must begin at a larger size than the one before");

    network->ranges[network->range_count++] = range;
    return true;
}

static bool read_shape(struct network *network, const char *text, struct error *error) {
    memset(network->shape, 0, sizeof network->shape);
    const char *at = text;
    for (size_t i = 0; i < NETWORK_DIMENSION_LIMIT; i++) {
        char *end;
        long length = strtol(at, &end, 10);
        if (length < 1 || length > NETWORK_NODE_LIMIT)
            break;

        network->shape[i] = (uint32_t)length;
        if (!*end)
            return true;
        if (*end != 'x' && *end != 'X')
            break;

        at = end + 1;
    }

    return error_set(error, "shape needs up to %d lengths, such as 8x8x4, not '%s'",
                     NETWORK_DIMENSION_LIMIT, text);
}

static bool read_setting(void *context, const struct syntax_item *item, struct error *error) {
    struct network *network = context;
    const char *value = item->value ? item->value : "";
    if (network->kind != NETWORK_IDEAL && strcasecmp(item->name, "range") == 0)
        return read_range(network, value, error);
    if (network->kind == NETWORK_TORUS && strcasecmp(item->name, "shape") == 0)
        return read_shape(network, value, error);

    return read_field(network, network_find_setting(network, item->name, error), item->value,
                      error);
}

struct reading {
    struct network *network;
    bool begun, in_file;
};

static bool read_item(void *context, const struct syntax_item *item, struct error *error);

static bool read_list(struct reading reading, const char *text, struct error *error) {
    return items_read(text, read_item, &reading, error) &&
           (reading.begun || error_set(error, "it names no network"));
}

static bool read_file(struct network *network, const char *path, struct error *error) {
    struct text content = {0};

    /* A platform may be of any size, so only a file by another name is looked into. */
    bool platform = path_has_suffix(path, ".xml") && access(path, R_OK) == 0;
    bool done = platform || items_read_file(path, &content, error);
    if (platform || (done && *words_skip_space(text_string(&content)) == '<')) {
        *network = network_default(NETWORK_PLATFORM);
        snprintf(network->path, sizeof network->path, "%s", path);
    } else if (done) {
        done =
            read_list((struct reading){network, .in_file = true}, text_string(&content), error) ||
            items_add_context(error, "%s is not a valid model", path);
    }

    text_free(&content);
    return done;
}

static bool read_item(void *context, const struct syntax_item *item, struct error *error) {
    struct reading *reading = context;
    if (reading->begun)
        return read_setting(reading->network, item, error);

    reading->begun = true;

    /* A setting, with no kind before it. */
    if (!reading->in_file && item->value && !item->nested) {
        *reading->network = network_default(NETWORK_FLAT);
        return read_setting(reading->network, item, error);
    }

    const char *name = strcasecmp(item->name, "fat-tree") == 0 ? "fattree" : item->name;
    int kind = items_choose(reading->in_file ? "a network" : "a file or a network", name,
                            kind_names, COUNT_OF(kind_names), error);
    if (kind >= 0)
        *reading->network = network_default((enum network_kind)kind);
    else if (reading->in_file || access(name, F_OK) != 0 ||
             !read_file(reading->network, name, error))
        return false;

    return !item->value || items_read(item->value, read_setting, reading->network, error);
}

bool network_parse(struct network *network, const char *text, struct error *error) {
    /* The name of a file may hold spaces or commas. */
    if (strpbrk(text, " ,=()\"\\") && access(text, F_OK) == 0)
        return read_file(network, text, error);
    return read_list((struct reading){.network = network}, text, error);
}

static void add_comma(struct text *text) {
    if (text->length && text->bytes[text->length - 1] != '(')
        text_add_char(text, ',');
}

/* Those that are not as in `usual`. */
static void add_settings(struct text *text, const struct network_setting *table, size_t count,
                         const void *owner, const void *usual, const char *space) {
    for (const struct network_setting *setting = table; setting < table + count; setting++) {
        if (*field(owner, setting) == *field(usual, setting))
            continue;
        add_comma(text);
        text_printf(text, "%s%s=", space, setting->name);
        quantity_add(text, setting->rule.kind, *field(owner, setting));
    }
}

static void add_opening(struct text *text, const struct network *network, const char *space) {
    struct network usual = network_default(network->kind);
    if (settings[0].kinds & 1u << network->kind)
        usual.bandwidth = usual.latency = -1; /* Always shown. */
    text_add_printable(text, network->kind == NETWORK_PLATFORM ? network->path
                                                               : kind_names[network->kind]);
    text_add_char(text, '(');
    add_settings(text, settings, COUNT_OF(settings), network, &usual, space);

    for (size_t i = 0; i < NETWORK_DIMENSION_LIMIT && network->shape[i]; i++)
        text_printf(text, "%s%u", i ? "x" : ",shape=", network->shape[i]);
}

void network_describe(struct text *text, const struct network *network) {
    add_opening(text, network, "");
    if (text->length && text->bytes[text->length - 1] == '(')
        text_truncate(text, text->length - 1);
    else
        text_add_char(text, ')');

    if (network->range_count)
        text_printf(text, " with %u size range%s", network->range_count,
                    network->range_count > 1 ? "s" : "");
}

void network_write_model(struct text *text, const struct network *network) {
    struct network_range usual = plain_range;
    usual.from = -1;
    add_opening(text, network, "\n    ");

    for (uint32_t i = 0; i < network->range_count; i++) {
        add_comma(text);
        text_add(text, "\n    range(");
        add_settings(text, range_settings, COUNT_OF(range_settings), &network->ranges[i], &usual,
                     "");
        text_add_char(text, ')');
    }

    text_add(text, ")\n");
}
