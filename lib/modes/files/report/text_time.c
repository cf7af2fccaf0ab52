#include "modes/files/report/text_time.h"

#include "modes/files/names.h"
#include "profile/file_calls.h"
#include "profile/stacks.h"
#include "profile/user_code.h"

static struct text_time *entry_of(text_times *times, const char *function) {
    for (uint32_t i = 0; i < times->count; i++) {
        if (times->items[i].function == function)
            return &times->items[i];
    }

    struct text_time *entry = ARRAY_ADD(*times);
    if (entry)
        entry->function = function;
    return entry;
}

static void add_call(struct text_time *entry, const struct summary *summary, uint32_t call) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    enum file_use use = file_use_of(nodes[call].name);
    profile_number ns = summary_total(summary, call, METRIC_SAMPLED_FILES);
    uint32_t line = nodes[call].parent;
    bool is_text = use == FILE_TEXT_INPUT || use == FILE_TEXT_OUTPUT;

    /* Only a part of the samples in a Fortran statement show what it is, but it is the whole line.
     */
    if (is_text && file_is_fortran_statement(nodes[call].name) && code_has_line(nodes[line].name))
        ns += summary_total(summary, line, METRIC_SAMPLED_WORK) -
              summary_total(summary, line, METRIC_SAMPLED_FILES);

    entry->all_files_ns += ns;
    if (is_text)
        entry->ns[use == FILE_TEXT_INPUT ? OPERATION_READ : OPERATION_WRITE] += ns;
}

bool text_times_list(text_times *times, const struct summary *summary) {
    const struct profile *profile = summary->profile;
    const struct profile_node *nodes = profile->nodes.items;
    uint32_t table = profile_find_table(profile, TABLE_USER_STACKS);

    /* A library's call lies beneath a line, and that beneath a function. */
    for (uint32_t row = table; row != PROFILE_NONE; row = profile_walk(profile, table, row)) {
        if (nodes[row].depth < 4 || strcmp(nodes[row].attribute, ATTRIBUTE_LIBRARY_CALL) != 0 ||
            !(summary_total(summary, row, METRIC_SAMPLED_FILES) > 0))
            continue;

        struct text_time *entry = entry_of(times, nodes[nodes[nodes[row].parent].parent].name);
        if (!entry)
            return false;
        add_call(entry, summary, row);
    }

    return true;
}
