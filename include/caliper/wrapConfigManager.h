/* The C functions of cali-manager.h. */
#ifndef RANKTAP_WRAP_CONFIG_MANAGER_H
#define RANKTAP_WRAP_CONFIG_MANAGER_H

#include "cali.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct s_cali_ConfigManager {
    struct ranktap_manager *addr;
} cali_ConfigManager;

typedef struct s_cali_SHROUD_capsule_data {
    void *addr;
} cali_SHROUD_capsule_data;

typedef struct s_cali_SHROUD_array {
    cali_SHROUD_capsule_data cxx;
    union {
        const void *base;
        const char *ccharp;
    } addr;
    size_t elem_len, size; /* The string's length, and 1. */
} cali_SHROUD_array;

cali_ConfigManager *cali_ConfigManager_new(cali_ConfigManager *manager);
/* What was not flushed is dropped. */
void cali_ConfigManager_delete(cali_ConfigManager *manager);

/* These hold for the strings that are added later. The first two take Caliper's JSON. An option's
 * query may select statistics of aggregatable attributes; a config lists Caliper's services. */
void cali_ConfigManager_add_option_spec(cali_ConfigManager *manager, const char *json);
void cali_ConfigManager_add_config_spec(cali_ConfigManager *manager, const char *json);
void cali_ConfigManager_set_default_parameter(cali_ConfigManager *manager, const char *option,
                                              const char *value);
void cali_ConfigManager_set_default_parameter_for_config(cali_ConfigManager *manager,
                                                         const char *config, const char *option,
                                                         const char *value);
/* Takes a string like CALI_CONFIG. Its configs run from the next start. */
void cali_ConfigManager_add(cali_ConfigManager *manager, const char *configs);
/* Whether any string had a syntax error or a mistake. A mistake costs only itself. */
bool cali_ConfigManager_error(cali_ConfigManager *manager);
/* Copies the first error to `message->addr.ccharp`. Free it by passing `&message->cxx` on. */
void cali_ConfigManager_error_msg_bufferify(cali_ConfigManager *manager,
                                            cali_SHROUD_array *message);
void cali_SHROUD_memory_destructor(cali_SHROUD_capsule_data *memory);

void cali_ConfigManager_start(cali_ConfigManager *manager);
void cali_ConfigManager_stop(cali_ConfigManager *manager);
/* Writes all that was recorded so far. While MPI runs, it waits some seconds for the other ranks
 * to call it too. */
void cali_ConfigManager_flush(cali_ConfigManager *manager);

/* The rest are what the C++, Fortran and Python classes call. */

/* The first error, or "". It lasts as long as the manager. */
const char *ranktap_manager_message(cali_ConfigManager *manager);
/* As cali_ConfigManager_add, but unknown top-level names are the program's own. */
void ranktap_manager_add_with_extras(cali_ConfigManager *manager, const char *configs);
/* Those names and their values, from index 0 until it returns false. */
bool ranktap_manager_extra(cali_ConfigManager *manager, size_t index, const char **name,
                           const char **value);
/* Reads a JSON file of options and configs. */
void ranktap_manager_load(cali_ConfigManager *manager, const char *path);

/* What these two return lasts until the next call of either. */

/* The error that a string would give, or "". */
const char *ranktap_manager_check(cali_ConfigManager *manager, const char *configs,
                                  bool allow_extras);
/* A config's description, and perhaps its name and options. */
const char *ranktap_manager_describe(cali_ConfigManager *manager, const char *config,
                                     bool with_options);
/* The configs that a string may name, from index 0 until it returns NULL. */
const char *ranktap_manager_config_name(cali_ConfigManager *manager, size_t index);

/* Each config that was added is a channel. Their names, from index 0 until it returns NULL. */
const char *ranktap_manager_channel_name(cali_ConfigManager *manager, size_t index);
void ranktap_manager_start_channel(cali_ConfigManager *manager, size_t index);
void ranktap_manager_stop_channel(cali_ConfigManager *manager, size_t index);
bool ranktap_manager_channel_is_active(cali_ConfigManager *manager, size_t index);
/* The output goes to `descriptor`, or with -1 where the config says. */
void ranktap_manager_flush_channel(cali_ConfigManager *manager, size_t index, int descriptor);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
