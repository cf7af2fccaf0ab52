#include "modes/hangs/misses.h"

#include "modes/hangs/message_words.h"

enum { SHOWN_MISSES = 2, LISTED_TAGS = 32 };

static void add_miss(struct text *lines, struct waits *waits, const struct backlog *backlog,
                     uint32_t receives_communicator) {
    int32_t tag;
    bool has_one_tag = backlog_has_one_tag(backlog, &tag);

    text_add(lines, "    but ");
    message_words_add_peer(lines, waits, backlog->communicator, backlog->from);
    text_add(lines, " has sent it ");
    message_words_add_messages(lines, (uint64_t)backlog->pending);
    if (has_one_tag)
        message_words_add_tag(lines, tag);
    else if (backlog_has_two_tags(backlog, &tag))
        text_printf(lines, " with tags %d and %d", tag, backlog->last_tag);
    else
        text_printf(lines, " with tag %d and others", backlog->last_tag);

    message_words_add_communicator(lines, waits, backlog->communicator);
    text_add(lines, backlog->communicator == receives_communicator ? "" : ", another communicator");
    if (!has_one_tag || tag == backlog->last_tag) {
        text_add(lines, has_one_tag ? ", by " : ", the latest by ");
        call_sites_add_text(lines, &waits->sites, backlog->last_site);
    }
    text_add_char(lines, '\n');
}

/* Whether one of the rank's receives can take the backlog's messages, or has done so. */
static bool is_expected(const struct waits *waits, const struct backlog *backlog) {
    struct operation send = {
        .communicator = backlog->communicator, .own_place = backlog->from, .peer = backlog->to};
    if (!backlog_has_one_tag(backlog, &send.tag))
        send.tag = backlog->last_tag;
    return waits_has_receive_for(waits, &send);
}

/* The messages that get no line of their own. */
struct rest {
    uint64_t count;
    uint32_t tag_count;
    int32_t tags[LISTED_TAGS];
    bool lacks_tags;
};

static void list_tag(struct rest *rest, int32_t tag) {
    for (uint32_t i = 0; i < rest->tag_count; i++) {
        if (rest->tags[i] == tag)
            return;
    }

    if (rest->tag_count < LISTED_TAGS)
        rest->tags[rest->tag_count++] = tag;
    else
        rest->lacks_tags = true;
}

static void add_to_rest(struct rest *rest, const struct backlog *backlog) {
    int32_t tag;
    rest->count += (uint64_t)backlog->pending;
    if (backlog_has_one_tag(backlog, &tag)) {
        list_tag(rest, tag);
        return;
    }

    list_tag(rest, backlog->last_tag);
    if (backlog_has_two_tags(backlog, &tag))
        list_tag(rest, tag);
    else
        rest->lacks_tags = true;
}

static int compare_tags(const void *left, const void *right) {
    return COMPARE(*(const int32_t *)left, *(const int32_t *)right);
}

static void add_rest(struct text *lines, struct rest *rest) {
    array_sort(rest->tags, rest->tag_count, sizeof *rest->tags, compare_tags);

    text_add(lines, "    and ");
    message_words_add_messages(lines, rest->count);
    text_add(lines, rest->tag_count > 1 ? " more, with tags " : " more, with tag ");
    for (uint32_t i = 0; i < rest->tag_count; i++)
        text_printf(lines, "%s%d", i ? ", " : "", rest->tags[i]);
    text_add(lines, rest->lacks_tags ? " and others\n" : "\n");
}

bool misses_add_lines(struct text *lines, struct waits *waits, uint32_t rank,
                      const struct operation *receive) {
    uint32_t peer = waits_rank_at(waits, receive->communicator, receive->peer), shown = 0;
    struct rest rest = {0};

    for (uint32_t at = waits->ranks.items[rank].first_backlog; at != WAITS_NONE;
         at = waits->backlogs.items[at].next) {
        const struct backlog *backlog = &waits->backlogs.items[at];
        uint32_t sender = waits_rank_at(waits, backlog->communicator, backlog->from);
        if (backlog->pending <= 0 || (sender != peer && !PLACE_IS_ANY(receive->peer)) ||
            is_expected(waits, backlog))
            continue;

        if (shown++ < SHOWN_MISSES)
            add_miss(lines, waits, backlog, receive->communicator);
        else
            add_to_rest(&rest, backlog);
    }

    if (rest.count)
        add_rest(lines, &rest);
    return shown > 0;
}
