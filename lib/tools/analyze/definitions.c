#include "tools/analyze/definitions.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

struct definition *definitions_find(const struct loader *loader, enum definition_kind kind,
                                    uint64_t id) {
    uint32_t index = map_find(&loader->defined[kind].index, id);
    return index == MAP_NONE ? NULL : &loader->defined[kind].all.items[index];
}

struct definition *definitions_need(struct loader *loader, enum definition_kind kind, uint64_t id) {
    static const char *const nouns[DEFINED_KINDS] = {[DEFINED_LOCATION] = "location",
                                                     [DEFINED_REGION] = "region",
                                                     [DEFINED_GROUP] = "group",
                                                     [DEFINED_COMMUNICATOR] = "communicator",
                                                     [DEFINED_COUNTER] = "metric member",
                                                     [DEFINED_METRIC] = "metric",
                                                     [DEFINED_CONTEXT] = "calling context"};
    struct definition *found = definitions_find(loader, kind, id);
    if (!found)
        loader_fail(loader, "it refers to %s %" PRIu64 ", which it does not define", nouns[kind],
                    id);

    return found;
}

const char *definitions_string(const struct loader *loader, uint32_t id) {
    const struct definition *found = definitions_find(loader, DEFINED_STRING, id);
    return found ? found->string : "";
}

bool definitions_named(const struct loader *loader, enum definition_kind kind, uint32_t id,
                       const char *name) {
    const struct definition *found = definitions_find(loader, kind, id);
    return found && strcmp(definitions_string(loader, found->name), name) == 0;
}

static uint64_t position_key(struct trace_span members, uint32_t rank) {
    return (uint64_t)members.first << 32 | rank;
}

uint32_t definitions_position(const struct loader *loader, uint32_t communicator, uint32_t rank) {
    const struct trace_communicator *at = &loader->trace->communicators.items[communicator];
    if (at->self)
        return 0;
    return at->members.count ? map_find(&loader->positions, position_key(at->members, rank))
                             : TRACE_NONE;
}

/* Of two with one number, the first counts. */
static OTF2_CallbackCode define(struct loader *loader, enum definition_kind kind,
                                struct definition definition) {
    if (definitions_find(loader, kind, definition.id))
        return OTF2_CALLBACK_SUCCESS;

    struct definition *slot = LOADER_ADD(loader, loader->defined[kind].all);
    definition.place = TRACE_NONE;
    if (slot) {
        *slot = definition;
        loader_remember(loader, &loader->defined[kind].index, definition.id,
                        loader->defined[kind].all.count - 1);
    }

    return loader_go_on(loader);
}

static void add_listed(struct loader *loader, uint64_t id) {
    uint64_t *slot = LOADER_ADD(loader, loader->listed);
    if (slot)
        *slot = id;
}

static OTF2_CallbackCode on_clock(void *data, uint64_t ticks_a_second, uint64_t first_tick,
                                  UNUSED uint64_t length, uint64_t date_ns) {
    struct loader *loader = data;
    loader->tick_ns = ticks_a_second ? 1e9 / (double)ticks_a_second : 0;
    loader->first_tick = first_tick;
    loader->date_ns = date_ns == OTF2_UNDEFINED_TIMESTAMP ? 0 : date_ns;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(void *data, OTF2_StringRef id, const char *string) {
    struct loader *loader = data;
    return define(
        loader, DEFINED_STRING,
        (struct definition){.id = id, .string = profile_string(loader->trace->paths, string)});
}

static OTF2_CallbackCode on_node(void *loader, OTF2_SystemTreeNodeRef id, OTF2_StringRef name,
                                 UNUSED OTF2_StringRef class, UNUSED OTF2_SystemTreeNodeRef above) {
    return define(loader, DEFINED_NODE, (struct definition){.id = id, .name = name});
}

static OTF2_CallbackCode on_process(void *loader, OTF2_LocationGroupRef id, OTF2_StringRef name,
                                    OTF2_LocationGroupType type, OTF2_SystemTreeNodeRef node,
                                    OTF2_LocationGroupRef creator) {
    return define(loader, DEFINED_PROCESS,
                  (struct definition){
                      .id = id, .name = name, .type = type, .parent = node, .other = creator});
}

static OTF2_CallbackCode on_location(void *loader, OTF2_LocationRef id, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef process) {
    return define(loader, DEFINED_LOCATION,
                  (struct definition){
                      .id = id, .name = name, .type = type, .number = events, .parent = process});
}

static OTF2_CallbackCode on_region(void *loader, OTF2_RegionRef id, OTF2_StringRef name,
                                   UNUSED OTF2_StringRef canonical, UNUSED OTF2_StringRef about,
                                   OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                   UNUSED OTF2_RegionFlag flags, UNUSED OTF2_StringRef file,
                                   UNUSED uint32_t first_line, UNUSED uint32_t last_line) {
    return define(loader, DEFINED_REGION,
                  (struct definition){.id = id, .name = name, .type = role, .paradigm = paradigm});
}

static OTF2_CallbackCode on_group(void *data, OTF2_GroupRef id, UNUSED OTF2_StringRef name,
                                  OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
                                  uint32_t count, const uint64_t *members) {
    struct loader *loader = data;
    struct trace_span list = {loader->listed.count, count};
    for (uint32_t i = 0; i < count; i++)
        add_listed(loader, members[i]);

    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS && paradigm == OTF2_PARADIGM_MPI)
        return define(loader, DEFINED_WORLD, (struct definition){.list = list});

    return define(loader, DEFINED_GROUP,
                  (struct definition){.id = id,
                                      .type = type,
                                      .paradigm = paradigm,
                                      .flag = flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS,
                                      .list = list});
}

static OTF2_CallbackCode on_intercommunicator(void *loader, OTF2_CommRef id, OTF2_StringRef name,
                                              OTF2_GroupRef first, OTF2_GroupRef second,
                                              UNUSED OTF2_CommRef common,
                                              UNUSED OTF2_CommFlag flags) {
    return define(loader, DEFINED_COMMUNICATOR,
                  (struct definition){.id = id, .name = name, .parent = first, .other = second});
}

static OTF2_CallbackCode on_communicator(void *loader, OTF2_CommRef id, OTF2_StringRef name,
                                         OTF2_GroupRef group, OTF2_CommRef parent,
                                         OTF2_CommFlag flags) {
    return on_intercommunicator(loader, id, name, group, OTF2_UNDEFINED_GROUP, parent, flags);
}

static OTF2_CallbackCode on_counter(void *loader, OTF2_MetricMemberRef id, OTF2_StringRef name,
                                    UNUSED OTF2_StringRef about, UNUSED OTF2_MetricType type,
                                    OTF2_MetricMode mode, UNUSED OTF2_Type value_type,
                                    UNUSED OTF2_Base base, UNUSED int64_t exponent,
                                    OTF2_StringRef unit) {
    return define(
        loader, DEFINED_COUNTER,
        (struct definition){
            .id = id, .name = name, .other = unit, .flag = mode == OTF2_METRIC_ACCUMULATED_START});
}

static OTF2_CallbackCode on_metric(void *data, OTF2_MetricRef id, uint8_t count,
                                   const OTF2_MetricMemberRef *counters,
                                   UNUSED OTF2_MetricOccurrence occurrence,
                                   UNUSED OTF2_RecorderKind recorder) {
    struct loader *loader = data;
    struct trace_span list = {loader->listed.count, count};
    for (uint32_t i = 0; i < count; i++)
        add_listed(loader, counters[i]);
    return define(loader, DEFINED_METRIC, (struct definition){.id = id, .list = list});
}

static OTF2_CallbackCode on_metric_instance(void *loader, OTF2_MetricRef id, OTF2_MetricRef class,
                                            UNUSED OTF2_LocationRef recorder,
                                            UNUSED OTF2_MetricScope kind, UNUSED uint64_t scope) {
    const struct definition *known = definitions_find(loader, DEFINED_METRIC, class);
    return define(
        loader, DEFINED_METRIC,
        (struct definition){.id = id, .list = known ? known->list : (struct trace_span){0}});
}

static OTF2_CallbackCode on_parameter(void *loader, OTF2_ParameterRef id, OTF2_StringRef name,
                                      UNUSED OTF2_ParameterType type) {
    return define(loader, DEFINED_PARAMETER, (struct definition){.id = id, .name = name});
}

static OTF2_CallbackCode on_context(void *loader, OTF2_CallingContextRef id, OTF2_RegionRef region,
                                    UNUSED OTF2_SourceCodeLocationRef line,
                                    OTF2_CallingContextRef parent) {
    return define(loader, DEFINED_CONTEXT,
                  (struct definition){.id = id, .other = region, .parent = parent});
}

static OTF2_CallbackCode on_attribute(void *loader, OTF2_AttributeRef id, OTF2_StringRef name,
                                      UNUSED OTF2_StringRef about, UNUSED OTF2_Type type) {
    return define(loader, DEFINED_ATTRIBUTE, (struct definition){.id = id, .name = name});
}

static OTF2_CallbackCode on_process_property(void *loader, OTF2_LocationGroupRef id,
                                             OTF2_StringRef name, OTF2_Type type,
                                             OTF2_AttributeValue value) {
    const char *key = definitions_string(loader, name);
    if (type == OTF2_TYPE_STRING && strcmp(key, "ranktap.cut_short") == 0)
        return define(loader, DEFINED_TRUNCATION,
                      (struct definition){.id = id, .name = value.stringRef});

    if (type == OTF2_TYPE_UINT64 && strcmp(key, "ranktap.queued") == 0)
        return define(loader, DEFINED_QUEUED,
                      (struct definition){.id = id, .number = value.uint64});

    if (type == OTF2_TYPE_UINT64 && strcmp(key, "ranktap.clock.error_bound") == 0)
        return define(loader, DEFINED_ERROR_BOUND,
                      (struct definition){.id = id, .number = value.uint64});
    return OTF2_CALLBACK_SUCCESS;
}

static bool read_records(struct loader *loader, OTF2_Reader *reader) {
    OTF2_GlobalDefReader *records = OTF2_Reader_GetGlobalDefReader(reader);
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
    OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(callbacks, on_clock);
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(callbacks, on_string);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(callbacks, on_node);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(callbacks, on_process);
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, on_location);
    OTF2_GlobalDefReaderCallbacks_SetRegionCallback(callbacks, on_region);
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(callbacks, on_group);
    OTF2_GlobalDefReaderCallbacks_SetCommCallback(callbacks, on_communicator);
    OTF2_GlobalDefReaderCallbacks_SetInterCommCallback(callbacks, on_intercommunicator);
    OTF2_GlobalDefReaderCallbacks_SetMetricMemberCallback(callbacks, on_counter);
    OTF2_GlobalDefReaderCallbacks_SetMetricClassCallback(callbacks, on_metric);
    OTF2_GlobalDefReaderCallbacks_SetMetricInstanceCallback(callbacks, on_metric_instance);
    OTF2_GlobalDefReaderCallbacks_SetParameterCallback(callbacks, on_parameter);
    OTF2_GlobalDefReaderCallbacks_SetCallingContextCallback(callbacks, on_context);
    OTF2_GlobalDefReaderCallbacks_SetAttributeCallback(callbacks, on_attribute);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupPropertyCallback(callbacks, on_process_property);

    uint64_t count;
    OTF2_ErrorCode code =
        OTF2_Reader_RegisterGlobalDefCallbacks(reader, records, callbacks, loader);
    if (code == OTF2_SUCCESS)
        code = OTF2_Reader_ReadAllGlobalDefinitions(reader, records, &count);

    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    return loader_check(loader, code, "its definitions");
}

#define EACH_DEFINED(at, loader, kind)                                                         \
    for (struct definition * (at) = (loader)->defined[kind].all.items;                         \
         (at) && (at) < (loader)->defined[kind].all.items + (loader)->defined[kind].all.count; \
         (at)++)

static uint32_t place_node(struct loader *loader, uint32_t id) {
    struct trace *trace = loader->trace;
    define(loader, DEFINED_NODE, (struct definition){.id = id, .name = OTF2_UNDEFINED_STRING});

    struct definition *node = definitions_find(loader, DEFINED_NODE, id);
    const char **name;
    if (node && node->place == TRACE_NONE && (name = LOADER_ADD(loader, trace->nodes))) {
        *name = definitions_string(loader, node->name);
        node->place = trace->nodes.count - 1;
    }

    return node ? node->place : 0;
}

/* Makes a location the main thread of the next rank. */
static void add_rank(struct loader *loader, struct definition *location) {
    struct trace *trace = loader->trace;
    struct definition *process = definitions_find(loader, DEFINED_PROCESS, location->parent);
    if (location->place != TRACE_NONE) {
        loader_fail(loader, "two of its ranks are location %" PRIu64, location->id);
        return;
    }

    struct trace_rank *rank = LOADER_ADD(loader, trace->ranks);
    if (!rank)
        return;

    rank->node = place_node(loader, process ? process->parent : OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    const struct definition *bound =
        definitions_find(loader, DEFINED_ERROR_BOUND, location->parent);
    const struct definition *cut = definitions_find(loader, DEFINED_TRUNCATION, location->parent);
    const struct definition *queued = definitions_find(loader, DEFINED_QUEUED, location->parent);

    rank->clock.error_ns = bound ? (double)bound->number : NAN;
    rank->queued_ns = queued ? queued->number : 0;
    rank->cut_short = cut;
    if (cut && !trace->cut_short)
        trace->cut_short = definitions_string(loader, cut->name);

    location->flag = true;
    location->place = trace->ranks.count - 1;

    if (process && process->place == TRACE_NONE)
        process->place = location->place;
}

/* MPI's list of locations gives the ranks. Without one, each process is a rank. */
static void find_ranks(struct loader *loader) {
    EACH_DEFINED (group, loader, DEFINED_WORLD) {
        TRACE_EACH (i, group->list) {
            struct definition *location =
                definitions_need(loader, DEFINED_LOCATION, loader->listed.items[i]);
            if (location)
                add_rank(loader, location);
        }
    }

    if (loader->trace->ranks.count)
        return;

    EACH_DEFINED (location, loader, DEFINED_LOCATION) {
        const struct definition *process =
            definitions_find(loader, DEFINED_PROCESS, location->parent);
        if (location->type == OTF2_LOCATION_TYPE_CPU_THREAD &&
            (!process || process->place == TRACE_NONE))
            add_rank(loader, location);
    }
}

static uint32_t rank_of_process(const struct loader *loader, uint32_t id) {
    const struct definition *process = definitions_find(loader, DEFINED_PROCESS, id);
    if (process && process->place == TRACE_NONE)
        process = definitions_find(loader, DEFINED_PROCESS, process->other);
    return process ? process->place : TRACE_NONE;
}

static int compare_locations(const void *left_item, const void *right_item) {
    const struct definition *left = *(const struct definition *const *)left_item,
                            *right = *(const struct definition *const *)right_item;
    if (left->place != right->place)
        return COMPARE(left->place, right->place);
    return left->flag != right->flag ? COMPARE(right->flag, left->flag) : COMPARE(left, right);
}

static void find_threads(struct loader *loader) {
    struct trace *trace = loader->trace;
    EACH_DEFINED (location, loader, DEFINED_LOCATION) {
        const struct definition **slot;
        if (location->place == TRACE_NONE)
            location->place = rank_of_process(loader, location->parent);
        if (location->place == TRACE_NONE)
            trace->faults.stray_locations++;
        else if ((slot = LOADER_ADD(loader, loader->locations)))
            *slot = location;
    }

    ARRAY_SORT(loader->locations, compare_locations);
    for (uint32_t i = 0; i < loader->locations.count; i++) {
        const struct definition *location = loader->locations.items[i];
        struct trace_thread *thread = LOADER_ADD(loader, trace->threads);
        if (!thread)
            return;

        thread->name = definitions_string(loader, location->name);
        thread->rank = location->place;
        thread->device = location->type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM;

        struct trace_span *threads = &trace->ranks.items[thread->rank].threads;
        if (threads->count++ == 0)
            threads->first = i;
    }
}

/* Adds a group's ranks to the members that start at `first`. */
static void add_members(struct loader *loader, const struct definition *group, uint32_t first) {
    struct trace *trace = loader->trace;
    TRACE_EACH (i, group->list) {
        uint64_t rank = loader->listed.items[i];
        uint64_t key = position_key((struct trace_span){.first = first}, (uint32_t)rank);
        if (rank >= trace->ranks.count || map_find(&loader->positions, key) != MAP_NONE) {
            loader_fail(loader, "group %" PRIu64 " lists rank %" PRIu64 "%s", group->id, rank,
                        rank < trace->ranks.count ? " twice" : ", which does not exist");
            return;
        }

        uint32_t *member = LOADER_ADD(loader, trace->members);
        if (!member)
            return;

        *member = (uint32_t)rank;
        loader_remember(loader, &loader->positions, key, trace->members.count - 1 - first);
    }
}

static void add_communicator(struct loader *loader, struct definition *defined) {
    struct trace *trace = loader->trace;
    struct definition *group = definitions_need(loader, DEFINED_GROUP, defined->parent),
                      *second = defined->other == OTF2_UNDEFINED_GROUP
                                    ? NULL
                                    : definitions_need(loader, DEFINED_GROUP, defined->other);
    if (!group || group->paradigm != OTF2_PARADIGM_MPI)
        return;

    struct trace_communicator *added = LOADER_ADD(loader, trace->communicators);
    if (!added)
        return;

    defined->place = trace->communicators.count - 1;
    defined->flag = group->flag;
    added->name = definitions_string(loader, defined->name);
    added->self = group->type == OTF2_GROUP_TYPE_COMM_SELF;

    if (added->self)
        return;

    if (second) {
        added->members =
            (struct trace_span){trace->members.count, group->list.count + second->list.count};
        added->first_group = group->list.count;
        add_members(loader, group, added->members.first);
        add_members(loader, second, added->members.first);
        return;
    }

    /* Duplicates share their members, or thousands of them would outweigh the events. */
    if (group->place == TRACE_NONE) {
        group->place = trace->members.count;
        add_members(loader, group, group->place);
    }

    added->members = (struct trace_span){group->place, group->list.count};
}

static void find_counters(struct loader *loader) {
    EACH_DEFINED (defined, loader, DEFINED_COUNTER) {
        struct trace_counter *counter = LOADER_ADD(loader, loader->trace->counters);
        if (!counter)
            return;
        *counter =
            (struct trace_counter){definitions_string(loader, defined->name),
                                   definitions_string(loader, defined->other), defined->flag};
        defined->place = loader->trace->counters.count - 1;
    }
}

bool definitions_read(struct loader *loader, OTF2_Reader *reader) {
    if (!read_records(loader, reader))
        return false;
    if (!(loader->tick_ns > 0))
        return loader_fail(loader, "it does not say how fast its clock ticks");

    find_ranks(loader);
    if (!loader->trace->ranks.count)
        return loader_fail(loader, "it defines no thread");

    find_threads(loader);
    EACH_DEFINED (communicator, loader, DEFINED_COMMUNICATOR) {
        if (!loader->failed)
            add_communicator(loader, communicator);
    }

    find_counters(loader);
    return !loader->failed;
}
