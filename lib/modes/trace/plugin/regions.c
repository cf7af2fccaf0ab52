#include "modes/trace/plugin/regions.h"

#include "base/text.h"

#include <fnmatch.h>
#include <otf2/OTF2_Definitions.h>
#include <string.h>

bool region_is_poll(const char *name) {
    name += strlen("MPI_");
    switch (*name) {
    case 'T':
        return has_prefix_any_case(name, "Test") && name[4] != '_';

    case 'I':
        return strcmp(name, "Iprobe") == 0 || strcmp(name, "Improbe") == 0;

    case 'R':
        return has_prefix_any_case(name, "Request_get_status");

    default:
        return strcmp(name, "Win_test") == 0 || strcmp(name, "Parrived") == 0;
    }
}

/* The function, its nonblocking and persistent forms, and their large-count twins. */
static bool is_form_of(const char *name, const char *function) {
    if (*name == 'I')
        name++;
    if (!has_prefix_any_case(name, function))
        return false;

    name += strlen(function);
    return !*name || strcmp(name, "_c") == 0 || has_prefix_any_case(name, "_init");
}

#define COLLECTIVE_ROLE(name, operation, role) {#name, OTF2_REGION_ROLE_##role},

static uint8_t role_of_call(const char *name) {
    static const struct {
        const char *name;
        uint8_t role;
    } collectives[] = {TRACER_COLLECTIVES(COLLECTIVE_ROLE)},
      patterns[] = {
          {"File_*@(read|write)*", OTF2_REGION_ROLE_FILE_IO},
          {"File_*", OTF2_REGION_ROLE_FILE_IO_METADATA},
          {"@(Win_*|?(r)@(put|get|?(get_)accumulate)?(_c)|Fetch_and_op|Compare_and_swap)",
           OTF2_REGION_ROLE_RMA},
          {"@(*send*|*recv*|*probe|Wait*|Test?(all|any|some)|Start*|Pready*|Parrived)",
           OTF2_REGION_ROLE_POINT2POINT},
          {"@(Comm_@(dup|split)*|Cart_@(create|sub)|*graph_create*|Intercomm_@(create|merge))",
           OTF2_REGION_ROLE_COLL_OTHER}};

    name += strlen("MPI_");
    for (size_t i = 0; i < COUNT_OF(collectives); i++) {
        if (is_form_of(name, collectives[i].name))
            return collectives[i].role;
    }

    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        if (fnmatch(patterns[i].name, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return patterns[i].role;
    }

    return OTF2_REGION_ROLE_FUNCTION;
}

uint32_t region_define(struct definitions *definitions, const char *name, unsigned kind) {
    if (kind == RANKTAP_MPI_CALL)
        return definitions_add_lasting_region(definitions, name, role_of_call(name),
                                              OTF2_PARADIGM_MPI);

    uint8_t role = OTF2_REGION_ROLE_CODE;
    if (kind == RANKTAP_LOOP)
        role = OTF2_REGION_ROLE_LOOP;
    else if (kind == TRACER_LIBRARY_CALL)
        role = OTF2_REGION_ROLE_WRAPPER;

    return definitions_add_lasting_region(definitions, name, role, OTF2_PARADIGM_USER);
}
