/* Profiling that the program itself configures, starts, stops and writes. One thread at a time may
 * use a manager. */
#ifndef RANKTAP_CALI_MANAGER_H
#define RANKTAP_CALI_MANAGER_H

#include "cali.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct s_cali_ConfigManager {
    struct ranktap_manager *addr;
} cali_ConfigManager;

cali_ConfigManager *cali_ConfigManager_new(cali_ConfigManager *manager);
/* What was not flushed is dropped. */
void cali_ConfigManager_delete(cali_ConfigManager *manager);

/* These hold for the strings that are added later. */
void cali_ConfigManager_set_default_parameter(cali_ConfigManager *manager, const char *option,
                                              const char *value);
void cali_ConfigManager_set_default_parameter_for_config(cali_ConfigManager *manager,
                                                         const char *config, const char *option,
                                                         const char *value);
/* Takes a string like CALI_CONFIG. Its configs run from the next start. */
void cali_ConfigManager_add(cali_ConfigManager *manager, const char *configs);
/* Whether any string had a syntax error or a mistake. A mistake costs only itself. */
bool cali_ConfigManager_error(cali_ConfigManager *manager);

void cali_ConfigManager_start(cali_ConfigManager *manager);
void cali_ConfigManager_stop(cali_ConfigManager *manager);
/* Writes all that was recorded so far. While MPI runs, it waits some seconds for the other ranks
 * to call it too. */
void cali_ConfigManager_flush(cali_ConfigManager *manager);

/* Not served. */
void cali_ConfigManager_add_config_spec(cali_ConfigManager *manager, const char *json);
void cali_ConfigManager_add_option_spec(cali_ConfigManager *manager, const char *json);

/* The first error, or "". It lasts as long as the manager. */
const char *ranktap_manager_message(cali_ConfigManager *manager);
/* As cali_ConfigManager_add, but unknown top-level names are the program's own. */
void ranktap_manager_add_with_extras(cali_ConfigManager *manager, const char *configs);
/* Those names and their values, from index 0 until it returns false. */
bool ranktap_manager_extra(cali_ConfigManager *manager, size_t index, const char **name,
                           const char **value);

#pragma GCC visibility pop
#ifdef __cplusplus
}

#include "ConfigManager.h"
#endif

#endif
