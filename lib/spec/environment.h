/* The config that the environment asks for, in ranktap's or any of Caliper's ways. */
#pragma once

#include "base/text.h"

/* Adds RANKTAP_CONFIG. Without that, it adds CALI_CONFIG and the configs that stand for Caliper's
 * services and profiles, which may be none. If some of those is left out, `remark` says so. */
void environment_add_config(struct text *config, struct text *remark);
/* `ranktap run` replaces itself with the program, so this is false in the program's children. */
bool environment_started_by_run(void);
