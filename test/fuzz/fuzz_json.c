#include "exercise.h"
#include "tools/report/input/cali_json.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct error error;
    struct profile *profile = cali_read_any((const char *)data, size, &error);
    if (profile)
        exercise_profile(profile, size);
    profile_free(profile);
    return 0;
}
