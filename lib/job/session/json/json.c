#include "job/session/json/json.h"

const struct json_plugin ranktap_json = {
    .version = RANKTAP_VERSION,
    .write_records = json_write_records,
    .write_split = json_write_split,
};
