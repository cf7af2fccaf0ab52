#include "job/session/metadata_file.h"

#include "base/filter.h"
#include "base/json_tree.h"
#include "base/secrets.h"
#include "job/core/runtime.h"
#include "job/session/metadata.h"
#include "job/session/origin.h"
#include "profile/packed.h"

enum { KEY_LIMIT_BYTES = 1024, VALUE_LIMIT = 10000 };

struct reader {
    struct profile *into;
    struct filter keys;
    struct map found; /* Hashes of the listed keys that the file has. */
    struct text key;
    uint32_t values;
    bool left_some_out;
};

static void warn(struct profile *into, const char *path, const char *reason) {
    struct text text = {0};
    text_printf(&text, "metadata file %s: %s", path, reason);
    profile_add_warning(into, &(struct profile_warning){.text = text_string(&text)});
    text_free(&text);
}

static void set_value(struct reader *reader, const struct json_tree *value) {
    if (++reader->values > VALUE_LIMIT) {
        reader->left_some_out = true;
        return;
    }

    struct text text = {0};
    if (value->kind == JSON_KIND_TEXT)
        text_add(&text, value->text);
    else
        json_tree_add_compact(&text, value);

    profile_set_text(reader->into, text_string(&reader->key), text_string(&text));
    text_free(&text);
}

/* NOLINTNEXTLINE(misc-no-recursion): each level lengthens the key, which has a limit. */
static void read_object(struct reader *reader, const struct json_tree *object, bool selected) {
    size_t prefix = reader->key.length;

    for (const struct json_tree *value = object->first; value; value = value->next) {
        text_truncate(&reader->key, prefix);
        text_add(&reader->key, value->key);

        const char *key = text_string(&reader->key);
        bool listed = filter_matches(&reader->keys, key);
        if (listed)
            reader->into->failed |= !map_add(&reader->found, hash_string(0, key), 0);

        if (reader->key.length > KEY_LIMIT_BYTES || reader->key.failed) {
            reader->left_some_out = true;
        } else if (value->kind == JSON_KIND_OBJECT) {
            text_add_char(&reader->key, '.');
            read_object(reader, value, selected || listed);
        } else if (selected || listed) {
            set_value(reader, value);
        }
    }
}

/* Returns the file's object, or NULL. */
static const struct json_tree *load(const char *path, struct arena *arena, struct error *error) {
    const struct json_tree *top = json_tree_read_file(path, arena, error);
    if (!top || top->kind == JSON_KIND_OBJECT)
        return top;

    error_format(error, "it must hold one object, {...}");
    return NULL;
}

static void warn_of_missing_values(struct reader *reader, const char *path) {
    struct error error;
    for (uint32_t i = 0; i < reader->keys.rules.count; i++) {
        const char *key = filter_exact_name(&reader->keys, i);
        if (key && map_find(&reader->found, hash_string(0, key)) == MAP_NONE) {
            error_format(&error, "it has no key '%s'", key);
            warn(reader->into, path, error.text);
        }
    }

    if (reader->left_some_out) {
        error_format(&error, "values past the first %d, or with keys over %d bytes, are left out",
                     VALUE_LIMIT, KEY_LIMIT_BYTES);
        warn(reader->into, path, error.text);
    }
}

/* Sets the values that `keys` lists, or all if that is NULL, as globals of `into`. What goes wrong
 * becomes a warning there. */
static void read_file(struct profile *into, const char *path, const char *keys) {
    struct reader reader = {.into = into};
    struct arena arena = {0};
    struct error error;
    const struct json_tree *top = NULL;
    if (!keys || filter_parse(&reader.keys, keys, &error))
        top = load(path, &arena, &error);

    if (top) {
        read_object(&reader, top, !reader.keys.rules.count);
        warn_of_missing_values(&reader, path);
    } else {
        warn(into, path, error.text);
    }

    arena_free(&arena);
    filter_free(&reader.keys);
    map_free(&reader.found);
    text_free(&reader.key);
}

/* Copies the metadata into the journal, so that a run which is killed still has it. */
static void note_metadata(const struct ranktap_channel *channel, const struct profile *found) {
    for (uint32_t i = 0; i < found->globals.count; i++) {
        struct text row = {0};
        packed_write_global(&row, &found->globals.items[i]);
        runtime_add_note(channel, &row);
    }

    /* Not warn_for_job: under RANKTAP_STRICT that would stop this rank alone. */
    for (uint32_t i = 0; i < found->warnings.count; i++) {
        struct text masked = {0};
        secrets_add_masked(&masked, found->warnings.items[i].text);

        const char *text = text_string(&masked);
        runtime_note(channel, "warning", "0", "0", text, NULL);
        if (runtime_first_mention(text) && runtime_is_leader())
            message_print("%s", text);
        text_free(&masked);
    }
}

void metadata_file_read_all(struct ranktap_channel *channel) {
    const struct spec_channel *spec = channel->spec;
    if (channel->from_files || !spec->metadata.count)
        return;

    channel->from_files = profile_new();
    if (!channel->from_files)
        return;

    for (uint32_t i = 0; i < spec->metadata.count; i++) {
        const struct spec_metadata *item = &spec->metadata.items[i];
        struct text path = {0};
        if (!item->file)
            continue;

        if (*item->file != '/' && channel->automatic)
            text_printf(&path, "%s/", origin_get()->folder);
        text_add(&path, item->file);

        read_file(channel->from_files, text_string(&path), item->keys);
        text_free(&path);
    }

    /* A value in the config string overrides one of the same name in a file. */
    for (uint32_t i = 0; i < spec->metadata.count; i++) {
        const struct spec_metadata *item = &spec->metadata.items[i];
        if (item->name && profile_find_global(channel->from_files, item->name))
            profile_set_text(channel->from_files, item->name, item->value);
    }

    metadata_mask(channel->from_files);
    note_metadata(channel, channel->from_files);
}
