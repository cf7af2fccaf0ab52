/* Whether a framework's phases are wanted. A framework may start before the config does. */
#pragma once

#include "job/core/channel.h"

enum phase_demand {
    PHASES_UNDECIDED,
    PHASES_UNWANTED,     /* Until a config that wants them opens. */
    PHASES_START_CONFIG, /* The environment's config wants them, and the first one starts it. */
    PHASES_WANTED,
};

/* One framework. Only `option` is set by its mode. */
struct phase_source {
    const char *option;
    enum phase_demand demand;
    bool is_switched_off; /* A config sets the option to false. */
};

bool phases_decide(struct phase_source *source);

/* For each phase, before it is named. */
HOT_INLINE bool phases_are_wanted(struct phase_source *source) {
    enum phase_demand demand = SHARED_LOAD(source->demand);
    return LIKELY(demand == PHASES_WANTED) || (demand != PHASES_UNWANTED && phases_decide(source));
}

enum phase_request { PHASES_NOT_REQUESTED, PHASES_BY_DIAGNOSE, PHASES_BY_OPTION };

/* For the moment at which a framework looks for its tool: how the configs that are open, or else
 * the environment's, ask for the phases. Starts nothing. */
enum phase_request phases_request(const struct phase_source *source);
/* The user has named this library as the framework's tool, which needs no option. */
void phases_choose(struct phase_source *source);

/* For the mode's `open`. Returns whether the channel wants the phases. */
bool phases_open(struct phase_source *source, const struct ranktap_channel *channel);

/* The file of this library, for a framework that loads its tool by name. NULL if it is unknown. */
const char *phases_library_path(void);
/* Whether the variable is set and names this library. */
bool phases_library_is_in(const char *variable);
