/* Keeps the latest sampled stacks in the journal. */
#pragma once

#include <ranktap/mode.h>

/* For `open`. */
void stack_keeper_open(const struct ranktap_host *host, struct ranktap_channel *channel);
