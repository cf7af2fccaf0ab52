#include "job/session/channels.h"

#include "base/clock.h"
#include "job/core/budget.h"
#include "job/core/epoch.h"
#include "job/core/instances.h"
#include "job/core/job.h"
#include "job/core/job_mode.h"
#include "job/core/ticks.h"
#include "job/session/json_plugin.h"
#include "job/session/metadata.h"
#include "job/session/origin.h"
#include "job/session/output_name.h"
#include "job/session/rescue.h"
#include "journal/journal_files.h"

#include <stdlib.h>

/* The first channel's options decide where the process keeps its journal. */
static bool open_journal(const struct spec_channel *spec) {
    const char *folder = spec_is_set(spec, "journal.dir") ? spec_value(spec, "journal.dir")
                                                          : journal_default_folder();
    size_t limit_bytes = strtoul(spec_value(spec, "journal.limit"), NULL, 10) << 20;
    struct error warning;

    clock_choose();
    runtime.has_journal = journal_open(
        &runtime.journal, spec_enabled(spec, "journal") ? folder : NULL, limit_bytes, &warning);
    if (!runtime.has_journal) {
        message_print("no memory for %zu MiB of address space, so the run is not profiled; lower "
                      "journal.limit",
                      limit_bytes >> 20);
        return false;
    }
    if (warning.text[0])
        warn_for_job(NULL, warning.text);

    runtime.saves_journal = spec_enabled(spec, "journal");
    runtime.journal.header->run_id = origin_lone_run_id();
    metadata_begin();
    return true;
}

static void note_options(const struct ranktap_channel *channel) {
    const struct spec_channel *spec = channel->spec;
    struct text rows = {0};
    for (uint32_t i = 0; i < spec->settings.count; i++)
        runtime_note(channel, "view", spec->settings.items[i].option->name,
                     spec->settings.items[i].value, NULL);

    if (spec->config->output == OUTPUT_EACH_RANK)
        runtime_note(channel, "view", "each_rank", "true", NULL);
    metadata_describe_channel(&rows, spec);
    runtime_add_note(channel, &rows);
}

struct ranktap_channel *channels_open(const struct spec_channel *spec, bool automatic) {
    if (!runtime.has_journal && !open_journal(spec))
        return NULL;

    struct journal_channel *record = journal_add_channel(&runtime.journal);
    struct ranktap_channel *channel = record ? calloc(1, sizeof *channel) : NULL;
    struct ranktap_channel **slot = channel ? ARRAY_ADD(runtime.channels) : NULL;
    if (!slot) {
        message_print("no room is left for the config %s, so it is not run", spec->config->name);
        free(channel);
        return NULL;
    }

    *slot = channel;
    *channel = (struct ranktap_channel){.spec = spec, .record = record, .automatic = automatic};
    note_options(channel);
    instances_open(channel);
    json_plugin_check(channel);
    job_ops.notice_channel(channel);
    budget_notice_channel(channel);

    output_name_choose(channel);
    rescue_prepare();
    epoch_raise();
    if (runtime.in_run)
        ticks_start();
    return channel;
}

void channels_set_started(struct ranktap_channel *channel, bool started) {
    if (channel->started == started)
        return;
    channel->started = started;
    epoch_raise();
}

void channels_end(struct ranktap_channel *channel, bool saved) {
    uint32_t kept = 0;
    channels_set_started(channel, false);

    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        if (runtime.channels.items[i] != channel)
            runtime.channels.items[kept++] = runtime.channels.items[i];
    }

    runtime.channels.count = kept;
    channel->record->done = saved;
    runtime.unsaved |= !saved;

    if (saved)
        rescue_clean_up(channel);

    instances_end(channel);
    job_modes_channel_ended(channel);
    budget_notice_channel_end();

    profile_free(channel->from_files);
    text_free(&channel->output);
    text_free(&channel->recovery);
    text_free(&channel->marker);
    free(channel);

    rescue_prepare();
    epoch_raise();
}
