#include "job/session/json/json.h"

const struct json_plugin ranktap_json = {RANKTAP_VERSION, json_read_metadata, json_write_records,
                                         json_write_split};
