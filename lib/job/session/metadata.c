#include "job/session/metadata.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/secrets.h"
#include "job/core/channel.h"
#include "job/core/runtime.h"
#include "job/session/adiak.h"
#include "profile/names.h"
#include "profile/packed.h"
#include "profile/prices.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    GLOBAL_NOTE_LIMIT = 10000, /* A global that is set in a loop must not fill the journal. */
    COMMAND_LIMIT_BYTES = 64 * 1024,
    HOSTS_LISTED = 16,
};

static struct profile *globals;
static struct map set_by_program;

const struct profile *metadata_globals(void) {
    if (!globals)
        globals = profile_new();
    return globals;
}

/* The result's value may lie in `value`. */
static struct profile_global masked(struct profile_global global, struct text *value) {
    bool is_secret_number = global.type != PROFILE_BOOL && secrets_is_name(global.name);
    if (global.type != PROFILE_STRING && !is_secret_number)
        return global;

    global.type = PROFILE_STRING;
    if (secrets_is_setting(global.name, global.value))
        text_add(value, SECRETS_MASK);
    else
        secrets_add_masked(value, global.value);
    global.value = text_string(value);
    return global;
}

void metadata_mask(struct profile *profile) {
    for (uint32_t i = 0; i < profile->globals.count; i++) {
        struct text value = {0};
        struct profile_global global = masked(profile->globals.items[i], &value);
        if (strcmp(global.value, profile->globals.items[i].value) != 0)
            profile_set_global(profile, &global);
        text_free(&value);
    }
}

static void note(const struct profile_global *global) {
    static uint32_t notes;
    struct text row = {0};
    if (!runtime.has_journal || ++notes > GLOBAL_NOTE_LIMIT)
        return;
    packed_write_global(&row, global);
    runtime_add_note(NULL, &row);
}

/* A profile never frees a string. If a global keeps changing, all move to a fresh profile. */
static void shed_old_values(void) {
    struct profile *fresh =
        globals->interned.count > 4 * globals->globals.count + 1000 ? profile_new() : NULL;
    if (!fresh)
        return;

    for (uint32_t i = 0; i < globals->globals.count; i++)
        profile_set_global(fresh, &globals->globals.items[i]);

    profile_free(globals);
    globals = fresh;
}

static void store(const struct profile_global *given) {
    struct text value = {0};
    if (!metadata_globals())
        return;

    struct profile_global global = masked(*given, &value);
    profile_set_global(globals, &global);
    note(&global);
    text_free(&value);
    shed_old_values();
}

static bool is_set_by_program(const char *name) {
    return map_find(&set_by_program, hash_string(0, name)) != MAP_NONE;
}

void metadata_set(const struct profile_global *global) {
    if (is_set_by_program(global->name) ||
        map_add(&set_by_program, hash_string(0, global->name), 0))
        store(global);
}

void metadata_default_text(const char *name, const char *value) {
    if (value && !is_set_by_program(name))
        store(&(struct profile_global){.name = name, .value = value});
}

void metadata_default_integer(const char *name, enum profile_type type, uint64_t value) {
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, value);
    if (!is_set_by_program(name))
        store(&(struct profile_global){.name = name, .value = digits, .type = type});
}

static void describe_command(void) {
    struct text raw = {0}, command = {0}, list = {0};
    struct error ignored;
    char path[PATH_MAX];
    if (!file_read("/proc/self/cmdline", COMMAND_LIMIT_BYTES, &raw, &ignored) && !raw.length)
        text_add(&raw, program_invocation_name);

    const char *before = "";
    for (size_t at = 0; at < raw.length; at += strlen(raw.bytes + at) + 1) {
        text_add(&command, at ? " " : "");
        size_t start = command.length;
        secrets_add_argument(&command, raw.bytes + at, before);

        text_add_char(&list, at ? ',' : '[');
        if (!command.failed)
            text_add(&list, command.bytes + start);
        before = raw.bytes + at;
    }
    text_add_char(&list, ']');

    metadata_default_text("command", text_string(&command));
    metadata_default_text("cmdline", text_string(&list));
    if (realpath("/proc/self/exe", path)) {
        metadata_default_text("executablepath", path);
        metadata_default_text("executable", basename(path));
    }

    text_free(&raw);
    text_free(&command);
    text_free(&list);
}

/* The names and types that Adiak gives these, which Thicket notebooks expect. */
static void describe_launch(const struct journal_header *header) {
    enum { SECONDS_A_DAY = 86400 };
    time_t started = (time_t)(header->start_wall_ns / NS_PER_SECOND);
    char text[sizeof header->host];
    struct tm utc;

    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&started, &utc));
    metadata_default_text("date", text);
    metadata_default_integer("launchdate", PROFILE_UINT, (uint64_t)started);
    metadata_default_integer("launchday", PROFILE_UINT,
                             (uint64_t)(started - started % SECONDS_A_DAY));
    metadata_default_integer("starttime.sec", PROFILE_UINT, (uint64_t)started);
    metadata_default_integer("starttime.nsec", PROFILE_UINT, header->start_wall_ns % NS_PER_SECOND);

    /* Not getpwuid: every rank would ask the site's directory server. */
    metadata_default_text("user", getenv("USER") ? getenv("USER") : getenv("LOGNAME"));
    metadata_default_text("hostname", header->host);
    snprintf(text, sizeof text, "%.*s", (int)strcspn(header->host, "0123456789."), header->host);
    metadata_default_text("cluster", *text ? text : header->host);
    metadata_default_integer("jobsize", PROFILE_UINT, runtime.size);
}

void metadata_begin(void) {
    for (uint32_t i = 0; globals && i < globals->globals.count; i++)
        note(&globals->globals.items[i]);

    metadata_default_integer(GLOBAL_CLOCK_PAIR, PROFILE_UINT,
                             clock_pair_ns(runtime.journal.header->rate));
    describe_command();
    describe_launch(runtime.journal.header);

    /* The release of Caliper whose files ours are like: readers choose columns by it. */
    metadata_default_text("cali.caliper.version", "2.14.0");
}

static void add_row(struct text *rows, const char *name, const char *value) {
    struct text safe = {0};
    struct profile_global global =
        masked((struct profile_global){.name = name, .value = value}, &safe);
    packed_write_global(rows, &global);
    text_free(&safe);
}

void metadata_note_config(const struct ranktap_channel *channel, const char *text) {
    struct text row = {0};
    add_row(&row, "ranktap.config", text);
    runtime_add_note(channel, &row);
}

void metadata_describe_channel(struct text *rows, const struct spec_channel *spec) {
    struct text name = {0}, enabled = {0};
    add_row(rows, "cali.channel", spec->config->name);

    for (uint32_t i = 0; i < spec->settings.count; i++) {
        const struct spec_setting *setting = &spec->settings.items[i];
        text_truncate(&name, 0);
        text_printf(&name, "opts:%s", setting->option->name);
        add_row(rows, text_string(&name), setting->value);
        if (setting->option->type == RANKTAP_BOOL && spec_enabled(spec, setting->option->name))
            text_printf(&enabled, ",%s", setting->option->name);
    }

    for (const struct ranktap_option *option = spec->config->options; option->name; option++) {
        if (spec_is_set(spec, option->name) || !spec_enabled(spec, option->name))
            continue;
        text_truncate(&name, 0);
        text_printf(&name, "opts:%s", option->name);
        add_row(rows, text_string(&name), "true");
        text_printf(&enabled, ",%s", option->name);
    }

    if (spec->output_turn) {
        text_truncate(&name, 0);
        text_add_u64(&name, spec->output_turn);
        add_row(rows, NAME_TURN, text_string(&name));
    }

    if (spec->config->output == OUTPUT_STATISTICS)
        add_row(rows, "spot.options", text_string(&enabled) + (enabled.length > 0));

    for (uint32_t i = 0; i < spec->metadata.count; i++) {
        if (spec->metadata.items[i].name)
            add_row(rows, spec->metadata.items[i].name, spec->metadata.items[i].value);
    }

    text_free(&name);
    text_free(&enabled);
}

static void describe_hosts(struct profile *profile) {
    struct map seen = {0};
    struct text hosts = {0};
    uint32_t count = 0;

    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        const char *host = profile->ranks.items[i].host; /* One address for each name. */
        if (map_find(&seen, (uintptr_t)host) != MAP_NONE || !map_add(&seen, (uintptr_t)host, 0))
            continue;

        count++;
        if (count <= HOSTS_LISTED)
            text_printf(&hosts, "%s%s", count > 1 ? "," : "", host);
        else if (count == HOSTS_LISTED + 1)
            text_add(&hosts, ",...");
    }

    profile_set_text(profile, "hosts", text_string(&hosts));
    profile_set_integer(profile, "numhosts", PROFILE_UINT, count);
    map_free(&seen);
    text_free(&hosts);
}

static void copy_globals(struct profile *into, const struct profile *from) {
    for (uint32_t i = 0; from && i < from->globals.count; i++)
        profile_set_global(into, &from->globals.items[i]);
}

void metadata_complete(struct profile *profile, const struct ranktap_channel *channel) {
    const struct spec_channel *spec = channel->spec;
    if (profile->ranks.count)
        describe_hosts(profile);
    copy_globals(profile, globals);
    adiak_import(profile, spec_value(spec, "adiak.import_categories"));
    copy_globals(profile, channel->from_files);

    for (uint32_t i = 0; i < spec->metadata.count; i++) {
        if (spec->metadata.items[i].name)
            profile_set_text(profile, spec->metadata.items[i].name, spec->metadata.items[i].value);
    }

    metadata_mask(profile);
}
