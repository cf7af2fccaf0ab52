#include "modes/trace/plugin/location.h"

#include "base/file.h"
#include "modes/trace/plugin/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    /* What a file starts with. No file grows unless this much stays free for each rank. */
    FIRST_RESERVE_BYTES = 3 * EVENT_CHUNK_BYTES,
    RESERVE_AHEAD_BYTES = 8 << 20,
    /* Where nothing can be reserved, this much must be free for each rank, up to so many. */
    MARGIN_BYTES = 8 << 20,
    MARGIN_RANKS = 128,
};

void location_stop(struct location *location, const char *reason) {
    location->full = true;
    recording_cut_short(location->recording, reason);
}

static void mark_broken(struct location *location) {
    location->broken = location->full = true;
    SHARED_STORE(location->recording->cut_short, "a write failed, and lost a thread's events");
}

/* Whether the disk has room for `bytes` and a margin. True if that cannot be told. */
static bool has_margin(struct location *location, uint64_t bytes, uint64_t for_each_rank) {
    struct statvfs disk;
    if (fstatvfs(kept_file_descriptor(&location->file), &disk) != 0 || !disk.f_blocks)
        return true;

    uint64_t ranks = location->recording->size;
    if (ranks > MARGIN_RANKS)
        ranks = MARGIN_RANKS;

    return (uint64_t)disk.f_bavail * disk.f_frsize > bytes + for_each_rank * ranks;
}

static bool reserve_up_to(struct location *location, uint64_t bytes) {
    if (!file_size_allowed(bytes))
        return false;

    if (bytes > FIRST_RESERVE_BYTES &&
        !has_margin(location, bytes - location->reserved_bytes, FIRST_RESERVE_BYTES))
        return false;

    int result;
    do {
        result =
            fallocate(kept_file_descriptor(&location->file), FALLOC_FL_KEEP_SIZE,
                      (off_t)location->reserved_bytes, (off_t)(bytes - location->reserved_bytes));
    } while (result != 0 && errno == EINTR);

    /* Other errors mean that this file system cannot reserve, so a wide margin must do. */
    if (result != 0 && (errno == ENOSPC || errno == EDQUOT || errno == EFBIG ||
                        !has_margin(location, RESERVE_AHEAD_BYTES, MARGIN_BYTES)))
        return false;

    location->reserved_bytes = bytes;
    return true;
}

/* Reserves room for the chunk in use and one more, and if possible some way ahead. */
static void reserve(struct location *location) {
    uint64_t needed = location->chunk_bytes + EVENT_CHUNK_BYTES;
    uint64_t ahead = needed / 4 < RESERVE_AHEAD_BYTES ? needed / 4 : RESERVE_AHEAD_BYTES;
    if (needed <= FIRST_RESERVE_BYTES)
        ahead = FIRST_RESERVE_BYTES - needed;

    if (needed > location->reserved_bytes && !reserve_up_to(location, needed + ahead) &&
        !reserve_up_to(location, needed))
        location_stop(location, file_size_allowed(needed) ? "the disk is full"
                                                          : "a file reached 'ulimit -f'");
}

/* Lending OTF2 a single chunk makes it finish each one and give it back as it fills. */
static void *lend_chunk(void *data, OTF2_FileType type, OTF2_LocationRef id, void **buffer,
                        uint64_t bytes) {
    struct location *location = data;
    struct recording *recording = location->recording;
    (void)type, (void)id, (void)buffer;

    if (location->chunk_in_use)
        return NULL;

    location->chunk_in_use = true;
    location->chunk_bytes += bytes;

    uint64_t rank_bytes = __atomic_add_fetch(&recording->chunk_bytes, bytes, __ATOMIC_RELAXED);
    bool is_first_chunk = location->chunk_bytes == bytes;
    if (rank_bytes >= recording->settings.limit_bytes && !is_first_chunk)
        location_stop(location, "it reached trace.limit");

    reserve(location);
    return memset(location->chunk, 0, bytes);
}

/* A file is its chunks back to back, and ends at the last one's end mark, which is not zero. So the
 * zeros that pad a chunk are not written: the next chunk, if there is one, leaves them as a gap. */
static bool write_chunk(struct location *location) {
    uint64_t offset = location->chunk_bytes - EVENT_CHUNK_BYTES;
    size_t bytes = EVENT_CHUNK_BYTES;
    while (bytes && !location->chunk[bytes - 1])
        bytes--;

    int descriptor = kept_file_descriptor(&location->file);
    if (!file_size_allowed(offset + bytes) || lseek(descriptor, (off_t)offset, SEEK_SET) < 0 ||
        !file_write_all(descriptor, location->chunk, bytes))
        return false;

    location->file_bytes = offset + bytes;
    location->unreported_bytes += bytes;
    return true;
}

static void take_chunk_back(void *data, OTF2_FileType type, OTF2_LocationRef id, void **buffer,
                            bool final) {
    struct location *location = data;
    (void)type, (void)id, (void)buffer, (void) final;

    if (location->chunk_in_use && !location->broken && !write_chunk(location))
        mark_broken(location);
    location->chunk_in_use = false;
}

static bool open_writer(struct location *location, const char *folder) {
    static const OTF2_MemoryCallbacks memory = {lend_chunk, take_chunk_back};
    struct text path = {0};

    otf2_take_failure();
    location->chunk_in_use = false;
    location->chunk_bytes = location->reserved_bytes = location->file_bytes = 0;

    folder_add_path(&path, folder, location->id, ".evt");
    bool opened = kept_file_open(&location->file, text_string(&path), O_WRONLY | O_CREAT);
    text_free(&path);
    if (!opened)
        return false;

    location->archive = otf2_open(folder, ARCHIVE_FOR_EVENTS);
    if (location->archive &&
        OTF2_Archive_SetMemoryCallbacks(location->archive, &memory, location) == OTF2_SUCCESS &&
        OTF2_Archive_OpenEvtFiles(location->archive) == OTF2_SUCCESS)
        location->writer = OTF2_Archive_GetEvtWriter(location->archive, location->id);

    if (!location->writer)
        kept_file_close(&location->file);
    return location->writer != NULL;
}

static void open_file(struct location *location, bool is_main, uint8_t type, const char *name) {
    struct recording *recording = location->recording;
    if (!folder_take_alone(recording)) {
        location->full = true;
        return;
    }

    uint32_t number = is_main ? 0 : ++recording->location_count;
    location->id = (uint64_t)number << 32 | recording->rank;
    location->facts.type = type;

    if (name)
        snprintf(location->facts.name, sizeof location->facts.name, "%s", name);
    else
        snprintf(location->facts.name, sizeof location->facts.name, "Thread %u", number);

    location->chunk = malloc(EVENT_CHUNK_BYTES);
    if (!location->chunk || !open_writer(location, recording->folder.bytes)) {
        location_stop(location, "a file could not be opened");
        free(location->chunk);
    }
}

bool location_open(struct location *location, uint8_t type, const char *name,
                   const struct stream *stream) {
    struct recording *recording = location->recording;
    if (location->writer || location->full)
        return true;

    pthread_mutex_lock(&recording->lock);
    bool placed = recording->asked.length > 0, is_main = stream && stream == recording->lead;

    if (placed)
        open_file(location, is_main, type, is_main ? "Master thread" : name);
    else
        SHARED_STORE(recording->missing,
                     "its first events, which filled trace.buffer before MPI_Init");

    pthread_mutex_unlock(&recording->lock);
    return placed;
}

void location_check(struct location *location) {
    if (otf2_take_failure())
        mark_broken(location);

    location->recording->settings.wrote(location->unreported_bytes);
    location->unreported_bytes = 0;
}

static void close_writer(struct location *location) {
    if (location->full)
        OTF2_EvtWriter_MeasurementOnOff(location->writer, NULL, location->facts.last_ns,
                                        OTF2_MEASUREMENT_OFF);

    OTF2_EvtWriter_GetNumberOfEvents(location->writer, &location->facts.events);
    if (!otf2_has_failed())
        OTF2_Archive_CloseEvtWriter(location->archive, location->writer);

    if (!otf2_has_failed()) {
        OTF2_Archive_CloseEvtFiles(location->archive);
        OTF2_Archive_Close(location->archive);
    }

    location_check(location);
}

/* Truncating gives back what was reserved. Returns whether the file is whole. */
static bool close_file(struct location *location) {
    if (!location->broken)
        close_writer(location);

    bool trimmed = ftruncate(kept_file_descriptor(&location->file),
                             location->broken ? 0 : (off_t)location->file_bytes) == 0;

    kept_file_close(&location->file);
    location->writer = NULL;
    return trimmed && !location->broken;
}

void location_close(struct location *location) {
    struct recording *recording = location->recording;
    if (!location->writer)
        return;

    location_check(location);
    bool whole = close_file(location);

    pthread_mutex_lock(&recording->lock);

    /* A broken file is replaced by one without events, to keep the rest of the trace readable. */
    if (location->broken && open_writer(location, text_string(&recording->folder))) {
        location->broken = false;
        location->facts.last_ns = location->facts.first_ns;
        whole = close_file(location);
    }

    if (whole)
        definitions_add(&recording->definitions, DEFINED_LOCATION, location->id, &location->facts,
                        sizeof location->facts);
    pthread_mutex_unlock(&recording->lock);

    free(location->chunk);
    location->full = true;
}
