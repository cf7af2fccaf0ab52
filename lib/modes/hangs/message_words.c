#include "modes/hangs/message_words.h"

#include "table/units.h"

void message_words_add_peer(struct text *text, const struct waits *waits, uint32_t communicator,
                            uint32_t place) {
    uint32_t rank = waits_rank_at(waits, communicator, place);
    bool is_world = waits->communicators.items[communicator].id == WATCH_WORLD_ID;

    if (PLACE_IS_ANY(place))
        text_add(text, "any rank");
    else if (rank != WAITS_NONE)
        text_printf(text, "rank %u", waits->ranks.items[rank].world_rank);
    else
        text_printf(text, "%s %u (of which there is no record)", is_world ? "rank" : "member",
                    place & PLACE_RANK_MASK);
}

void message_words_add_communicator(struct text *text, struct waits *waits, uint32_t communicator) {
    text_add(text, " on ");
    communicator_label_add(text, &waits->communicators.items[communicator].label, &waits->sites);
}

void message_words_add_messages(struct text *text, uint64_t count) {
    if (count == 1)
        text_add(text, "a message");
    else
        units_add_counted(text, count, "message");
}

void message_words_add_tag(struct text *text, int32_t tag) {
    if (tag == WAITS_ANY_TAG)
        text_add(text, " with any tag");
    else
        text_printf(text, " with tag %d", tag);
}
