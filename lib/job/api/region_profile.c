/* wrapBufferedRegionProfile.h: a channel that writes nothing, and whose times the program reads.
 *
 * Clearing keeps a copy of the journal to subtract later. A new channel for each clearing would
 * fill the journal, in a program that clears at every step. */
#include "base/clock.h"
#include "job/session/channels.h"
#include "job/session/lifecycle.h"
#include "journal/contents.h"
#include "spec/registry.h"

#include <caliper/wrapBufferedRegionProfile.h>
#include <stdlib.h>

static const struct config region_profile_config = {.name = "region-profile",
                                                    .output = OUTPUT_NONE,
                                                    .options =
                                                        (const struct ranktap_option[]){{0}}};
static const struct spec_channel region_profile_spec = {.config = &region_profile_config,
                                                        .modes = registry_modes};

struct region_time {
    const char *name;
    int64_t ticks;
};

/* The result of one fetch. */
struct region_times {
    ARRAY(struct region_time) all;
    struct map by_name;
    struct arena names;
    int64_t in_regions_ticks, recorded_ticks;
    uint64_t rate;
};

/* The journal at one moment. */
struct moment {
    struct text bytes;
    struct journal_contents contents;
    uint64_t until_ticks; /* Open regions count up to then. */
};

struct ranktap_region_profile {
    struct ranktap_channel *channel; /* NULL until it is started. */
    struct moment cleared;
    struct region_times fetched;
};

static bool enter(const cali_BufferedRegionProfile *handle, struct guard *guard) {
    return handle && handle->addr && runtime_enter(guard);
}

static void free_moment(struct moment *moment) {
    journal_contents_free(&moment->contents);
    text_free(&moment->bytes);
    *moment = (struct moment){0};
}

static void free_times(struct region_times *times) {
    free(times->all.items);
    map_free(&times->by_name);
    arena_free(&times->names);
    *times = (struct region_times){0};
}

/* With no memory for it, the moment has no nodes. */
static struct moment take_moment(const struct ranktap_channel *channel) {
    struct moment now = {0};
    struct error ignored;
    journal_snapshot(&runtime.journal, &now.bytes);

    if (now.bytes.failed ||
        !journal_list(&now.contents, now.bytes.bytes, now.bytes.length, false, &ignored))
        free_moment(&now);

    uint64_t stopped = channel->record->stopped_ticks;
    now.until_ticks = stopped ? stopped : now.contents.header.seen_ticks;
    return now;
}

static int64_t ticks_at(const struct moment *moment, uint32_t offset) {
    uint32_t index = map_find(&moment->contents.node_at, offset);
    if (index == MAP_NONE)
        return 0;

    const struct journal_node *node = moment->contents.nodes.items[index].node;
    bool is_open = node->entered_ticks && node->entered_ticks < moment->until_ticks;
    return (int64_t)(node->ticks + (is_open ? moment->until_ticks - node->entered_ticks : 0));
}

static struct region_time *find_time(const struct region_times *times, const char *name) {
    uint32_t cursor = 0;
    for (uint32_t i; (i = map_next(&times->by_name, hash_string(0, name), &cursor)) != MAP_NONE;) {
        if (strcmp(times->all.items[i].name, name) == 0)
            return &times->all.items[i];
    }
    return NULL;
}

static void add_time(struct region_times *times, const char *name, int64_t ticks) {
    struct region_time *time = find_time(times, name);
    const char *copy = time ? NULL : arena_copy(&times->names, name);

    if (copy && (time = ARRAY_ADD(times->all))) {
        time->name = copy;
        if (!map_add(&times->by_name, hash_string(0, name), times->all.count - 1))
            times->all.count--;
    }
    if (time)
        time->ticks += ticks;
}

struct request {
    bool inclusive;
    const char *attribute;
    uint32_t channel;
};

static bool is_region(const struct listed_node *listed) {
    return listed->node->record.type & RANKTAP_ANNOTATIONS &&
           listed->node->record.type < JOURNAL_ROOT;
}

static bool is_wanted(const struct request *request, const struct listed_node *listed) {
    return is_region(listed) &&
           (!*request->attribute || strcmp(request->attribute, listed->attribute) == 0);
}

/* What lies above a node. */
struct ancestry {
    const struct listed_node *root, *region; /* The nearest region, or NULL. */
    bool has_wanted, has_namesake;
};

static struct ancestry trace_ancestry(const struct request *request,
                                      const struct journal_contents *contents,
                                      const struct listed_node *listed) {
    struct ancestry found = {.root = listed};
    while (found.root->parent != PROFILE_NONE) {
        const struct listed_node *above = &contents->nodes.items[found.root->parent];
        if (!found.region && is_region(above))
            found.region = above;

        if (is_wanted(request, above)) {
            found.has_wanted = true;
            found.has_namesake |= strcmp(above->node->name, listed->node->name) == 0;
        }
        found.root = above;
    }
    return found;
}

static void add_region(struct region_times *times, const struct request *request,
                       const struct listed_node *listed, struct ancestry above, int64_t ticks) {
    if (request->inclusive && is_wanted(request, listed)) {
        add_time(times, listed->node->name, above.has_namesake ? 0 : ticks);
        times->in_regions_ticks += above.has_wanted ? 0 : ticks;
    } else if (is_wanted(request, listed)) {
        add_time(times, listed->node->name, ticks);
        times->in_regions_ticks += ticks;
    }

    if (!request->inclusive && above.region && is_wanted(request, above.region)) {
        add_time(times, above.region->node->name, -ticks);
        times->in_regions_ticks -= ticks;
    }
}

static void fetch(struct ranktap_region_profile *profile, const struct request *request) {
    struct moment now = take_moment(profile->channel);
    const struct journal_contents *contents = &now.contents;
    profile->fetched.rate = contents->header.rate;

    for (uint32_t i = 0; i < contents->nodes.count; i++) {
        const struct listed_node *listed = &contents->nodes.items[i];
        uint32_t offset = (uint32_t)((const char *)listed->node - contents->bytes);
        int64_t ticks = ticks_at(&now, offset) - ticks_at(&profile->cleared, offset);
        struct ancestry above = trace_ancestry(request, contents, listed);
        if (ticks <= 0 || !journal_root_names(above.root->node, request->channel))
            continue;

        if (is_region(listed))
            add_region(&profile->fetched, request, listed, above, ticks);
        else if (listed == above.root && listed->thread == contents->header.lead_thread)
            profile->fetched.recorded_ticks += ticks;
    }

    free_moment(&now);
}

void ranktap_region_profile_fetch(cali_BufferedRegionProfile *handle, bool inclusive,
                                  const char *attribute) {
    struct guard guard;
    if (!enter(handle, &guard))
        return;

    struct ranktap_region_profile *profile = handle->addr;
    free_times(&profile->fetched);
    if (profile->channel)
        fetch(profile,
              &(struct request){inclusive, attribute ? attribute : "",
                                journal_offset(&runtime.journal, profile->channel->record)});
    runtime_leave(&guard);
}

void cali_BufferedRegionProfile_fetch_exclusive_region_times(cali_BufferedRegionProfile *handle) {
    ranktap_region_profile_fetch(handle, false, "");
}

void cali_BufferedRegionProfile_fetch_inclusive_region_times(cali_BufferedRegionProfile *handle) {
    ranktap_region_profile_fetch(handle, true, "");
}

static const struct region_times *times_of(const cali_BufferedRegionProfile *handle) {
    static const struct region_times none;
    return handle && handle->addr ? &handle->addr->fetched : &none;
}

static double seconds_of(const struct region_times *times, int64_t ticks) {
    return ticks > 0 ? (double)clock_ticks_to_ns((uint64_t)ticks, times->rate) / 1e9 : 0;
}

double cali_BufferedRegionProfile_total_profiling_time(const cali_BufferedRegionProfile *handle) {
    return seconds_of(times_of(handle), times_of(handle)->recorded_ticks);
}

double cali_BufferedRegionProfile_total_region_time(const cali_BufferedRegionProfile *handle) {
    return seconds_of(times_of(handle), times_of(handle)->in_regions_ticks);
}

double cali_BufferedRegionProfile_region_time(cali_BufferedRegionProfile *handle,
                                              const char *region) {
    const struct region_time *time = region ? find_time(times_of(handle), region) : NULL;
    return time ? seconds_of(times_of(handle), time->ticks) : 0;
}

const char *ranktap_region_profile_name(const cali_BufferedRegionProfile *handle, size_t index) {
    const struct region_times *times = times_of(handle);
    return index < times->all.count ? times->all.items[index].name : NULL;
}

cali_BufferedRegionProfile *cali_BufferedRegionProfile_new(cali_BufferedRegionProfile *handle) {
    int saved_errno = errno;
    if (handle)
        handle->addr = calloc(1, sizeof *handle->addr);

    errno = saved_errno;
    return handle;
}

void cali_BufferedRegionProfile_delete(cali_BufferedRegionProfile *handle) {
    struct guard guard;
    if (!enter(handle, &guard))
        return;

    if (handle->addr->channel)
        channels_end(handle->addr->channel, true);
    free_moment(&handle->addr->cleared);
    free_times(&handle->addr->fetched);
    free(handle->addr);

    handle->addr = NULL;
    runtime_leave(&guard);
}

void cali_BufferedRegionProfile_start(cali_BufferedRegionProfile *handle) {
    struct guard guard;
    if (!handle || !handle->addr)
        return;

    struct ranktap_region_profile *profile = handle->addr;
    if (!(profile->channel ? runtime_enter(&guard) : runtime_enter_to_load(&guard)))
        return;

    lifecycle_configure();
    if (!profile->channel && (profile->channel = channels_open(&region_profile_spec, false)))
        lifecycle_channel_opened(profile->channel);

    if (profile->channel)
        channels_set_started(profile->channel, true);
    runtime_leave(&guard);
}

void cali_BufferedRegionProfile_stop(cali_BufferedRegionProfile *handle) {
    struct guard guard;
    if (!enter(handle, &guard))
        return;

    if (handle->addr->channel)
        channels_set_started(handle->addr->channel, false);
    runtime_leave(&guard);
}

void cali_BufferedRegionProfile_clear(cali_BufferedRegionProfile *handle) {
    struct guard guard;
    if (!enter(handle, &guard))
        return;

    free_moment(&handle->addr->cleared);
    if (handle->addr->channel)
        handle->addr->cleared = take_moment(handle->addr->channel);
    runtime_leave(&guard);
}
