#include "spec/outputs.h"

#include "base/file.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

bool outputs_wants_json(const struct spec_channel *channel) {
    const char *format = spec_value(channel, "output.format");
    if (format && strcasecmp(format, "hatchet") == 0)
        return path_has_suffix(spec_value(channel, "output"), ".json");
    return format && strcasecmp(format, "cali") != 0;
}

const char *outputs_stream(const struct spec_channel *channel) {
    const char *output = spec_value(channel, "output");
    if (output && strcasecmp(output, "stdout") == 0)
        return "stdout";
    return output && strcasecmp(output, "stderr") == 0 ? "stderr" : NULL;
}

const char *outputs_extension(const struct spec_channel *channel, bool is_json) {
    if (!spec_value(channel, "output.format"))
        return "";
    return is_json ? ".json" : ".cali";
}

void outputs_add_with_extension(struct text *file, const char *name, const char *extension) {
    text_add(file, name);
    if (!path_has_suffix(name, extension))
        text_add(file, extension);
}

void outputs_add_in_folder(struct text *path, const struct spec_channel *channel,
                           const char *name) {
    const char *folder = spec_value(channel, "outdir");
    if (folder)
        text_printf(path, "%s/", folder);
    text_add(path, name);
}

/* Adds nothing for a stream, or a name that the run will make up. */
static void add_file(struct text *file, const struct spec_channel *channel) {
    const char *output = spec_value(channel, "output");
    if (!output || outputs_stream(channel))
        return;

    struct text name = {0};
    outputs_add_with_extension(&name, output,
                               outputs_extension(channel, outputs_wants_json(channel)));
    outputs_add_in_folder(file, channel, text_string(&name));
    text_free(&name);
}

/* A device or a pipe takes one output after another. */
static bool are_one_file(const char *first, const char *second) {
    struct stat status;
    if (strcmp(basename(first), basename(second)) != 0 ||
        (stat(first, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
        return false;

    struct text paths[2] = {0};
    path_add_absolute(&paths[0], first);
    path_add_absolute(&paths[1], second);

    bool same = strcmp(text_string(&paths[0]), text_string(&paths[1])) == 0;
    text_free(&paths[0]);
    text_free(&paths[1]);
    return same;
}

/* The nearest earlier config of that kind whose output is the same as the channel's, or NULL. */
static struct spec_channel *find_earlier(const struct spec *spec,
                                         const struct spec_channel *channel, bool is_trace) {
    struct spec_channel *found = NULL;
    struct text own = {0}, other = {0};
    add_file(&own, channel);

    for (struct spec_channel *earlier = spec->channels.items; own.length && earlier < channel;
         earlier++) {
        text_truncate(&other, 0);
        add_file(&other, earlier);
        if (other.length && (earlier->config->output == OUTPUT_FOLDER) == is_trace &&
            are_one_file(text_string(&own), text_string(&other)))
            found = earlier;
    }

    text_free(&own);
    text_free(&other);
    return found;
}

void outputs_take_turn(struct spec *spec, struct spec_channel *channel) {
    if (channel->config->output == OUTPUT_FOLDER)
        return;

    struct spec_channel *earlier = find_earlier(spec, channel, false);
    if (!earlier)
        return;

    /* Reports are added to one file. */
    if (spec_enabled(earlier, "output.append") && spec_enabled(channel, "output.append"))
        return;

    if (!earlier->output_turn)
        earlier->output_turn = (unsigned)(earlier - spec->channels.items) + 1;
    channel->output_turn = (unsigned)(channel - spec->channels.items) + 1;
    channel->follows_another = true;
}

const struct spec_channel *outputs_find_clash(const struct spec *spec,
                                              const struct spec_channel *channel) {
    return find_earlier(spec, channel, channel->config->output != OUTPUT_FOLDER);
}

void outputs_add_numbered(struct text *text, const char *output, unsigned number) {
    const char *dot = strrchr(output, '.');
    const char *extension = dot && !strpbrk(dot, "/%") ? dot : output + strlen(output);
    text_printf(text, "%.*s-%u%s", (int)(extension - output), output, number, extension);
}
