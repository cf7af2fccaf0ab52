#include "journal/sources.h"

#include "base/clock.h"
#include "base/file.h"
#include "cali/cali.h"
#include "journal/journal_files.h"
#include "journal/view.h"
#include "os/parallel.h"
#include "profile/names.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void sources_add(struct sources *sources, const struct source *source) {
    struct source copy = *source;
    copy.path = arena_copy(&sources->strings, source->path);
    copy.output = arena_copy(&sources->strings, source->output);
    struct source *slot = copy.path && copy.output ? ARRAY_ADD(sources->all) : NULL;
    if (slot) /* Otherwise its rank is reported as missing. */
        *slot = copy;
}

static struct source describe(enum source_kind kind, const char *path, const char *output,
                              const struct profile *profile) {
    return (struct source){.kind = kind,
                           .path = path,
                           .output = output,
                           .rank = profile->ranks.count ? profile->ranks.items[0].rank : 0,
                           .size = profile->size,
                           .run_id = profile->run_id,
                           .turn = name_turn(profile),
                           .started_ns = profile->started_ns,
                           .ended_ns = profile->ended_ns};
}

void sources_add_profile(struct sources *sources, enum source_kind kind, const char *path,
                         const char *output, const struct profile *profile) {
    struct source source = describe(kind, path, output, profile);
    sources_add(sources, &source);
}

void sources_add_matching(struct sources *sources, const struct sources *from, const char *output) {
    for (uint32_t i = 0; i < from->all.count; i++) {
        if (strcmp(from->all.items[i].output, output) == 0)
            sources_add(sources, &from->all.items[i]);
    }
}

bool sources_have(const struct sources *sources, enum source_kind kind) {
    for (uint32_t i = 0; i < sources->all.count; i++) {
        if (sources->all.items[i].kind == kind)
            return true;
    }
    return false;
}

void sources_free(struct sources *sources) {
    free(sources->all.items);
    arena_free(&sources->strings);
    *sources = (struct sources){0};
}

/* Ranks that never met have no id, but their lives overlap, and those of two runs do not. */
bool source_in_run_of(const struct source *source, const struct source *newest) {
    if (source->turn != newest->turn)
        return false;
    if (source->run_id && newest->run_id)
        return source->run_id == newest->run_id;
    return source->size == newest->size &&
           (source->kind == SOURCE_STARTED || source->ended_ns >= newest->started_ns);
}

/* The process runs on this machine, so our clock is its clock. */
static void bring_up_to_date(struct journal_header *header) {
    if (!journal_is_from_this_host(header))
        return;

    parallel_lock();
    clock_uses_counter = header->uses_counter;
    struct clock_mark now = clock_mark();
    parallel_unlock();

    header->rate = clock_rate((struct clock_mark){header->start_ticks, header->start_ns}, now);
    header->seen_ticks = now.ticks;
}

/* A copy is of no process. Older journals name none either, so for those only the folder tells. */
static bool is_copy(const struct journal_header *header, const char *path) {
    return !header->pid && strstr(path, NAME_JOURNALS "/");
}

/* A large job has many journals, so each takes as few system calls as it can. */
static bool load_journal(struct source_reader *reader, const char *path, bool notes_only,
                         struct error *error) {
    struct journal_header *header = &reader->contents.header;
    journal_contents_free(&reader->contents);
    reader->contents = (struct journal_contents){0};
    text_truncate(&reader->bytes, 0);
    reader->bytes.failed = false;

    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return error_set(error, "%s: %s", path, strerror(errno));

    bool is_read = file_read_open(descriptor, JOURNAL_LIMIT_BYTES, &reader->bytes, error) &&
                   journal_list(&reader->contents, text_string(&reader->bytes),
                                reader->bytes.length, notes_only, error);
    reader->journal.is_running = is_read && header->state == JOURNAL_RUNNING &&
                                 !is_copy(header, path) && journal_is_alive(descriptor);
    close(descriptor);
    if (!is_read)
        return error_set(error, "%s: %s", path, error->text);

    if (reader->journal.is_running)
        bring_up_to_date(header);
    return true;
}

static void clear_cache(struct view_cache *cache) {
    map_free(&cache->notes);
    frame_names_free(&cache->names);
    profile_free(cache->names.strings);
    *cache = (struct view_cache){0};
}

void source_reader_free(struct source_reader *reader) {
    journal_contents_free(&reader->contents);
    text_free(&reader->bytes);
    clear_cache(&reader->cache);
}

static void add_channel(struct sources *sources, const struct source_reader *reader,
                        const char *path, uint32_t channel) {
    struct profile *profile = journal_read_identity(&reader->contents, channel);
    struct text output = {0};
    if (profile && *profile->output) {
        name_expand(&output, profile->output, profile, PROFILE_NONE, true);
        struct source source = describe(SOURCE_JOURNAL, path, text_string(&output), profile);
        source.rank = reader->contents.header.rank;
        source.channel = channel;
        source.alive = reader->journal.is_running;
        source.end_is_known =
            reader->contents.header.state != JOURNAL_RUNNING || reader->contents.header.found_dead;
        sources_add(sources, &source);
    }

    text_free(&output);
    profile_free(profile);
}

bool sources_add_journal(struct sources *sources, const char *path, struct error *error) {
    struct source_reader reader = {0};
    bool loaded = load_journal(&reader, path, true, error);
    for (uint32_t i = 0; loaded && i < reader.contents.channels.count; i++) {
        uint32_t channel = reader.contents.channels.items[i];
        if (!journal_channel_at(&reader.contents, channel)->done)
            add_channel(sources, &reader, path, channel);
    }

    source_reader_free(&reader);
    return loaded;
}

static struct profile *view_channel(struct source_reader *reader, uint32_t channel) {
    static const char *const states[JOURNAL_STATES] = {"killed", "aborted", "exited", "terminated",
                                                       "finalized"};
    const struct journal_header *header = &reader->contents.header;
    const char *state = reader->journal.is_running ? "running" : states[header->state];

    for (uint32_t i = 0; i < reader->contents.channels.count; i++) {
        if (reader->contents.channels.items[i] != channel)
            continue;

        struct profile *profile =
            journal_view_next(&reader->contents, channel, state, &reader->cache);
        if (!profile)
            break;

        bool whole = header->used_bytes <= reader->bytes.length;
        profile->complete = whole && header->state == JOURNAL_FINALIZED;
        if (!whole)
            profile_add_warning(
                profile,
                &(struct profile_warning){
                    "the journal's file could not grow, so it lacks what was first seen after that",
                    header->rank, 1});

        return profile;
    }

    return NULL;
}

struct profile *source_load(struct source_reader *reader, const struct source *source,
                            struct error *error) {
    reader->journal = (struct examined_journal){.channel = source->channel};
    if (source->kind != SOURCE_JOURNAL)
        return cali_read_file(source->path, error);
    if (!load_journal(reader, source->path, false, error))
        return NULL;

    struct frame_names *names = &reader->cache.names;
    if (!names->strings)
        names->strings = profile_new();

    reader->journal.contents = &reader->contents;
    reader->journal.profile = names->strings ? view_channel(reader, source->channel) : NULL;
    if (!reader->journal.profile) {
        error_format(error, "%s: out of memory, or the journal was replaced", source->path);
        clear_cache(&reader->cache); /* The next profile must have what this one would have. */
    }

    return reader->journal.profile;
}

static void mark_done(const struct source *source) {
    static const uint64_t done = true;
    int descriptor = open(source->path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
    if (descriptor < 0)
        return;

    off_t place = (off_t)(source->channel + offsetof(struct journal_channel, done));
    (void)!pwrite(descriptor, &done, sizeof done, place);
    close(descriptor);
}

/* Each output has copies of its own, so one of those serves only that output. */
static bool serves_another(const struct source *source) {
    struct sources channels = {0};
    struct error ignored;
    bool is_beside_output = strstr(source->path, NAME_JOURNALS "/"), serves = false;

    if (sources_add_journal(&channels, source->path, &ignored)) {
        for (uint32_t i = 0; i < channels.all.count; i++) {
            const struct source *other = &channels.all.items[i];
            serves |= other->channel != source->channel &&
                      (!is_beside_output || strcmp(other->output, source->output) == 0);
        }
    }
    sources_free(&channels);
    return serves;
}

void source_remove(const struct source *source) {
    if (source->alive)
        return;
    if (source->kind == SOURCE_JOURNAL && serves_another(source))
        mark_done(source);
    else
        unlink(source->path);
}
