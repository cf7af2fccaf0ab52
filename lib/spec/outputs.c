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

/* Adds nothing for a stream, or a name that the run will make up. */
static void add_file(struct text *file, const struct spec_channel *channel) {
    const char *output = spec_value(channel, "output"), *folder = spec_value(channel, "outdir");
    if (!output || strcasecmp(output, "stdout") == 0 || strcasecmp(output, "stderr") == 0)
        return;

    const char *extension = !spec_value(channel, "output.format") ? ""
                            : outputs_wants_json(channel)         ? ".json"
                                                                  : ".cali";

    text_printf(file, "%s%s%s%s", folder ? folder : "", folder ? "/" : "", output,
                path_has_suffix(output, extension) ? "" : extension);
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

/* Reports are added to one file, and a trace takes the next free folder. */
static bool can_share(const struct spec_channel *first, const struct spec_channel *second) {
    return (spec_enabled(first, "output.append") && spec_enabled(second, "output.append")) ||
           (first->config->output == OUTPUT_TRACE && second->config->output == OUTPUT_TRACE);
}

const struct spec_channel *outputs_find_clash(const struct spec *spec,
                                              const struct spec_channel *channel) {
    const struct spec_channel *clash = NULL;
    struct text own = {0}, other = {0};
    add_file(&own, channel);

    for (const struct spec_channel *earlier = spec->channels.items;
         own.length && !clash && earlier < channel; earlier++) {
        text_truncate(&other, 0);
        add_file(&other, earlier);
        if (other.length && !can_share(earlier, channel) &&
            are_one_file(text_string(&own), text_string(&other)))
            clash = earlier;
    }

    text_free(&own);
    text_free(&other);
    return clash;
}

void outputs_add_numbered(struct text *text, const char *output, unsigned number) {
    const char *dot = strrchr(output, '.');
    const char *extension = dot && !strpbrk(dot, "/%") ? dot : output + strlen(output);
    text_printf(text, "%.*s-%u%s", (int)(extension - output), output, number, extension);
}
