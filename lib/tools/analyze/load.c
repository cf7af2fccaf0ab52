/* Opens an archive and drives the reading of it. */
#include "tools/analyze/load.h"

#include "base/file.h"
#include "tools/analyze/definitions.h"
#include "tools/analyze/events.h"
#include "tools/analyze/later.h"
#include "tools/analyze/matching.h"
#include "tools/analyze/nesting.h"
#include "tools/analyze/progress.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ANCHOR_SUFFIX ".otf2"

enum {
    EVENTS_AT_A_TIME = 1 << 16,
    MOST_EVENTS = 2000000000, /* So that an index fits 31 bits. */
};

struct archive {
    struct loader loader;
    struct trace_options options;
    OTF2_Reader *reader;
    OTF2_EvtReaderCallbacks *callbacks;
    struct text stem;       /* The anchor's path without its suffix. */
    bool local_definitions; /* Without its own, a location's events would mean something else. */
    bool plain_files;       /* As opposed to SIONlib's containers. */
    struct progress progress;
    uint64_t stated_events;
    uint64_t offset_tick; /* Of the rank's first clock offset. */
};

/* OTF2 would print a trace of its own functions. */
static OTF2_ErrorCode ignore_error(UNUSED void *data, UNUSED const char *file, UNUSED uint64_t line,
                                   UNUSED const char *function, OTF2_ErrorCode code,
                                   UNUSED const char *format, UNUSED va_list arguments) {
    return code;
}

static int is_anchor(const struct dirent *entry) {
    return path_has_suffix(entry->d_name, ANCHOR_SUFFIX);
}

static bool find_anchor(const char *path, struct text *anchor, struct error *error) {
    struct dirent **found;
    int count = scandir(path, &found, is_anchor, alphasort);
    text_add(anchor, path);

    if (count < 0 && (errno != ENOTDIR || access(path, R_OK) != 0))
        return error_set(error, "%s", strerror(errno));

    if (count < 0 && path_has_suffix(path, ".cali"))
        return error_set(error, "a profile, not a trace; use 'ranktap report', or record a trace "
                                "with the config trace(output=FOLDER)");

    if (count < 0)
        return path_has_suffix(path, ANCHOR_SUFFIX) ||
               error_set(error, "not a trace; name a folder, or the " ANCHOR_SUFFIX " file in it");

    if (count == 1)
        text_printf(anchor, "%s%s", path_has_suffix(path, "/") ? "" : "/", found[0]->d_name);
    else if (count)
        error_format(error, "it holds several traces; name one, such as %s", found[0]->d_name);
    else
        error_format(error, "it holds no " ANCHOR_SUFFIX " file; a job writes that last, so one "
                            "that dies leaves none");

    for (int i = 0; i < count; i++)
        free(found[i]);

    free(found);
    return count == 1;
}

/* OTF2 reads on past the end of a file that was cut short, so its end mark is checked first.
 * Returns the file's size, or 0 if it is absent or the load has failed. */
static uint64_t check_file(struct archive *archive, const char *ending, bool needed) {
    static const char end_mark[] = {2, 1};
    struct text path = {0};
    text_printf(&path, "%s%s", text_string(&archive->stem), ending);

    int descriptor = open(text_string(&path), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status = {0};
    char end[sizeof end_mark];
    if (descriptor < 0 && (needed || errno != ENOENT))
        loader_fail(&archive->loader, "%s: %s", text_string(&path), strerror(errno));
    else if (descriptor >= 0 && (fstat(descriptor, &status) != 0 ||
                                 pread(descriptor, end, sizeof end,
                                       status.st_size - (off_t)sizeof end) != sizeof end ||
                                 memcmp(end, end_mark, sizeof end) != 0))
        loader_fail(&archive->loader, "%s is cut short", text_string(&path));

    if (descriptor >= 0)
        close(descriptor);
    text_free(&path);
    return archive->loader.failed ? 0 : (uint64_t)status.st_size;
}

/* The most records that a location's file can hold. */
static uint64_t most_records(struct archive *archive, uint64_t location, const char *suffix,
                             bool needed) {
    char ending[64];
    snprintf(ending, sizeof ending, "/%" PRIu64 ".%s", location, suffix);
    return archive->plain_files ? check_file(archive, ending, needed) : UINT64_MAX;
}

static OTF2_CallbackCode on_clock_offset(void *data, OTF2_TimeStamp tick, int64_t offset,
                                         UNUSED double deviation) {
    struct archive *archive = data;
    struct loader *loader = &archive->loader;
    struct trace_rank *rank = &loader->trace->ranks.items[loader->rank];
    double offset_ns = (double)offset * loader->tick_ns;
    if (loader->thread != rank->threads.first)
        return OTF2_CALLBACK_SUCCESS;

    if (!rank->clock.measured) {
        archive->offset_tick = tick;
        rank->clock.offset_ns = offset_ns;
    } else if (tick > archive->offset_tick) {
        rank->clock.drift = (offset_ns - rank->clock.offset_ns) /
                            ((double)(tick - archive->offset_tick) * loader->tick_ns);
    }

    rank->clock.measured = true;
    return OTF2_CALLBACK_SUCCESS;
}

/* Reading them is what makes OTF2 apply a location's mapping tables and clock offsets. */
static bool read_local_definitions(struct archive *archive, const struct definition *defined) {
    uint64_t location = defined->id;
    struct loader *loader = &archive->loader;
    bool is_needed = archive->local_definitions && defined->number;
    uint64_t most = most_records(archive, location, "def", is_needed), count = 0;
    OTF2_DefReader *records = most ? OTF2_Reader_GetDefReader(archive->reader, location) : NULL;
    if (!records)
        return !loader->failed && (!most || !archive->plain_files ||
                                   loader_check(loader, OTF2_ERROR_INVALID_DATA, "a .def file"));

    OTF2_DefReaderCallbacks *callbacks = OTF2_DefReaderCallbacks_New();
    OTF2_DefReaderCallbacks_SetClockOffsetCallback(callbacks, on_clock_offset);
    OTF2_Reader_RegisterDefCallbacks(archive->reader, records, callbacks, archive);
    OTF2_DefReaderCallbacks_Delete(callbacks);
    loader_check(loader, OTF2_Reader_ReadLocalDefinitions(archive->reader, records, most, &count),
                 "a .def file");
    OTF2_Reader_CloseDefReader(archive->reader, records);
    return !loader->failed;
}

static void check_size(struct loader *loader, uint64_t events) {
    if (events > MOST_EVENTS && !loader->failed) {
        error_format(
            loader->error,
            "it has over 2,000,000,000 events, or says so; record less, as with trace.limit");
        loader->failed = true;
    }
}

static void read_events(struct archive *archive, const struct definition *location) {
    struct loader *loader = &archive->loader;
    uint64_t most = most_records(archive, location->id, "evt", location->number > 0), total = 0;
    if (!most)
        return;

    char what[64];
    snprintf(what, sizeof what, "the events of rank %u", loader->rank);

    OTF2_EvtReader *records = OTF2_Reader_GetEvtReader(archive->reader, location->id);
    OTF2_ErrorCode code =
        OTF2_Reader_RegisterEvtCallbacks(archive->reader, records, archive->callbacks, loader);

    for (uint64_t count = EVENTS_AT_A_TIME;
         code == OTF2_SUCCESS && count == EVENTS_AT_A_TIME && !loader->failed;) {
        code = OTF2_Reader_ReadLocalEvents(archive->reader, records, EVENTS_AT_A_TIME, &count);
        total += count;
        loader->trace->events += count;
        progress_show(&archive->progress, loader->trace->events, archive->stated_events);
        check_size(loader, loader->trace->events);
        if (total > most)
            code = OTF2_ERROR_INVALID_DATA;
    }

    if (loader_check(loader, code, what) && total < location->number)
        loader_fail(loader, "rank %u has %" PRIu64 " of its %" PRIu64 " events", loader->rank,
                    total, location->number);

    if (records)
        OTF2_Reader_CloseEvtReader(archive->reader, records);
}

static void read_rank(struct archive *archive, struct trace_rank *rank) {
    struct loader *loader = &archive->loader;
    struct trace *trace = loader->trace;
    uint32_t first_operation = trace->operations.count, calling_threads = 0;

    TRACE_EACH (thread, rank->threads) {
        const struct definition *location = loader->locations.items[thread];
        nesting_begin(loader, thread);
        if (!loader->failed && read_local_definitions(archive, location))
            read_events(archive, location);

        nesting_end(loader);
        calling_threads += trace->threads.items[thread].calls.count > 0;
        if (loader->now_ns > trace->length_ns)
            trace->length_ns = loader->now_ns;
    }

    if (!loader->failed)
        matching_add_rank(loader, first_operation, calling_threads > 1);
}

static void count_from_first_event(struct loader *loader) {
    struct trace *trace = loader->trace;
    uint64_t first_ns = loader->has_origin ? loader->earliest_ns : 0;
    for (uint32_t i = 0; i < trace->steps.count; i++)
        trace->steps.items[i].ns -= first_ns;

    for (uint32_t i = 0; i < trace->calls.count; i++) {
        trace->calls.items[i].begin_ns -= first_ns;
        trace->calls.items[i].end_ns -= first_ns;
    }

    for (uint32_t i = 0; i < trace->marks.count; i++) {
        struct trace_mark *mark = &trace->marks.items[i];
        mark->ns -= first_ns;
        if (trace_mark_lasts(mark))
            mark->end_ns = (MIN(mark->end_ns, trace->length_ns)) - first_ns;
    }

    trace->length_ns -= first_ns;
    double stated_ns =
        (double)(int64_t)(loader->first_tick - loader->origin_tick) * loader->tick_ns;
    if (loader->date_ns && fabs(stated_ns) < LOADER_ORIGIN_NS)
        trace->date_ns =
            loader->date_ns + first_ns - LOADER_ORIGIN_NS - (uint64_t)(int64_t)stated_ns;
}

/* Any thread may be the one that starts or ends MPI. */
static void find_run(const struct trace *trace, struct trace_rank *rank) {
    struct trace_span steps = trace->threads.items[rank->threads.first].steps;
    const char *init = profile_string(trace->paths, "MPI_Init");
    const char *init_thread = profile_string(trace->paths, "MPI_Init_thread");
    const char *finalize = profile_string(trace->paths, "MPI_Finalize");

    uint64_t first_ns = UINT64_MAX, last_ns = 0;
    if (steps.count) {
        first_ns = trace->steps.items[steps.first].ns;
        last_ns = trace->steps.items[steps.first + steps.count - 1].ns;
    }

    rank->begin_ns = rank->end_ns = UINT64_MAX;
    TRACE_EACH (thread, rank->threads) {
        TRACE_EACH (i, trace->threads.items[thread].calls) {
            const struct trace_call *call = &trace->calls.items[i];
            const char *name = trace_path_name(trace, call->path);
            if (name == init || name == init_thread)
                rank->begin_ns = call->end_ns;
            else if (name == finalize)
                rank->end_ns = call->begin_ns;

            first_ns = MIN(call->begin_ns, first_ns);
            last_ns = MAX(call->end_ns, last_ns);
        }
    }

    if (rank->end_ns == UINT64_MAX)
        rank->end_ns = last_ns;
    if (rank->begin_ns == UINT64_MAX)
        rank->begin_ns = first_ns;
    rank->begin_ns = MIN(rank->begin_ns, rank->end_ns);
}

static void find_runs(struct trace *trace) {
    uint64_t cut_ns = UINT64_MAX;
    trace->begin_ns = UINT64_MAX;

    for (uint32_t i = 0; i < trace->ranks.count; i++) {
        struct trace_rank *rank = &trace->ranks.items[i];
        find_run(trace, rank);
        if (rank->begin_ns < trace->begin_ns && rank->end_ns)
            trace->begin_ns = rank->begin_ns;
        if (rank->end_ns > trace->end_ns)
            trace->end_ns = rank->end_ns;

        if (rank->cut_short && rank->end_ns < cut_ns)
            cut_ns = rank->end_ns;
    }

    trace->end_ns = MIN(cut_ns, trace->end_ns);
    trace->begin_ns = MIN(trace->begin_ns, trace->end_ns);

    for (uint32_t i = 0; i < trace->ranks.count; i++) {
        struct trace_rank *rank = &trace->ranks.items[i];
        if (!rank->end_ns) /* It has no events. */
            rank->begin_ns = rank->end_ns = trace->begin_ns;
        rank->end_ns = MIN(rank->end_ns, trace->end_ns);
        rank->begin_ns = MIN(rank->begin_ns, rank->end_ns);
    }
}

static void find_roles(struct loader *loader) {
    struct trace *trace = loader->trace;
    trace->roles = loader_allocated(loader, malloc(trace->paths->nodes.count));
    for (uint32_t i = 0; trace->roles && i < trace->paths->nodes.count; i++)
        trace->roles[i] = profile_is_mpi(trace->paths, i)
                              ? functions_role(trace_path_name(trace, i))
                              : ROLE_LOCAL;
}

static void read_anchor(struct archive *archive) {
    struct trace *trace = archive->loader.trace;
    char *creator = NULL;
    OTF2_FileSubstrate substrate = OTF2_SUBSTRATE_UNDEFINED;
    OTF2_Compression compression = OTF2_COMPRESSION_UNDEFINED;
    OTF2_Reader_GetCreator(archive->reader, &creator);
    OTF2_Reader_GetFileSubstrate(archive->reader, &substrate);
    OTF2_Reader_GetCompression(archive->reader, &compression);

    trace->creator = profile_string(trace->paths, creator);
    archive->plain_files =
        substrate == OTF2_SUBSTRATE_POSIX && compression == OTF2_COMPRESSION_NONE;
    free(creator);
}

static bool read_archive(struct archive *archive) {
    struct loader *loader = &archive->loader;
    struct trace *trace = loader->trace;
    read_anchor(archive);

    if (!loader_check(loader, OTF2_Reader_SetSerialCollectiveCallbacks(archive->reader), "it") ||
        (archive->plain_files && !check_file(archive, ".def", true)) ||
        !definitions_read(loader, archive->reader) || !matching_begin(loader))
        return false;

    for (uint32_t i = 0; i < loader->locations.count; i++) {
        OTF2_Reader_SelectLocation(archive->reader, loader->locations.items[i]->id);
        archive->local_definitions =
            archive->local_definitions ||
            most_records(archive, loader->locations.items[i]->id, "def", false);
        archive->stated_events += loader->locations.items[i]->number;
    }

    check_size(loader, archive->stated_events);
    OTF2_Reader_OpenDefFiles(archive->reader);
    loader_check(loader, OTF2_Reader_OpenEvtFiles(archive->reader), "its events");
    archive->callbacks = loader_allocated(loader, events_callbacks(archive->options.details));

    for (uint32_t i = 0; i < trace->ranks.count && !loader->failed; i++)
        read_rank(archive, &trace->ranks.items[i]);

    if (loader->failed)
        return false;

    matching_finish(loader);
    count_from_first_event(loader);
    find_runs(trace);
    find_roles(loader);
    return loader_allocated(loader, trace->paths->failed || trace->stacks->failed ? NULL : trace) &&
           !loader->failed;
}

static void close_archive(struct archive *archive) {
    struct loader *loader = &archive->loader;
    progress_end(&archive->progress);
    if (archive->callbacks)
        OTF2_EvtReaderCallbacks_Delete(archive->callbacks);
    if (archive->reader)
        OTF2_Reader_Close(archive->reader);

    text_free(&archive->stem);
    matching_free(loader);

    for (int kind = 0; kind < DEFINED_KINDS; kind++) {
        free(loader->defined[kind].all.items);
        map_free(&loader->defined[kind].index);
    }

    free(loader->listed.items);
    free(loader->locations.items);
    free(loader->open.items);
    free(loader->completions.items);
    free(loader->requests.items);
    map_free(&loader->positions);
    map_free(&loader->children);
}

static bool open_archive(struct archive *archive, const char *path) {
    struct loader *loader = &archive->loader;
    if (!loader_allocated(loader, loader->trace->paths) ||
        !loader_allocated(loader, loader->trace->stacks) ||
        !find_anchor(path, &archive->stem, loader->error))
        return false;

    OTF2_Error_RegisterCallback(ignore_error, NULL);
    archive->reader = OTF2_Reader_Open(text_string(&archive->stem));
    if (!archive->reader)
        return loader_fail(loader, "%s is no OTF2 anchor file that OTF2 " OTF2_VERSION " can read",
                           text_string(&archive->stem));

    text_truncate(&archive->stem, archive->stem.length - strlen(ANCHOR_SUFFIX));
    return true;
}

bool trace_load(struct trace *trace, const char *path, struct trace_options options,
                struct error *error) {
    *trace = (struct trace){.paths = profile_new(), .stacks = profile_new()};
    struct archive archive = {.loader = {.trace = trace, .error = error, .earliest_ns = UINT64_MAX},
                              .options = options,
                              .progress.label = options.progress ? "Reading" : NULL};
    bool done = open_archive(&archive, path) && read_archive(&archive);

    close_archive(&archive);
    if (done)
        later_trace_mention(path);
    return done || error_set(error, "%s: %s", path, error->text);
}
