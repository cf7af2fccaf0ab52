#include "modes/sampling/job/naming.h"

#include "job/core/job.h"
#include "job/core/runtime.h"
#include "journal/code.h"
#include "modes/sampling/symbols_plugin.h"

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
        code_list(list, contents, listed_channel);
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
