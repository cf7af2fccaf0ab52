#include "modes/trace/plugin/rank_files.h"

#include "base/file.h"
#include "modes/trace/plugin/otf2.h"

#include <stdlib.h>

struct rank_ids {
    const struct definitions *own, *all;
    const struct name_ids *names;
};

/* The whole trace's id for one of a rank's. A stack maps to its calling context. */
static uint32_t global_id(const struct rank_ids *rank, enum definition_kind kind, uint32_t id) {
    if (kind == DEFINED_REGION)
        return rank->names->regions[id];

    const struct definition *local = &rank->own->of[kind].items[id];
    if (kind != DEFINED_STACK)
        return definitions_find(rank->all, kind, local->key);

    uint64_t context = *(const uint64_t *)local->bytes;
    return context < rank->names->context_count ? rank->names->contexts[context] : MAP_NONE;
}

static bool write_mapping(OTF2_DefWriter *writer, OTF2_MappingType type, enum definition_kind kind,
                          const struct rank_ids *rank) {
    uint32_t count = kind == DEFINED_REGION ? rank->names->region_count : rank->own->of[kind].count;
    uint32_t *ids = calloc(count + 1, sizeof *ids);
    if (!ids)
        return false;

    bool is_identity = true;
    for (uint32_t id = 0; id < count; id++) {
        ids[id] = global_id(rank, kind, id);
        is_identity &= ids[id] == id;
    }

    OTF2_IdMap *map = is_identity ? NULL : OTF2_IdMap_CreateFromUint32Array(count, ids, false);
    bool written =
        is_identity || OTF2_DefWriter_WriteMappingTable(writer, type, map) == OTF2_SUCCESS;

    if (map)
        OTF2_IdMap_Free(map);
    free(ids);
    return written;
}

bool rank_files_write(const char *folder, const struct definitions *own,
                      const struct definitions *all, const struct name_ids *names,
                      const struct alignment *clock) {
    const struct rank_ids ids = {own, all, names};

    uint64_t file_bytes =
        definitions_file_bytes(own, PACK_BUT_NAMES, 0) + (uint64_t)names->region_count * 8;

    otf2_take_failure();
    OTF2_Archive *archive =
        file_size_allowed(file_bytes) ? otf2_open(folder, ARCHIVE_FOR_DEFINITIONS) : NULL;
    if (!archive || OTF2_Archive_OpenDefFiles(archive) != OTF2_SUCCESS)
        return false;

    for (uint32_t i = 0; i < own->of[DEFINED_LOCATION].count; i++) {
        OTF2_DefWriter *writer =
            OTF2_Archive_GetDefWriter(archive, own->of[DEFINED_LOCATION].items[i].key);
        if (!writer || !write_mapping(writer, OTF2_MAPPING_REGION, DEFINED_REGION, &ids) ||
            !write_mapping(writer, OTF2_MAPPING_COMM, DEFINED_COMMUNICATOR, &ids) ||
            !write_mapping(writer, OTF2_MAPPING_METRIC, DEFINED_COUNTERS, &ids) ||
            !write_mapping(writer, OTF2_MAPPING_CALLING_CONTEXT, DEFINED_STACK, &ids))
            return false;

        for (int end = AT_START; end <= AT_END; end++) {
            const struct comparison *at = &clock->at[end];
            double bound_ns = at->bound_ns == BOUND_UNKNOWN ? -1 : (double)at->bound_ns;
            OTF2_DefWriter_WriteClockOffset(writer, at->ns, at->offset_ns, bound_ns);
        }

        OTF2_Archive_CloseDefWriter(archive, writer);
        if (otf2_take_failure())
            return false;
    }

    OTF2_Archive_CloseDefFiles(archive);
    return OTF2_Archive_Close(archive) == OTF2_SUCCESS;
}
