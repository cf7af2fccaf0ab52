/* Reads an archive's global definitions, and works out its ranks, threads and communicators. */
#pragma once

#include "tools/analyze/loader.h"

/* Fills in the trace's nodes, ranks, threads, communicators and counters. */
bool definitions_read(struct loader *loader, OTF2_Reader *reader);
/* Whether a parameter or an attribute has that name. */
bool definitions_named(const struct loader *loader, enum definition_kind kind, uint32_t id,
                       const char *name);
/* NULL if there is none. */
struct definition *definitions_find(const struct loader *loader, enum definition_kind kind,
                                    uint64_t id);
/* The same, but then the load fails. */
struct definition *definitions_need(struct loader *loader, enum definition_kind kind, uint64_t id);
const char *definitions_string(const struct loader *loader, uint32_t id);
/* A rank's index among the communicator's members, or TRACE_NONE. */
uint32_t definitions_position(const struct loader *loader, uint32_t communicator, uint32_t rank);
