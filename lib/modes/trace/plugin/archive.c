#include "modes/trace/plugin/archive.h"

#include "base/file.h"
#include "modes/trace/plugin/folder.h"
#include "modes/trace/plugin/otf2.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The state while traces.def is written. */
struct writing {
    OTF2_GlobalDefWriter *writer;
    const struct definitions *all;
    uint32_t ranks;
    struct map strings;
    uint32_t string_count;
    bool failed;
};

/* Runs with `definition` set to each of that kind. */
#define EACH_DEFINED(writing, kind)                                                    \
    for (const struct definition *definition = (writing)->all->of[kind].items;         \
         definition &&                                                                 \
         definition < (writing)->all->of[kind].items + (writing)->all->of[kind].count; \
         definition++)

static uint32_t id_of(const struct writing *writing, enum definition_kind kind, uint64_t key) {
    return definitions_find(writing->all, kind, key);
}

static OTF2_StringRef new_string(struct writing *writing, const char *text) {
    OTF2_GlobalDefWriter_WriteString(writing->writer, writing->string_count, text);
    return writing->string_count++;
}

/* Returns the text's id, and writes the text only the first time. */
static OTF2_StringRef string_id(struct writing *writing, const char *text) {
    uint64_t key = hash_string(0, text);
    uint32_t id = map_find(&writing->strings, key);
    if (id == MAP_NONE) {
        id = new_string(writing, text);
        writing->failed |= !map_add(&writing->strings, key, id);
    }

    return id;
}

static const struct defined_rank *rank_of(const struct writing *writing, uint64_t location) {
    return definitions_bytes(writing->all, DEFINED_RANK, (uint32_t)location);
}

static void write_clock(struct writing *writing, int64_t date_offset_ns) {
    enum { ROUNDING_NS = 2 }; /* Readers apply the offsets in floating point. */
    uint64_t first = UINT64_MAX, last = 0;

    EACH_DEFINED (writing, DEFINED_LOCATION) {
        const struct defined_location *location = definition->bytes;
        if (!location->first_ns)
            continue;

        const struct alignment *clock = &rank_of(writing, definition->key)->clock;
        uint64_t from = alignment_apply(clock, location->first_ns) - ROUNDING_NS;
        uint64_t to = alignment_apply(clock, location->last_ns) + ROUNDING_NS;
        if (from < first)
            first = from;
        if (to > last)
            last = to;
    }

    if (first > last) /* There are no events. */
        first = last;

    OTF2_GlobalDefWriter_WriteClockProperties(writing->writer, NS_PER_SECOND, first, last - first,
                                              first + (uint64_t)date_offset_ns);
}

static void write_fixed_definitions(struct writing *writing) {
    static const char *const attributes[ATTRIBUTE_COUNT][2] = {
        {"ranktap.calls", "The calls that this visit stands for"},
        {"ranktap.inside", "The nanoseconds that they took"},
        {"ranktap.failed", "The message ended in an error, and counts for no bytes"},
        {"ranktap.neighbors", "Only neighbours in the topology exchange data"},
        {"ranktap.onesided.sent", "Bytes"},
        {"ranktap.onesided.received", "Bytes"},
        {"ranktap.file.written", "Bytes"},
        {"ranktap.file.read", "Bytes"},
        {"ranktap.persistent", "Which of the communicator's persistent collectives, from 1"}};
    OTF2_GlobalDefWriter *writer = writing->writer;

    OTF2_GlobalDefWriter_WriteParadigm(writer, OTF2_PARADIGM_MPI, string_id(writing, "MPI"),
                                       OTF2_PARADIGM_CLASS_PROCESS);

    for (uint32_t i = 0; i < ATTRIBUTE_COUNT; i++)
        OTF2_GlobalDefWriter_WriteAttribute(writer, i, string_id(writing, attributes[i][0]),
                                            string_id(writing, attributes[i][1]), OTF2_TYPE_UINT64);

    OTF2_GlobalDefWriter_WriteParameter(writer, PARAMETER_ITERATION,
                                        string_id(writing, "iteration"), OTF2_PARAMETER_TYPE_INT64);
    OTF2_GlobalDefWriter_WriteParameter(writer, PARAMETER_ITERATION_END,
                                        string_id(writing, "iteration.end"),
                                        OTF2_PARAMETER_TYPE_INT64);
}

static void write_rank_property(struct writing *writing, uint32_t rank, const char *name,
                                uint64_t value) {
    OTF2_GlobalDefWriter_WriteLocationGroupProperty(writing->writer, rank, string_id(writing, name),
                                                    OTF2_TYPE_UINT64,
                                                    (OTF2_AttributeValue){.uint64 = value});
}

static void write_ranks(struct writing *writing) {
    OTF2_GlobalDefWriter *writer = writing->writer;
    struct map nodes = {0};

    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 0, string_id(writing, "machine"),
                                             string_id(writing, "machine"),
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);

    for (uint32_t number = 0; number < writing->ranks; number++) {
        const struct defined_rank *rank = rank_of(writing, number);
        OTF2_StringRef host = string_id(writing, rank->host);
        if (map_find(&nodes, host) == MAP_NONE) {
            writing->failed |= !map_add(&nodes, host, nodes.count + 1);
            OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, nodes.count, host,
                                                     string_id(writing, "node"), 0);
        }

        char name[32];
        snprintf(name, sizeof name, "MPI Rank %u", number);
        OTF2_GlobalDefWriter_WriteLocationGroup(
            writer, number, string_id(writing, name), OTF2_LOCATION_GROUP_TYPE_PROCESS,
            map_find(&nodes, host), OTF2_UNDEFINED_LOCATION_GROUP);
        write_rank_property(writing, number, "ranktap.clock.leader", rank->clock.leader);

        if (rank->clock.at[AT_END].bound_ns != BOUND_UNKNOWN)
            write_rank_property(writing, number, "ranktap.clock.error_bound",
                                rank->clock.at[AT_END].bound_ns);

        if (rank->queued_ns)
            write_rank_property(writing, number, "ranktap.queued", rank->queued_ns);

        if (rank->cut_short[0])
            OTF2_GlobalDefWriter_WriteLocationGroupProperty(
                writer, number, string_id(writing, "ranktap.cut_short"), OTF2_TYPE_STRING,
                (OTF2_AttributeValue){.stringRef = string_id(writing, rank->cut_short)});
    }

    map_free(&nodes);
}

static void write_location(struct writing *writing, uint64_t id) {
    const struct defined_location *location = definitions_bytes(writing->all, DEFINED_LOCATION, id);
    writing->failed |= !location;
    if (location)
        OTF2_GlobalDefWriter_WriteLocation(writing->writer, id, string_id(writing, location->name),
                                           location->type, location->events, (uint32_t)id);
}

/* The ranks' main threads come first, in order, because some readers take a location's place in the
 * list for its rank. */
static void write_locations(struct writing *writing) {
    for (uint32_t rank = 0; rank < writing->ranks; rank++)
        write_location(writing, rank);

    EACH_DEFINED (writing, DEFINED_LOCATION) {
        if (definition->key >> 32)
            write_location(writing, definition->key);
    }
}

enum { GROUP_OF_LOCATIONS, GROUP_OF_WORLD, GROUP_OF_SELF, FIXED_GROUPS };

static void write_group(struct writing *writing, uint32_t id, OTF2_GroupType type, uint32_t count,
                        const uint64_t *members) {
    OTF2_GlobalDefWriter_WriteGroup(writing->writer, id, string_id(writing, ""), type,
                                    OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, count, members);
}

static void write_groups(struct writing *writing) {
    uint64_t *members = calloc(writing->ranks + 1, sizeof *members);
    if (!members) {
        writing->failed = true;
        return;
    }

    for (uint32_t rank = 0; rank < writing->ranks; rank++)
        members[rank] = rank;

    write_group(writing, GROUP_OF_LOCATIONS, OTF2_GROUP_TYPE_COMM_LOCATIONS, writing->ranks,
                members);
    write_group(writing, GROUP_OF_WORLD, OTF2_GROUP_TYPE_COMM_GROUP, writing->ranks, members);
    write_group(writing, GROUP_OF_SELF, OTF2_GROUP_TYPE_COMM_SELF, 0, members);

    uint32_t id = FIXED_GROUPS;
    EACH_DEFINED (writing, DEFINED_GROUP) {
        uint32_t count = 0;
        for (; count < definition->size / sizeof(uint32_t) && count < writing->ranks; count++)
            members[count] = ((const uint32_t *)definition->bytes)[count];
        write_group(writing, id++, OTF2_GROUP_TYPE_COMM_GROUP, count, members);
    }

    free(members);
}

static void write_communicators(struct writing *writing) {
    OTF2_GlobalDefWriter *writer = writing->writer;
    OTF2_GlobalDefWriter_WriteComm(writer, 0, string_id(writing, "MPI_COMM_WORLD"), GROUP_OF_WORLD,
                                   OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
    OTF2_GlobalDefWriter_WriteComm(writer, 1, string_id(writing, "MPI_COMM_SELF"), GROUP_OF_SELF,
                                   OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);

    for (uint32_t id = 2; id < writing->all->of[DEFINED_COMMUNICATOR].count; id++) {
        const struct defined_communicator *communicator =
            writing->all->of[DEFINED_COMMUNICATOR].items[id].bytes;
        const uint64_t *groups = communicator->groups;
        uint32_t first = FIXED_GROUPS + id_of(writing, DEFINED_GROUP, groups[0]);
        char name[32];

        snprintf(name, sizeof name, "Comm %u", id);
        if (groups[1])
            OTF2_GlobalDefWriter_WriteInterComm(writer, id, string_id(writing, name), first,
                                                FIXED_GROUPS +
                                                    id_of(writing, DEFINED_GROUP, groups[1]),
                                                OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
        else
            OTF2_GlobalDefWriter_WriteComm(writer, id, string_id(writing, name), first,
                                           OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
    }
}

/* A set of counters is stored as strings: a name and then a unit for each. */
static void write_counters(struct writing *writing) {
    uint32_t id = 0, member = 0;
    EACH_DEFINED (writing, DEFINED_COUNTERS) {
        OTF2_MetricMemberRef members[UINT8_MAX];
        uint8_t count = 0;

        const char *name = definition->bytes, *end = name + definition->size;
        while (name < end) {
            const char *unit = name + strlen(name) + 1;
            members[count++] = member;
            OTF2_GlobalDefWriter_WriteMetricMember(
                writing->writer, member++, string_id(writing, name), string_id(writing, ""),
                OTF2_METRIC_TYPE_OTHER, OTF2_METRIC_ACCUMULATED_START, OTF2_TYPE_UINT64,
                OTF2_BASE_DECIMAL, 0, string_id(writing, unit));
            name = unit + strlen(unit) + 1;
        }

        OTF2_GlobalDefWriter_WriteMetricClass(writing->writer, id++, count, members,
                                              OTF2_METRIC_SYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
    }
}

static void set_properties(OTF2_Archive *archive, const struct writing *writing) {
    OTF2_Archive_SetCreator(archive, "ranktap " RANKTAP_VERSION);
    OTF2_Archive_SetProperty(archive, "RANKTAP::FORMAT", TRACE_FORMAT, true);

    for (uint32_t rank = writing->ranks; rank-- > 0;) {
        if (rank_of(writing, rank)->cut_short[0])
            OTF2_Archive_SetProperty(archive, "RANKTAP::CUT_SHORT",
                                     rank_of(writing, rank)->cut_short, true);
    }
}

/* Moves the file from `scratch` to `folder` if it is `wanted`. If not, or if that fails, removes
 * it. */
static bool move_or_remove(const char *scratch, const char *folder, const char *name, bool wanted) {
    struct text from = {0}, to = {0};
    text_printf(&from, "%s/%s", scratch, name);
    text_printf(&to, "%s/%s", folder, name);

    bool moved = wanted && rename(text_string(&from), text_string(&to)) == 0;
    if (!moved)
        remove(text_string(&from));

    text_free(&from);
    text_free(&to);
    return moved;
}

/* Refusing a second chunk makes OTF2 write the first. It would otherwise hold the whole file. */
static void *lend_one_chunk(void *unused, OTF2_FileType type, OTF2_LocationRef location,
                            void **chunk, uint64_t bytes) {
    (void)unused, (void)type, (void)location;
    if (*chunk)
        return NULL;

    *chunk = malloc(bytes);
    return *chunk;
}

static void free_chunk(void *unused, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
                       bool final) {
    (void)unused, (void)type, (void)location, (void) final;
    free(*chunk);
    *chunk = NULL;
}

struct whole_archive {
    struct writing writing;
    OTF2_Archive *otf2;
    struct text folder, scratch;
    uint64_t file_bytes; /* An overestimate. */
    uint32_t regions, contexts;
};

static void write_all_but_names(struct whole_archive *archive, int64_t date_offset_ns) {
    struct writing *writing = &archive->writing;

    set_properties(archive->otf2, writing);
    write_clock(writing, date_offset_ns);
    string_id(writing, ""); /* So that the empty string has id 0. */
    write_fixed_definitions(writing);
    write_ranks(writing);
    write_locations(writing);
    write_groups(writing);
    write_communicators(writing);
    write_counters(writing);
}

struct whole_archive *archive_open_whole(const struct recording *recording,
                                         const struct definitions *all,
                                         const struct alignment *own_clock) {
    static const OTF2_MemoryCallbacks memory = {lend_one_chunk, free_chunk};
    bool has_all_ranks = all->of[DEFINED_RANK].count == recording->size;
    struct whole_archive *archive = has_all_ranks ? calloc(1, sizeof *archive) : NULL;
    if (!archive)
        return NULL;

    const char *folder = recording->folder.bytes;
    uint64_t now_ns = alignment_apply(own_clock, clocks_mark(&recording->clocks).ns);
    int64_t date_offset_ns = (int64_t)(clock_wall_ns() - now_ns);

    archive->writing = (struct writing){.all = all, .ranks = all->of[DEFINED_RANK].count};
    archive->file_bytes = definitions_file_bytes(all, PACK_TO_MERGE, 2);
    text_add(&archive->folder, folder);
    text_printf(&archive->scratch, "%s/" ARCHIVE_NAME "/merging", folder);

    otf2_take_failure();
    if (!archive->folder.failed && !archive->scratch.failed &&
        file_size_allowed(archive->file_bytes))
        archive->otf2 = otf2_open(archive->scratch.bytes, ARCHIVE_FOR_WHOLE_TRACE);

    if (archive->otf2 &&
        OTF2_Archive_SetMemoryCallbacks(archive->otf2, &memory, NULL) == OTF2_SUCCESS)
        archive->writing.writer = OTF2_Archive_GetGlobalDefWriter(archive->otf2);
    if (archive->writing.writer)
        write_all_but_names(archive, date_offset_ns);

    if (archive->writing.writer && !archive->writing.failed && !otf2_take_failure())
        return archive;

    archive_close_whole(archive, false);
    return NULL;
}

static void write_regions(struct whole_archive *archive, const struct definitions *batch) {
    struct writing *writing = &archive->writing;
    OTF2_StringRef empty = string_id(writing, "");
    struct text clean = {0};

    for (uint32_t i = 0; i < batch->of[DEFINED_REGION].count; i++) {
        const struct definition *region = &batch->of[DEFINED_REGION].items[i];
        text_truncate(&clean, 0);
        text_add_clean(&clean, region->bytes);

        OTF2_StringRef name = new_string(writing, text_string(&clean));
        OTF2_GlobalDefWriter_WriteRegion(writing->writer, archive->regions++, name, name, empty,
                                         region->role, region->paradigm, OTF2_REGION_FLAG_NONE,
                                         empty, 0, 0);
    }

    writing->failed |= clean.failed;
    text_free(&clean);
}

static void write_contexts(struct whole_archive *archive, const struct definitions *batch) {
    struct writing *writing = &archive->writing;
    uint32_t first_id = archive->contexts;

    if (first_id == 0)
        OTF2_GlobalDefWriter_WriteInterruptGenerator(
            writing->writer, 0, string_id(writing, "sampling"), OTF2_INTERRUPT_GENERATOR_MODE_TIME,
            OTF2_BASE_DECIMAL, -9, rank_of(writing, 0)->sample_ns);

    for (uint32_t i = 0; i < batch->of[DEFINED_CONTEXT].count; i++) {
        const struct numbered_context *context = batch->of[DEFINED_CONTEXT].items[i].bytes;
        uint32_t in_batch = definitions_find(batch, DEFINED_CONTEXT, context->parent_key);

        OTF2_GlobalDefWriter_WriteCallingContext(
            writing->writer, archive->contexts++, context->region_id,
            OTF2_UNDEFINED_SOURCE_CODE_LOCATION,
            in_batch == MAP_NONE ? context->parent_id : first_id + in_batch);
    }
}

bool archive_write_names(struct whole_archive *archive, enum definition_kind kind,
                         const struct definitions *batch, uint32_t *first_id) {
    *first_id = kind == DEFINED_REGION ? archive->regions : archive->contexts;
    archive->file_bytes +=
        definitions_file_bytes(batch, PACK_ALL, 4); /* Cleaning may lengthen a name. */
    if (!batch->of[kind].count || !file_size_allowed(archive->file_bytes))
        return false;

    otf2_take_failure();
    if (kind == DEFINED_REGION)
        write_regions(archive, batch);
    else
        write_contexts(archive, batch);

    return !otf2_take_failure() && !archive->writing.failed;
}

bool archive_close_whole(struct whole_archive *archive, bool is_complete) {
    if (!archive)
        return false;

    /* OTF2 is not called again after one of its writes may have failed. */
    otf2_take_failure();
    bool whole =
        is_complete && OTF2_Archive_Close(archive->otf2) == OTF2_SUCCESS && !otf2_take_failure();

    if (!archive->folder.failed && !archive->scratch.failed) {
        const char *scratch = archive->scratch.bytes, *folder = archive->folder.bytes;
        whole = move_or_remove(scratch, folder, ARCHIVE_NAME ".def", whole);
        whole = move_or_remove(scratch, folder, ARCHIVE_NAME ".otf2", whole);
        move_or_remove(scratch, folder, ARCHIVE_NAME, false);
        rmdir(scratch);
    }

    map_free(&archive->writing.strings);
    text_free(&archive->folder);
    text_free(&archive->scratch);
    free(archive);
    return whole;
}
