/* Profiling that the program itself configures, starts, stops and writes. One thread at a time may
 * use a manager. */
#include "wrapConfigManager.h"

#ifdef __cplusplus
#include "ConfigManager.h"
#endif
