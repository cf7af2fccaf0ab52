#include "modes/sampling/job/naming.h"

#include "job/core/job.h"
#include "job/core/runtime.h"
#include "journal/view_mode.h"
#include "modes/sampling/symbols_plugin.h"

static void list_code(struct profile *list, const struct code_notes *notes, uint64_t code) {
    code_list_row(list, code_module(notes, code), code);
}

static void list_codes_of_row(struct profile *list, const struct code_notes *notes,
                              const struct listed_node *row) {
    uint64_t codes[ROW_SITE_DEPTH];
    uint32_t count = strcmp(row->attribute, ATTRIBUTE_ROW_SITE) == 0
                         ? row_site_read_codes(row->node->name, codes)
                         : view_modes_row_codes(row, codes);

    for (uint32_t i = 0; i < count; i++)
        list_code(list, notes, codes[i]);
}

static void list_codes(struct profile *list, const struct journal_contents *contents,
                       uint32_t channel) {
    struct code_notes notes;
    code_notes_read(&notes, contents, channel);

    for (uint32_t i = 0; i < contents->nodes.count; i++)
        list_codes_of_row(list, &notes, &contents->nodes.items[i]);

    for (uint32_t i = 0; notes.site_depth && i < notes.site_codes.count; i++)
        list_code(list, &notes, notes.site_codes.items[i]);

    for (uint32_t i = 0; notes.period_ns && i < contents->frames.count; i++)
        list_code(list, &notes, journal_frame_at(contents, contents->frames.items[i])->record.key);

    code_notes_free(&notes);
}

void naming_begin(const struct ranktap_channel *channel, const struct journal_contents *contents,
                  uint32_t listed_channel, bool together) {
    bool wanted =
        spec_enabled(channel->spec, "sampling") || channel->site_depth || channel->names_code;
    symbols_plugin_attach();

    /* The runtime's lock is released for loading: another thread may hold the loader's lock, and be
     * waiting for ours to begin a region in a constructor. */
    if (wanted && (!together || job_ops.leads())) {
        pthread_mutex_unlock(&runtime.lock);
        symbols_plugin_load();
        pthread_mutex_lock(&runtime.lock);
    }

    if (!together)
        return;
    pthread_mutex_unlock(&runtime.lock);

    wanted = job_ops.share(wanted); /* With a ConfigManager, the ranks' options may differ. */

    struct profile *list = wanted ? profile_new() : NULL;
    if (list && contents)
        list_codes(list, contents, listed_channel);
    if (wanted)
        job_ops.gather(&list);

    pthread_mutex_lock(&runtime.lock);
    if (!wanted)
        return;
    if (list && job_ops.leads())
        code_name_all(list);
    pthread_mutex_unlock(&runtime.lock);

    job_ops.spread(&list);
    pthread_mutex_lock(&runtime.lock);

    profile_free(code_names.known);
    code_names.known = list;
}

void naming_end(void) {
    profile_free(code_names.known);
    code_names.known = NULL;
    symbols_plugin_close_files();
}
