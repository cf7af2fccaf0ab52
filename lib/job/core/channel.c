#include "job/core/channel.h"

#include "base/clock.h"
#include "base/file.h"
#include "job/core/device_work.h"
#include "job/core/job.h"
#include "job/session/json_plugin.h"
#include "job/session/metadata.h"
#include "job/session/rescue.h"
#include "journal/journal_files.h"
#include "modes/cuda/names.h"
#include "modes/sampling/job/sampler.h"
#include "modes/trace/job/tracing.h"
#include "profile/names.h"
#include "profile/packed.h"
#include "spec/registry.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#define UNAGREED_NAME "spot.cali"

bool channel_is_recording(const struct ranktap_channel *channel) {
    return channel->started && !(runtime.mpi_paused && channel->profiles_mpi);
}

bool channel_aggregates(const struct spec_channel *spec) {
    return spec_enabled(spec, "aggregate_across_ranks") &&
           (!spec_is_set(spec, "use.mpi") || spec_enabled(spec, "use.mpi"));
}

bool channel_writes_profile(const struct ranktap_channel *channel) {
    return channel->spec->config->output <= OUTPUT_EACH_RANK;
}

static void make_stamp(char *stamp, size_t size) {
    static const char letters[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    char date[16], random[13] = "";
    struct tm local;
    time_t now = time(NULL);

    strftime(date, sizeof date, "%Y%m%d-%H%M%S", localtime_r(&now, &local));
    for (size_t i = 0; i + 1 < sizeof random; i++)
        random[i] = letters[hash_string(clock_wall_ns() + i, date) % (sizeof letters - 1)];
    snprintf(stamp, size, "%s_%d_%s", date + 2, (int)getpid(), random);
}

uint64_t channel_lone_run_id(void) {
    const struct journal_header *header = runtime.journal.header;
    return hash_string(header->start_wall_ns + header->pid, header->host) | 1;
}

struct channel_origin *channel_origin(void) {
    static struct channel_origin origin;
    if (!origin.stamp[0]) {
        make_stamp(origin.stamp, sizeof origin.stamp);
        if (!getcwd(origin.folder, sizeof origin.folder))
            snprintf(origin.folder, sizeof origin.folder, ".");
    }

    return &origin;
}

/* The result is a pattern, so a '%' that comes from the file system is doubled. */
static void add_absolute_pattern(struct text *pattern, const struct ranktap_channel *channel,
                                 const char *name) {
    struct text joined = {0}, known = {0}, absolute = {0};
    const char *folder = spec_value(channel->spec, "outdir");
    text_printf(&joined, "%s%s%s", folder ? folder : "", folder ? "/" : "", name);

    const char *typed = text_string(&joined);
    size_t fixed = strcspn(typed, "%");
    while (fixed > 0 && typed[fixed - 1] != '/')
        fixed--;

    if (*typed != '/' && channel->automatic)
        text_printf(&known, "%s/", channel_origin()->folder);
    text_add_bytes(&known, typed, fixed);
    path_add_absolute(&absolute, text_string(&known));

    for (const char *at = text_string(&absolute); *at; at++)
        text_add_bytes(pattern, *at == '%' ? "%%" : at, *at == '%' ? 2 : 1);

    text_add(pattern, typed + fixed);
    text_free(&joined);
    text_free(&known);
    text_free(&absolute);
}

static void add_file_name(struct text *name, const struct ranktap_channel *channel) {
    const char *given = spec_value(channel->spec, "output"),
               *format = spec_value(channel->spec, "output.format");
    const char *extension = !format ? "" : json_plugin_writer(channel->spec) ? ".json" : ".cali";
    char stamp[sizeof channel_origin()->stamp];
    if (given) {
        text_printf(name, "%s%s", given, path_has_suffix(given, extension) ? "" : extension);
    } else if (!channel_aggregates(channel->spec) || runtime.phase == JOB_APART ||
               channel->works_apart) {
        text_add(name, UNAGREED_NAME); /* Ranks that never meet cannot agree on a random name. */
    } else if (channel->automatic) {
        text_add(name, channel_origin()->stamp);
        for (uint32_t i = 0; runtime.channels.items[i] != channel; i++)
            text_add_char(name, 'a');
        text_add(name, ".cali");
    } else {
        make_stamp(stamp, sizeof stamp);
        text_printf(name, "%s.cali", stamp);
    }

    if (runtime.spawned) /* It inherits the config, and must not replace its parent's file. */
        text_printf(name, ".spawned-%s%s", channel_origin()->stamp,
                    channel_writes_profile(channel) && !format ? ".cali" : extension);
}

/* A profile is recovered to its own name, and any other output to that name with .cali added. */
static void name_recovery(struct ranktap_channel *channel) {
    struct text *recovery = &channel->recovery, name = {0};
    bool is_named = spec_value(channel->spec, "output") || channel->automatic;

    if (*text_string(&channel->output) != '/') {
        text_printf(&name, "%s.cali", channel->spec->config->name);
        add_absolute_pattern(recovery, channel, text_string(&name));
    } else if (!is_named) {
        add_absolute_pattern(recovery, channel, UNAGREED_NAME);
    } else {
        text_add(recovery, channel->output.bytes);
        if (channel->spec->config->output == OUTPUT_TRACE) {
            while (recovery->length > 1 && recovery->bytes[recovery->length - 1] == '/')
                text_truncate(recovery, recovery->length - 1);
        }
        bool is_cali = channel_writes_profile(channel) && !json_plugin_writer(channel->spec);
        if (!is_cali && (channel->spec->config->output == OUTPUT_TRACE ||
                         journal_has_place_beside(text_string(recovery))))
            text_add(recovery, ".cali");
    }

    runtime_note(channel, "output", text_string(recovery), NULL);
    text_free(&name);
}

/* It becomes metadata, so that the name means the same to a later recovery. */
static void take_from_environment(const char *key, void *unused) {
    const struct profile *globals = metadata_globals();
    const char *value = getenv(key);
    (void)unused;
    if (globals && !profile_find_global(globals, key) && value && *value)
        metadata_default_text(key, value);
}

void channel_name_output(struct ranktap_channel *channel) {
    const char *given = spec_value(channel->spec, "output");
    struct text name = {0};
    text_truncate(&channel->output, 0);
    text_truncate(&channel->recovery, 0);

    if (given && (strcasecmp(given, "stdout") == 0 || strcasecmp(given, "stderr") == 0)) {
        text_add(&channel->output, strcasecmp(given, "stdout") == 0 ? "stdout" : "stderr");
    } else {
        add_file_name(&name, channel);
        add_absolute_pattern(&channel->output, channel, text_string(&name));
        name_visit_keys(text_string(&channel->output), take_from_environment, NULL);
        tracing_place(channel);
    }

    if (channel->spec->config->output != OUTPUT_NONE)
        name_recovery(channel);
    text_free(&name);
}

void channel_divert_output(struct ranktap_channel *channel, const char *name) {
    text_truncate(&channel->output, 0);
    add_absolute_pattern(&channel->output, channel, name);
    channel->is_diverted = true;
}

void channel_add_output_folder(struct text *folder, const struct ranktap_channel *channel) {
    const char *output = channel ? text_string(&channel->output) : "";
    const char *end = memrchr(output, '/', strcspn(output, "%"));

    if (end && strncmp(output, "/dev/", strlen("/dev/")) != 0)
        text_add_bytes(folder, output, (size_t)(end - output));
    else
        text_add(folder, channel_origin()->folder);
}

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
    runtime.journal.header->run_id = channel_lone_run_id();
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

static void open_mode(struct ranktap_channel *channel, const struct ranktap_mode *mode) {
    struct mode_instance *instance = calloc(1, sizeof *instance), **slot = NULL;
    if (!instance)
        return;

    *instance = (struct mode_instance){.mode = mode, .channel = channel, .users = 1};
    channel->being_opened = instance;
    if (!mode->open(&runtime_host, channel, &instance->state))
        free(instance);
    else if ((slot = ARRAY_ADD(channel->instances)))
        *slot = instance;
    else
        mode_instance_release(instance);

    if (slot && instance->take_device_work && !device_work_subscribe(instance))
        warn_for_job(channel, "no memory is left, so the GPU's work is left out");
    channel->being_opened = NULL;
}

void mode_instance_release(struct mode_instance *instance) {
    if (--instance->users)
        return;
    if (instance->mode->close)
        instance->mode->close(instance->state);
    free(instance);
}

void channel_tell_of_mpi(bool started) {
    sampler_update();
    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        struct ranktap_channel *channel = runtime.channels.items[i];
        for (uint32_t j = 0; j < channel->instances.count; j++) {
            const struct mode_instance *instance = channel->instances.items[j];
            if (instance->mode->mpi_start)
                instance->mode->mpi_start(instance->state, channel, started);
        }
    }
}

/* Placement is on by default, so only one who asked for it is told that it cannot be had. */
static void load_placement(const struct ranktap_channel *channel) {
    struct error error;
    if (spec_enabled(channel->spec, "placement") && channel_writes_profile(channel) &&
        !registry_load("placement", &error) && spec_is_set(channel->spec, "placement"))
        warn_for_job(channel, error.text);
}

static void load_gpu_plugins(const struct ranktap_channel *channel) {
    const struct spec_channel *spec = channel->spec;
    struct error error, words;
    bool wants_cuda = spec_enabled(spec, "profile.cuda") || spec_enabled(spec, "cuda.gputime") ||
                      spec_enabled(spec, "cuda.memcpy");
    if (wants_cuda && !registry_load("cuda", &error)) {
        error_format(&words, GPU_LEFT_OUT "%s", error.text);
        warn_for_job(channel, words.text);
    }

    if (strcmp(spec->config->name, "nvtx") == 0 && !registry_load("nvtx", &error))
        warn_for_job(channel, error.text);
}

struct ranktap_channel *channel_open(const struct spec_channel *spec, bool automatic) {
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
    load_placement(channel);
    load_gpu_plugins(channel);

    for (const struct ranktap_mode *const *mode = registry_modes(NULL); *mode; mode++)
        open_mode(channel, *mode);

    if (spec->config->output == OUTPUT_TRACE)
        open_mode(channel, &tracing_mode);
    json_plugin_check(channel);
    sampler_notice_channel(channel);
    job_notice_channel(channel);
    channel_name_output(channel);
    rescue_prepare();
    runtime_changed();
    return channel;
}

void channel_set_started(struct ranktap_channel *channel, bool started) {
    if (channel->started == started)
        return;
    channel->started = started;
    runtime_changed();
}

void channel_end(struct ranktap_channel *channel, bool saved) {
    uint32_t kept = 0;
    channel_set_started(channel, false);

    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        if (runtime.channels.items[i] != channel)
            runtime.channels.items[kept++] = runtime.channels.items[i];
    }

    runtime.channels.count = kept;
    channel->record->done = saved;
    runtime.unsaved |= !saved;

    if (saved)
        rescue_let_go(channel);

    for (uint32_t i = 0; i < channel->instances.count; i++) {
        if (channel->instances.items[i]->take_device_work)
            device_work_unsubscribe(channel->instances.items[i]);
        channel->instances.items[i]->ended = true;
        channel->instances.items[i]->channel = NULL;
        mode_instance_release(channel->instances.items[i]);
    }

    tracing_end(channel);
    free(channel->instances.items);
    profile_free(channel->from_files);
    text_free(&channel->output);
    text_free(&channel->recovery);
    text_free(&channel->marker);
    free(channel);
    rescue_prepare();
    runtime_changed();
}
