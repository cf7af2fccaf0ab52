#include "cali/cali.h"
#include "exercise.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct error error;
    struct profile *profile = cali_read((const char *)data, size, &error);
    if (profile)
        exercise_profile(profile, size);
    else
        require(strncmp(error.text, "line ", 5) == 0, "a refusal names no line");
    profile_free(profile);
    return 0;
}
