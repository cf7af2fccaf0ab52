/* The plug-in json.so, which keeps Jansson out of the library. It is no mode: it shares the
 * library's own structures, so it serves only the release that it was built with. */
#pragma once

#include "base/file.h"
#include "profile/profile.h"

struct json_plugin {
    const char *version;
    /* These write a profile that has a record per rank, in Caliper's two JSON layouts. */
    file_writer *write_records, *write_split;
};

extern EXPORT const struct json_plugin ranktap_json;

/* The functions behind that table. Only the plug-in calls them by name. */
bool json_write_records(int descriptor, const void *source);
bool json_write_split(int descriptor, const void *source);
