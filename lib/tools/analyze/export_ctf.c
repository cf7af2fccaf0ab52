/* The Common Trace Format 1.8: a description in `metadata`, and one stream of all ranks' events. */
#include "tools/analyze/merged.h"

#include "base/clock.h"
#include "table/row_path.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define CTF_MAGIC UINT32_C(0xc1fc1fc1)

enum event {
    ENTER,
    LEAVE,
    SEND,
    RECEIVE,
    COLLECTIVE,
    ITERATION,
    FLUSH,
    PAUSE,
    COUNTER,
    SAMPLE,
    EVENTS
};

#define MESSAGE_FIELDS "i32 peer; u32 communicator; u32 tag; u64 bytes; i64 message;"

static const struct {
    const char *name, *fields;
} events[EVENTS] = {
    [ENTER] = {"enter", "string name;"},
    [LEAVE] = {"leave", "string name;"},
    [SEND] = {"send", MESSAGE_FIELDS},
    [RECEIVE] = {"receive", MESSAGE_FIELDS},
    [COLLECTIVE] = {"collective",
                    "string name; i32 root; u32 communicator; u64 sent; u64 received;"},
    [ITERATION] = {"iteration", "u64 duration; string loop;"},
    [FLUSH] = {"flush", "u64 duration;"},
    [PAUSE] = {"pause", "u64 duration;"},
    [COUNTER] = {"counter", "string name; f64 value;"},
    [SAMPLE] = {"sample", "string stack;"},
};

/* Each bufferful is a packet. */
struct __attribute__((packed)) packet {
    uint32_t magic;
    uint64_t begin_ns, end_ns, content_bits, packet_bits;
};

static void describe(struct text *text, const struct trace *trace) {
    text_printf(text,
                "/* CTF 1.8 */\n"
                "typealias integer { size = 8; align = 8; signed = false; } := u8;\n"
                "typealias integer { size = 32; align = 8; signed = false; } := u32;\n"
                "typealias integer { size = 32; align = 8; signed = true; } := i32;\n"
                "typealias integer { size = 64; align = 8; signed = false; } := u64;\n"
                "typealias integer { size = 64; align = 8; signed = true; } := i64;\n"
                "typealias floating_point { exp_dig = 11; mant_dig = 53; align = 8; } := f64;\n"
                "trace { major = 1; minor = 8; byte_order = %s; packet.header := struct { u32 "
                "magic; }; };\n"
                "env { tracer_name = \"ranktap\"; ranks = %u; };\n"
                "clock { name = common; freq = 1000000000; offset_s = %" PRIu64
                "; offset = %" PRIu64 "; };\n"
                "typealias integer { size = 64; align = 8; signed = false; map = "
                "clock.common.value; } := ns;\n"
                "stream {\n"
                "    packet.context := struct { ns timestamp_begin; ns timestamp_end; u64 "
                "content_size; u64 packet_size; };\n"
                "    event.header := struct { u8 id; ns timestamp; };\n"
                "    event.context := struct { u32 rank; u32 thread; };\n"
                "};\n",
                __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "le" : "be", trace->ranks.count,
                trace->date_ns / NS_PER_SECOND, trace->date_ns % NS_PER_SECOND);

    for (int i = 0; i < EVENTS; i++)
        text_printf(text, "event { id = %d; name = \"%s\"; fields := struct { %s }; };\n", i,
                    events[i].name, events[i].fields);
}

static void add_u32(struct merged *merged, uint32_t value) {
    text_add_bytes(&merged->out, &value, sizeof value);
}

static void add_u64(struct merged *merged, uint64_t value) {
    text_add_bytes(&merged->out, &value, sizeof value);
}

static void add_string(struct merged *merged, const char *string) {
    text_add_bytes(&merged->out, string, strlen(string) + 1);
}

static void open_packet(struct merged *merged) {
    struct packet *packet = merged->format;
    packet->begin_ns = packet->end_ns;
    text_add_bytes(&merged->out, packet, sizeof *packet);
}

static void close_packet(struct merged *merged) {
    struct packet *packet = merged->format;
    packet->content_bits = packet->packet_bits = 8 * (uint64_t)merged->out.length;
    if (merged->out.length >= sizeof *packet)
        memcpy(merged->out.bytes, packet, sizeof *packet);
}

static void open_event(struct merged *merged, enum event event, const struct moment *moment) {
    if (!merged->out.length)
        open_packet(merged);
    ((struct packet *)merged->format)->end_ns = moment->ns;
    text_add_char(&merged->out, (char)event);
    add_u64(merged, moment->ns);
    add_u32(merged, merged->trace->threads.items[moment->thread].rank);
    add_u32(merged, merged_thread_number(merged->trace, moment->thread));
}

/* CTF has no arrows, so both ends of a message get one number. TRACE_NONE reads as -1. */
static void add_operation(struct merged *merged, const struct moment *moment) {
    const struct trace *trace = merged->trace;
    const struct trace_operation *own = moment->operation;
    bool sends = own->kind == TRACE_SEND;
    if (own->kind == TRACE_VOID || sends != (moment->kind == MOMENT_POST))
        return;

    if (own->kind == TRACE_COLLECTIVE) {
        open_event(merged, COLLECTIVE, moment);
        add_string(merged, trace_path_name(trace, trace->calls.items[own->posted].path));
        add_u32(merged, own->peer);
        add_u32(merged, own->communicator);
        add_u64(merged, own->sent_bytes);
        add_u64(merged, own->received_bytes);
        return;
    }

    open_event(merged, sends ? SEND : RECEIVE, moment);
    add_u32(merged, own->peer);
    add_u32(merged, own->communicator);
    add_u32(merged, own->tag);
    add_u64(merged, sends ? own->sent_bytes : own->received_bytes);

    uint64_t send = sends ? (uint64_t)(own - trace->operations.items) : own->match;
    add_u64(merged, own->match == TRACE_NONE ? UINT64_MAX : send);
}

static void add_mark(struct merged *merged, const struct moment *moment) {
    static const enum event of_marks[] = {[MARK_ITERATION] = ITERATION,
                                          [MARK_FLUSH] = FLUSH,
                                          [MARK_PAUSE] = PAUSE,
                                          [MARK_COUNTER] = COUNTER,
                                          [MARK_SAMPLE] = SAMPLE};
    const struct trace *trace = merged->trace;
    const struct trace_mark *mark = moment->mark;

    open_event(merged, of_marks[mark->kind], moment);
    if (trace_mark_lasts(mark))
        add_u64(merged, moment->end_ns - moment->ns);

    if (mark->kind == MARK_ITERATION) {
        add_string(merged, trace_path_name(trace, mark->what));
    } else if (mark->kind == MARK_COUNTER) {
        add_string(merged, trace->counters.items[mark->what].name);
        text_add_bytes(&merged->out, &mark->value, sizeof mark->value);
    } else if (mark->kind == MARK_SAMPLE) {
        text_add_node_path(&merged->out, trace->stacks, mark->what, SIZE_MAX);
        add_string(merged, "");
    }
}

static void add_moment(struct merged *merged, const struct moment *moment) {
    if (moment->operation) {
        add_operation(merged, moment);
    } else if (moment->mark) {
        add_mark(merged, moment);
    } else {
        open_event(merged, moment->kind == MOMENT_ENTER ? ENTER : LEAVE, moment);
        add_string(merged, trace_path_name(merged->trace, moment->path));
    }
}

/* Readers take every file in the folder for a stream. */
static bool check_folder(const char *path, struct error *error) {
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT || error_set(error, "cannot write %s: %s", path, strerror(errno));

    const struct dirent *entry;
    while ((entry = readdir(folder)) &&
           (entry->d_name[0] == '.' || strcmp(entry->d_name, "metadata") == 0 ||
            strcmp(entry->d_name, "ranktap.stream") == 0)) {
    }

    if (entry)
        error_format(error, "%s holds %s; a CTF trace needs a folder of its own", path,
                     entry->d_name);

    closedir(folder);
    return !entry;
}

bool export_ctf(const struct trace *trace, const struct selection *selection, const char *output,
                struct error *error) {
    struct packet packet = {.magic = CTF_MAGIC, .end_ns = selection->from_ns};
    struct text stream_path = {0}, metadata_path = {0}, metadata = {0};
    text_printf(&stream_path, "%s/ranktap.stream", output);
    text_printf(&metadata_path, "%s/metadata", output);
    describe(&metadata, trace);

    bool done =
        check_folder(output, error) &&
        merged_write(&(struct merged){.trace = trace, .selection = selection, .format = &packet},
                     &(struct merged_format){open_packet, add_moment, NULL, close_packet},
                     text_string(&stream_path), error) &&
        merged_write_text(text_string(&metadata_path), &metadata, error);

    text_free(&stream_path);
    text_free(&metadata_path);
    text_free(&metadata);
    return done;
}
