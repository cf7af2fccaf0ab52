/* write_trace FOLDER <SCRIPT: writes an OTF2 archive with exactly known times, in nanoseconds.
 *
 *   ranks 4                 must come first; each rank's time starts at 0
 *   nodes 2                 ranks fill the nodes in blocks
 *   threads 2               for each rank
 *   ticks 2.5               for each nanosecond
 *   comm 2 0 2              communicator 2 is ranks 0 and 2; 0 is the world and 1 is self
 *   comm 3 0 1 / 2 3        an intercommunicator
 *   on 1-3 [THREAD]         the following lines are for these ranks; at first `on all 0`
 *   work 500 | at 9000      time passes
 *   enter NAME | loop NAME | leave [NAME] | iteration | iteration_end
 *   repeat 10 ... end
 *   flush 500 | off | resume | cut REASON | counter 7 | sample
 *   clock OFFSET PPM [BOUND]    its clock needs that correction, which the archive records
 *   skew 500                    and this one, which it does not
 *   claim 7                     the archive overstates its events by that many
 *   MPI_Send 100 send 1 tag=5   a call that takes 100 (or lasts until @9000), and its actions:
 *     send PEER | recv PEER | collective OP
 *     isend PEER | irecv | icollective                          which post request req=N
 *     sent | received PEER | collected OP | cancelled           which complete it
 *     polls NS                                                  it is many, that long in MPI
 *   An action takes req= tag= bytes= comm= root= and, for collectives, in= (bytes received) and
 *   neighbors=1. A PEER of +1 or -1 counts round the world from the rank. OP is allreduce, bcast...
 */
#include <otf2/otf2.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NAMES = 4096, MOST_RANKS = 65536, MOST_THREADS = 4, DEEPEST = 256 };
enum { EPOCH = 2000000000 }; /* So that clocks can lag. */
enum { INSIDE, NEIGHBORS };
enum { ITERATION, ITERATION_END };

static struct line { char **words; /* Ends with NULL. */ } * lines;
static size_t line_count;
static const char *names[MOST_NAMES];
static bool is_loop[MOST_NAMES];
static uint32_t name_count, ranks, nodes = 1, threads = 1;
static double ticks_a_ns = 1;
static uint64_t events[MOST_RANKS][MOST_THREADS];
static struct {
    const char *cut;
    int64_t offset, skew, bound, claim;
    double drift;
    bool measured;
} facts[MOST_RANKS];

static struct {
    OTF2_EvtWriter *writer;
    uint32_t rank, thread, depth, open[DEEPEST];
    int64_t ns;
} now;

static bool is(const char *word, const char *wanted) { return word && strcmp(word, wanted) == 0; }

static _Noreturn void refuse(const char *word) {
    fprintf(stderr, "write_trace: cannot use '%s'\n", word ? word : "");
    exit(2);
}

static int64_t number(const char *word) {
    if (!word)
        refuse(word);
    return strtoll(word, NULL, 10);
}

/* A name is both a string and a region. */
static uint32_t name_of(const char *name) {
    if (!name || name_count == MOST_NAMES)
        refuse(name);
    for (uint32_t i = 0; i < name_count; i++) {
        if (is(names[i], name))
            return i;
    }
    names[name_count] = name;
    return name_count++;
}

static uint64_t tick_at(int64_t ns) {
    int64_t wrong = facts[now.rank].offset + facts[now.rank].skew +
                    (int64_t)(facts[now.rank].drift * (double)ns);
    return (uint64_t)((double)(EPOCH + ns - wrong) * ticks_a_ns + 0.5);
}

static uint64_t option(char **words, const char *key, uint64_t otherwise) {
    for (words++; *words && strchr(*words, '='); words++) {
        if (strncmp(*words, key, strlen(key)) == 0)
            return strtoull(*words + strlen(key), NULL, 10);
    }
    return otherwise;
}

static OTF2_CollectiveOp collective_of(const char *word) {
    static const char *const known[] = {"barrier",
                                        "bcast",
                                        "gather",
                                        "gatherv",
                                        "scatter",
                                        "scatterv",
                                        "allgather",
                                        "allgatherv",
                                        "alltoall",
                                        "alltoallv",
                                        "alltoallw",
                                        "allreduce",
                                        "reduce",
                                        "reduce_scatter",
                                        "scan",
                                        "exscan",
                                        "reduce_scatter_block",
                                        "create",
                                        "destroy"};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (is(word, known[i]))
            return (OTF2_CollectiveOp)i;
    }
    refuse(word);
}

static uint32_t peer_of(const char *word) {
    int64_t peer = number(word);
    return (uint32_t)(strchr("+-", *word) ? (now.rank + peer % ranks + ranks) % ranks : peer);
}

/* Writes the action's events for the start or the end of its call, and returns the next one. */
static char **write_action(char **words, bool ends, OTF2_AttributeList *extras) {
    const char *verb = *words;
    bool bare =
        is(verb, "irecv") || is(verb, "icollective") || is(verb, "sent") || is(verb, "cancelled");
    const char *object = bare ? NULL : *++words;
    if (!*words)
        refuse(verb);
    uint64_t tick = tick_at(now.ns), request = option(words, "req=", 0),
             bytes = option(words, "bytes=", 8), in = option(words, "in=", bytes);
    uint32_t tag = (uint32_t)option(words, "tag=", 0), on = (uint32_t)option(words, "comm=", 0),
             root = (uint32_t)option(words, "root=", OTF2_COLLECTIVE_ROOT_NONE);
    if (ends && option(words, "neighbors=", 0))
        OTF2_AttributeList_AddUint64(extras, NEIGHBORS, 1);
    if (is(verb, "send") && !ends)
        OTF2_EvtWriter_MpiSend(now.writer, NULL, tick, peer_of(object), on, tag, bytes);
    else if (is(verb, "isend") && !ends)
        OTF2_EvtWriter_MpiIsend(now.writer, NULL, tick, peer_of(object), on, tag, bytes, request);
    else if (is(verb, "irecv") && !ends)
        OTF2_EvtWriter_MpiIrecvRequest(now.writer, NULL, tick, request);
    else if (is(verb, "icollective") && !ends)
        OTF2_EvtWriter_NonBlockingCollectiveRequest(now.writer, NULL, tick, request);
    else if (is(verb, "collective") && !ends)
        OTF2_EvtWriter_MpiCollectiveBegin(now.writer, NULL, tick);
    else if (is(verb, "recv") && ends)
        OTF2_EvtWriter_MpiRecv(now.writer, NULL, tick, peer_of(object), on, tag, bytes);
    else if (is(verb, "received") && ends)
        OTF2_EvtWriter_MpiIrecv(now.writer, NULL, tick, peer_of(object), on, tag, bytes, request);
    else if (is(verb, "sent") && ends)
        OTF2_EvtWriter_MpiIsendComplete(now.writer, NULL, tick, request);
    else if (is(verb, "cancelled") && ends)
        OTF2_EvtWriter_MpiRequestCancelled(now.writer, NULL, tick, request);
    else if (is(verb, "collective") && ends)
        OTF2_EvtWriter_MpiCollectiveEnd(now.writer, extras, tick, collective_of(object), on, root,
                                        bytes, in);
    else if (is(verb, "collected") && ends)
        OTF2_EvtWriter_NonBlockingCollectiveComplete(
            now.writer, extras, tick, collective_of(object), on, root, bytes, in, request);
    else if (is(verb, "polls") && ends)
        OTF2_AttributeList_AddUint64(extras, INSIDE, (uint64_t)number(object));
    while (*++words && strchr(*words, '=')) {
    }
    return words;
}

static void write_call(char **words) {
    static OTF2_AttributeList *extras;
    extras = extras ? extras : OTF2_AttributeList_New();
    uint32_t region = name_of(words[0]);
    int64_t end_ns =
        words[1] && *words[1] == '@' ? number(words[1] + 1) : now.ns + number(words[1]);
    OTF2_EvtWriter_Enter(now.writer, NULL, tick_at(now.ns), region);
    for (char **action = words + 2; *action;)
        action = write_action(action, false, extras);
    now.ns = end_ns;
    for (char **action = words + 2; *action;)
        action = write_action(action, true, extras);
    OTF2_EvtWriter_Leave(now.writer, extras, tick_at(now.ns), region);
}

static void write_line(char **words) {
    const char *verb = words[0];
    uint64_t tick = tick_at(now.ns);
    if (strncmp(verb, "MPI_", 4) == 0) {
        write_call(words);
    } else if (is(verb, "work") || is(verb, "at")) {
        now.ns = number(words[1]) + (is(verb, "work") ? now.ns : 0);
    } else if ((is(verb, "enter") || is(verb, "loop")) && now.depth < DEEPEST) {
        is_loop[name_of(words[1])] = is(verb, "loop");
        OTF2_EvtWriter_Enter(now.writer, NULL, tick, now.open[now.depth++] = name_of(words[1]));
    } else if (is(verb, "leave") && (words[1] || now.depth)) {
        OTF2_EvtWriter_Leave(now.writer, NULL, tick,
                             words[1] ? name_of(words[1]) : now.open[--now.depth]);
    } else if (is(verb, "iteration") || is(verb, "iteration_end")) {
        OTF2_EvtWriter_ParameterInt(now.writer, NULL, tick,
                                    is(verb, "iteration") ? ITERATION : ITERATION_END, 0);
    } else if (is(verb, "flush")) {
        OTF2_EvtWriter_BufferFlush(now.writer, NULL, tick, tick_at(now.ns += number(words[1])));
    } else if (is(verb, "off") || is(verb, "resume") || is(verb, "cut")) {
        OTF2_EvtWriter_MeasurementOnOff(now.writer, NULL, tick,
                                        is(verb, "resume") ? OTF2_MEASUREMENT_ON
                                                           : OTF2_MEASUREMENT_OFF);
        facts[now.rank].cut = is(verb, "cut") ? names[name_of(words[1])] : NULL;
    } else if (is(verb, "counter")) {
        OTF2_EvtWriter_Metric(now.writer, NULL, tick, 0, 1, &(OTF2_Type){OTF2_TYPE_UINT64},
                              &(OTF2_MetricValue){.signed_int = number(words[1])});
    } else if (is(verb, "sample")) {
        OTF2_EvtWriter_CallingContextSample(now.writer, NULL, tick, 1, 1, 0);
    } else if (is(verb, "claim")) {
        facts[now.rank].claim = number(words[1]);
    } else if (is(verb, "skew")) {
        facts[now.rank].skew = number(words[1]);
    } else if (is(verb, "clock")) {
        facts[now.rank].measured = true;
        facts[now.rank].offset = number(words[1]);
        facts[now.rank].drift = (double)number(words[2]) / 1e6;
        facts[now.rank].bound = words[3] ? number(words[3]) : -1;
    } else if (!is(verb, "ranks") && !is(verb, "nodes") && !is(verb, "threads") &&
               !is(verb, "ticks") && !is(verb, "comm")) {
        refuse(verb);
    }
}

static bool is_chosen(char **words) {
    const char *dash = words[1] ? strchr(words[1], '-') : NULL;
    return now.thread == (words[1] && words[2] ? number(words[2]) : 0) &&
           (is(words[1], "all") ||
            (now.rank >= number(words[1]) && now.rank <= number(dash ? dash + 1 : words[1])));
}

/* Returns the line of the `end` that stopped it. */
static size_t write_block(size_t at, bool *chosen) {
    for (; at < line_count && !is(lines[at].words[0], "end"); at++) {
        char **words = lines[at].words;
        if (is(words[0], "repeat")) {
            size_t first = at + 1;
            for (int64_t left = number(words[1]); left > 0; left--)
                at = write_block(first, chosen);
        } else if (is(words[0], "on")) {
            *chosen = is_chosen(words);
        } else if (*chosen) {
            write_line(words);
        }
    }
    return at;
}

static uint64_t location_of(uint32_t rank, uint32_t thread) {
    return (uint64_t)thread << 32 | rank;
}

static void write_location(OTF2_Archive *archive, uint32_t rank, uint32_t thread) {
    now = (__typeof__(now)){.writer = OTF2_Archive_GetEvtWriter(archive, location_of(rank, thread)),
                            .rank = rank,
                            .thread = thread};
    write_block(0, &(bool){thread == 0});
    OTF2_EvtWriter_GetNumberOfEvents(now.writer, &events[rank][thread]);
    events[rank][thread] += (uint64_t)facts[rank].claim;
    OTF2_Archive_CloseEvtWriter(archive, now.writer);
    OTF2_DefWriter *local = OTF2_Archive_GetDefWriter(archive, location_of(rank, thread));
    for (int64_t ns = 0; facts[rank].measured && ns <= EPOCH; ns += EPOCH) {
        double offset = (double)facts[rank].offset + facts[rank].drift * (double)ns;
        OTF2_DefWriter_WriteClockOffset(local, tick_at(ns), (int64_t)(offset * ticks_a_ns), 0);
    }
    OTF2_Archive_CloseDefWriter(archive, local);
}

static void write_group(OTF2_GlobalDefWriter *writer, uint32_t id, OTF2_GroupType type,
                        uint32_t count, const uint64_t *members) {
    OTF2_GlobalDefWriter_WriteGroup(writer, id, name_of(""), type, OTF2_PARADIGM_MPI, 0, count,
                                    members);
}

static void write_communicators(OTF2_GlobalDefWriter *writer) {
    static uint64_t members[MOST_RANKS];
    for (uint32_t i = 0; i < ranks; i++)
        members[i] = i;
    write_group(writer, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, ranks, members);
    write_group(writer, 1, OTF2_GROUP_TYPE_COMM_GROUP, ranks, members);
    write_group(writer, 2, OTF2_GROUP_TYPE_COMM_SELF, 0, members);
    OTF2_GlobalDefWriter_WriteComm(writer, 0, name_of("world"), 1, OTF2_UNDEFINED_COMM, 0);
    OTF2_GlobalDefWriter_WriteComm(writer, 1, name_of(""), 2, OTF2_UNDEFINED_COMM, 0);
    uint32_t group = 3;
    for (size_t i = 0; i < line_count; i++) {
        char **word = lines[i].words;
        if (!is(*word, "comm"))
            continue;
        uint32_t id = (uint32_t)number(*++word), first = group;
        do {
            uint32_t count = 0;
            while (*++word && !is(*word, "/"))
                members[count++] = (uint64_t)number(*word);
            write_group(writer, group++, OTF2_GROUP_TYPE_COMM_GROUP, count, members);
        } while (*word);
        if (group == first + 1)
            OTF2_GlobalDefWriter_WriteComm(writer, id, name_of(""), first, 0, 0);
        else
            OTF2_GlobalDefWriter_WriteInterComm(writer, id, name_of(""), first, first + 1, 0, 0);
    }
}

static void write_places(OTF2_GlobalDefWriter *writer, uint32_t string) {
    uint32_t rank_string = string + nodes;
    for (uint32_t i = 0; i < nodes + ranks; i++) {
        char name[32];
        snprintf(name, sizeof name, i < nodes ? "node%u" : "rank%u", i < nodes ? i : i - nodes);
        OTF2_GlobalDefWriter_WriteString(writer, string + i, name);
    }
    for (uint32_t i = 0; i < nodes; i++)
        OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, i, string + i, name_of(""),
                                                 OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        OTF2_GlobalDefWriter_WriteLocationGroup(
            writer, rank, rank_string + rank, OTF2_LOCATION_GROUP_TYPE_PROCESS,
            (uint32_t)((uint64_t)rank * nodes / ranks), OTF2_UNDEFINED_LOCATION_GROUP);
        if (facts[rank].cut)
            OTF2_GlobalDefWriter_WriteLocationGroupProperty(
                writer, rank, name_of("ranktap.cut_short"), OTF2_TYPE_STRING,
                (OTF2_AttributeValue){.stringRef = name_of(facts[rank].cut)});
        if (facts[rank].measured && facts[rank].bound >= 0)
            OTF2_GlobalDefWriter_WriteLocationGroupProperty(
                writer, rank, name_of("ranktap.clock.error_bound"), OTF2_TYPE_UINT64,
                (OTF2_AttributeValue){.int64 = facts[rank].bound});
        for (uint32_t thread = 0; thread < threads; thread++)
            OTF2_GlobalDefWriter_WriteLocation(
                writer, location_of(rank, thread), name_of(thread ? "worker" : "main"),
                OTF2_LOCATION_TYPE_CPU_THREAD, events[rank][thread], rank);
    }
}

static void write_definitions(OTF2_GlobalDefWriter *writer) {
    static const char *const ours[] = {"",
                                       "world",
                                       "main",
                                       "worker",
                                       "cycles",
                                       "kernel",
                                       "iteration",
                                       "iteration.end",
                                       "ranktap.inside",
                                       "ranktap.neighbors",
                                       "ranktap.cut_short",
                                       "ranktap.clock.error_bound"};
    for (size_t i = 0; i < sizeof ours / sizeof *ours; i++)
        name_of(ours[i]);
    uint32_t none = name_of("");
    OTF2_GlobalDefWriter_WriteClockProperties(
        writer, (uint64_t)(1e9 * ticks_a_ns), (uint64_t)(EPOCH * ticks_a_ns),
        (uint64_t)((double)now.ns * ticks_a_ns), OTF2_UNDEFINED_TIMESTAMP);
    for (uint32_t i = 0; i < name_count; i++)
        OTF2_GlobalDefWriter_WriteString(writer, i, names[i]);
    write_places(writer, name_count);
    for (uint32_t i = 0; i < name_count; i++)
        OTF2_GlobalDefWriter_WriteRegion(
            writer, i, i, i, none, is_loop[i] ? OTF2_REGION_ROLE_LOOP : OTF2_REGION_ROLE_CODE,
            strncmp(names[i], "MPI_", 4) == 0 ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_USER, 0, none, 0,
            0);
    write_communicators(writer);
    OTF2_GlobalDefWriter_WriteParameter(writer, ITERATION, name_of("iteration"),
                                        OTF2_PARAMETER_TYPE_INT64);
    OTF2_GlobalDefWriter_WriteParameter(writer, ITERATION_END, name_of("iteration.end"),
                                        OTF2_PARAMETER_TYPE_INT64);
    OTF2_GlobalDefWriter_WriteAttribute(writer, INSIDE, name_of("ranktap.inside"), none,
                                        OTF2_TYPE_UINT64);
    OTF2_GlobalDefWriter_WriteAttribute(writer, NEIGHBORS, name_of("ranktap.neighbors"), none,
                                        OTF2_TYPE_UINT64);
    OTF2_GlobalDefWriter_WriteMetricMember(writer, 0, name_of("cycles"), none,
                                           OTF2_METRIC_TYPE_OTHER, OTF2_METRIC_ACCUMULATED_START,
                                           OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0, none);
    OTF2_GlobalDefWriter_WriteMetricClass(writer, 0, 1, &(OTF2_MetricMemberRef){0},
                                          OTF2_METRIC_SYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
    OTF2_GlobalDefWriter_WriteInterruptGenerator(
        writer, 0, none, OTF2_INTERRUPT_GENERATOR_MODE_TIME, OTF2_BASE_DECIMAL, -3, 1);
    OTF2_GlobalDefWriter_WriteCallingContext(writer, 0, name_of("main"),
                                             OTF2_UNDEFINED_SOURCE_CODE_LOCATION,
                                             OTF2_UNDEFINED_CALLING_CONTEXT);
    OTF2_GlobalDefWriter_WriteCallingContext(writer, 1, name_of("kernel"),
                                             OTF2_UNDEFINED_SOURCE_CODE_LOCATION, 0);
}

static void *enlarged(void *items, size_t count, size_t item_bytes) {
    items = realloc(items, count * item_bytes);
    if (!items)
        abort();
    return items;
}

/* In a word, ~ stands for a space. */
static void read_script(void) {
    size_t room = 0;
    for (char *text = NULL; getline(&text, &room, stdin) > 0; text = NULL) {
        lines = enlarged(lines, line_count + 1, sizeof *lines);
        char **words = lines[line_count].words = enlarged(NULL, strlen(text) + 2, sizeof *words);
        for (size_t i = 0; (words[i] = strtok(i ? NULL : text, " \n")); i++) {
            for (char *tilde; (tilde = strchr(words[i], '~'));)
                *tilde = ' ';
        }
        line_count += words[0] != NULL;
        ranks = is(words[0], "ranks") ? (uint32_t)number(words[1]) : ranks;
        nodes = is(words[0], "nodes") ? (uint32_t)number(words[1]) : nodes;
        threads = is(words[0], "threads") ? (uint32_t)number(words[1]) : threads;
        ticks_a_ns = is(words[0], "ticks") && words[1] ? strtod(words[1], NULL) : ticks_a_ns;
    }
    if (!ranks || ranks > MOST_RANKS || threads > MOST_THREADS)
        refuse("that many ranks or threads");
}

static OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool last) {
    (void)data, (void)type, (void)location, (void)caller, (void)last;
    return OTF2_FLUSH;
}

static OTF2_ErrorCode give_up(void *data, const char *file, uint64_t line, const char *function,
                              OTF2_ErrorCode code, const char *format, va_list arguments) {
    (void)data, (void)file, (void)line, (void)code, (void)format, (void)arguments;
    refuse(function);
}

int main(int argc, char **argv) {
    static const OTF2_FlushCallbacks flushing = {always_flush, NULL};
    if (argc != 2)
        refuse("these arguments");
    read_script();
    OTF2_Error_RegisterCallback(give_up, NULL);
    OTF2_Archive *archive = OTF2_Archive_Open(
        argv[1], "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
        OTF2_CHUNK_SIZE_MIN * (1 + ranks / 16384), OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_SetCreator(archive, "write_trace");
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        for (uint32_t thread = 0; thread < threads; thread++)
            write_location(archive, rank, thread);
    }
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_Archive_CloseDefFiles(archive);
    write_definitions(OTF2_Archive_GetGlobalDefWriter(archive));
    return OTF2_Archive_Close(archive) != OTF2_SUCCESS;
}
