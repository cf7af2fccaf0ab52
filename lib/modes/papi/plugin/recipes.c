#include "modes/papi/plugin/recipes.h"

#include "base/file.h"
#include "layout.h"

#include <dirent.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SUFFIX ".recipe"

enum { VENDOR, FAMILY, MODEL, STEPPING, IMPLEMENTER, PART, VARIANT, REVISION, FIELDS };

/* GenuineIntel-6-55-4, as perf names x86 CPUs, or arm-41-D49-r0p3. */
static void add_cpu_name(struct text *name) {
    static const char *const keys[FIELDS] = {"vendor_id\t",   "cpu family\t",      "model\t",
                                             "stepping\t",    "CPU implementer\t", "CPU part\t",
                                             "CPU variant\t", "CPU revision"};
    char vendor[32] = "unknown", *line = NULL;
    unsigned long numbers[FIELDS] = {0};
    size_t room = 0;
    FILE *file = fopen("/proc/cpuinfo", "re");

    /* The first CPU's entry alone: the kernel is slow to write the rest. */
    while (file && getline(&line, &room, file) > 1) {
        const char *value = strchr(line, ':');
        for (int field = 0; value && field < FIELDS; field++) {
            if (!has_prefix(line, keys[field]))
                continue;

            numbers[field] = strtoul(value + 1, NULL, 0);
            if (field == VENDOR)
                sscanf(value + 1, "%31s", vendor);
        }
    }

    if (numbers[IMPLEMENTER])
        text_printf(name, "arm-%lX-%lX-r%lup%lu", numbers[IMPLEMENTER], numbers[PART],
                    numbers[VARIANT], numbers[REVISION]);
    else
        text_printf(name, "%s-%lu-%lX-%lX", vendor, numbers[FAMILY], numbers[MODEL],
                    numbers[STEPPING]);

    free(line);
    if (file)
        fclose(file);
}

/* The recipes are found from this plug-in's own path, so an installed tree can be moved. */
static void add_folder(struct text *folder) {
    static const char anchor;
    Dl_info self;
    struct text relative = {0};
    const char *path = dladdr(&anchor, &self) ? self.dli_fname : "";

    text_printf(&relative, "%.*s../" LAYOUT_LIB_TO_PREFIX "/share/ranktap/topdown/",
                (int)(basename(path) - path), path);
    path_add_absolute(folder, text_string(&relative));
    text_free(&relative);
}

static struct recipe *read_recipe(const char *path, struct error *error) {
    struct text content = {0};
    struct error reason;
    struct recipe *recipe = file_read(path, RECIPE_LIMIT_BYTES, &content, &reason)
                                ? recipe_parse(text_string(&content), content.length, &reason)
                                : NULL;
    if (!recipe)
        error_format(error, "the recipe %s: %s", path, reason.text);

    text_free(&content);
    return recipe;
}

static struct recipe *read_suitable_recipe(const char *path, const char *cpu, struct error *error) {
    struct recipe *recipe = read_recipe(path, error);
    if (!recipe || recipe_suits(recipe, cpu))
        return recipe;

    recipe_free(recipe);
    return NULL;
}

static int is_recipe(const struct dirent *entry) {
    return entry->d_name[0] != '.' && path_has_suffix(entry->d_name, SUFFIX);
}

/* Returns the first recipe that suits this CPU. If none does, the error names a broken file if
 * there is one, since that may be the recipe that was meant. */
static struct recipe *search(struct text *path, struct error *error) {
    struct dirent **entries = NULL;
    struct recipe *recipe = NULL;
    struct text cpu = {0};
    size_t folder_length = path->length;
    int count = scandir(text_string(path), &entries, is_recipe, alphasort);

    add_cpu_name(&cpu);
    error_format(error,
                 "no recipe in %s is for this CPU, %s. Add one there, or give topdown.recipe=FILE",
                 text_string(path), text_string(&cpu));

    for (int i = 0; i < count; i++) {
        text_truncate(path, folder_length);
        text_add(path, entries[i]->d_name);

        if (!recipe)
            recipe = read_suitable_recipe(text_string(path), text_string(&cpu), error);
        free(entries[i]);
    }

    free(entries);
    text_free(&cpu);
    return recipe;
}

struct recipe *recipes_choose(const char *wanted, struct error *error) {
    struct text path = {0};
    struct recipe *recipe;
    add_folder(&path);

    if (wanted) {
        text_printf(&path, "%s" SUFFIX, wanted);
        bool installed = !strchr(wanted, '/') && access(text_string(&path), F_OK) == 0;
        recipe = read_recipe(installed ? text_string(&path) : wanted, error);
    } else {
        recipe = search(&path, error);
    }

    text_free(&path);
    return recipe;
}

bool recipes_smt_is_on(void) {
    struct text active = {0};
    struct error ignored;
    bool on = file_read("/sys/devices/system/cpu/smt/active", 16, &active, &ignored) &&
              *text_string(&active) == '1';
    text_free(&active);
    return on;
}
