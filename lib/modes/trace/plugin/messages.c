#include "modes/trace/plugin/messages.h"

#include <stdlib.h>

/* Returns the length. It is 0 if `definitions` is NULL or cannot be packed, which tells the
 * receiver that they were lost. */
static uint64_t pack(const struct definitions *definitions, enum packing packing,
                     struct text *packed) {
    if (definitions)
        definitions_pack(definitions, packing, packed);
    return packed->failed || packed->length > PACKED_LIMIT_BYTES ? 0 : packed->length;
}

void definitions_send(const struct tracer_participants *participants, uint32_t rank,
                      const struct definitions *definitions, enum packing packing) {
    struct text packed = {0};
    uint64_t length = pack(definitions, packing, &packed);
    participants->send(rank, &length, sizeof length);
    participants->send(rank, text_string(&packed), length);
    text_free(&packed);
}

bool definitions_receive(const struct tracer_participants *participants, uint32_t rank,
                         struct definitions *into) {
    uint64_t length = 0;
    participants->receive(rank, &length, sizeof length);

    struct text packed = {.bytes = malloc(length + 1), .length = length};
    bool merged = participants->receive(rank, packed.bytes, packed.bytes ? length : 0) &&
                  packed.bytes && definitions_unpack(into, &packed, PACK_ALL);

    free(packed.bytes);
    return merged;
}

bool definitions_share_ids(const struct tracer_participants *participants,
                           const struct definitions *all, struct definitions *ids) {
    struct text packed = {0};
    uint64_t length = pack(all, PACK_IDS, &packed);
    participants->broadcast(&length, sizeof length);

    if (!packed.bytes)
        packed = (struct text){.bytes = malloc(length + 1), .length = length};

    bool shared = participants->all(length && packed.bytes) &&
                  participants->broadcast(packed.bytes, length) &&
                  (all || definitions_unpack(ids, &packed, PACK_ALL));
    free(packed.bytes);
    return shared;
}
