/* What the files behind cali-manager.h share. */
#pragma once

#include "job/core/runtime.h"

#include <caliper/cali-manager.h>

#define MANAGER_SOURCE "ConfigManager"

/* One call that added a string or a definition. */
struct addition {
    struct spec spec; /* Its arena holds the definition too. */
    const char *text;
    bool is_told; /* For one that gave no channel: its problems have been printed. */
    struct addition *next;
};

struct managed_channel {
    const struct addition *source;
    const struct spec_channel *spec;
    struct ranktap_channel *open; /* NULL before its first start, and if that failed. */
    bool was_tried, resumes;
};

struct ranktap_manager {
    struct addition *additions; /* Oldest first. */
    ARRAY(struct managed_channel) channels;
    ARRAY(struct spec_default) defaults, extras;
    struct definitions definitions;
    struct arena strings;
    struct error error; /* The first one found. */
    struct text answer; /* To the latest question. */
};

/* As runtime_enter and runtime_enter_to_load; also false for a manager that was deleted, or had no
 * memory. */
static inline bool manager_enter(const cali_ConfigManager *handle, struct guard *guard) {
    return handle && handle->addr && runtime_enter(guard);
}

static inline bool manager_enter_to_load(const cali_ConfigManager *handle, struct guard *guard) {
    return handle && handle->addr && runtime_enter_to_load(guard);
}

static inline void manager_describe_problem(struct error *line,
                                            const struct spec_problem *problem) {
    if (problem->position)
        error_format(line, "position %zu: %s", problem->position, problem->text);
    else
        error_format(line, "%s", problem->text);
}
