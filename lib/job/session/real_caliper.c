#include "job/session/real_caliper.h"

#include "base/file.h"
#include "job/core/runtime.h"
#include "os/loaded.h"
#include "spec/spec.h"

#include <caliper/cali.h>
#include <dlfcn.h>
#include <unistd.h>

#define CALIPER_INSTANCE "_ZN4cali7Caliper8instanceEv"

bool real_caliper_is_absent;

/* These symbols are shared with the real Caliper, which fills them in as it starts. Its macros take
 * any other value than this for a sign that it has. */
#define PLAIN_ID(name) EXPORT cali_id_t plain_##name __asm__(#name) = CALI_INV_ID;
PLAIN_ID(cali_region_attr_id)
PLAIN_ID(cali_annotation_attr_id)
PLAIN_ID(cali_loop_attr_id)
PLAIN_ID(cali_phase_attr_id)
PLAIN_ID(cali_comm_region_attr_id)

static void share_our_ids(bool shared) {
    cali_id_t *const pairs[][2] = {{&plain_cali_region_attr_id, &cali_region_attr_id},
                                   {&plain_cali_annotation_attr_id, &cali_annotation_attr_id},
                                   {&plain_cali_loop_attr_id, &cali_loop_attr_id},
                                   {&plain_cali_phase_attr_id, &cali_phase_attr_id},
                                   {&plain_cali_comm_region_attr_id, &cali_comm_region_attr_id}};

    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (*pairs[i][0] == (shared ? CALI_INV_ID : *pairs[i][1]))
            *pairs[i][0] = shared ? *pairs[i][1] : CALI_INV_ID;
    }
}

static int count_loads(struct dl_phdr_info *object, size_t size, void *count) {
    (void)size;
    *(unsigned long long *)count = object->dlpi_adds;
    return 1;
}

static bool find(struct dl_phdr_info *caliper) {
    static unsigned long long loads_searched;
    unsigned long long loads = 0;
    dl_iterate_phdr(count_loads, &loads);
    if (SHARED_LOAD(real_caliper_is_absent) && loads == SHARED_LOAD(loads_searched))
        return false;

    bool found = loaded_find_definer(CALIPER_INSTANCE, caliper);
    if (__atomic_exchange_n(&real_caliper_is_absent, !found, __ATOMIC_RELAXED) == found)
        share_our_ids(!found);
    SHARED_STORE(loads_searched, loads);
    return found;
}

bool real_caliper_look(void) {
    struct dl_phdr_info caliper;
    return find(&caliper);
}

__attribute__((constructor)) static void look_at_load(void) { real_caliper_look(); }

void *real_caliper_function(void **found, const char *name) {
    struct dl_phdr_info caliper;
    if (!SHARED_LOAD(*found) && !SHARED_LOAD(real_caliper_is_absent) && find(&caliper))
        SHARED_STORE(*found, loaded_symbol(&caliper, name));
    return SHARED_LOAD(*found);
}

static bool names_default_output(const char *text) {
    return strstr(text, "run.cali") || strstr(text, "output=run");
}

/* Programs take Caliper's configs from its variables, or from their command line. */
static bool caliper_may_write_default_output(void) {
    struct text arguments = {0};
    struct error ignored;
    bool named = false;

    for (char **setting = environ; setting && *setting; setting++)
        named |= strncmp(*setting, "CALI_", strlen("CALI_")) == 0 && names_default_output(*setting);

    bool whole = file_read("/proc/self/cmdline", SPEC_LIMIT_BYTES, &arguments, &ignored);
    for (size_t at = 0; whole && at < arguments.length; at += strlen(arguments.bytes + at) + 1)
        named |= names_default_output(arguments.bytes + at);

    text_free(&arguments);
    return named;
}

const char *real_caliper_own_config(const char *text, const char *variable) {
    bool is_calipers = strcmp(variable, "CALI_CONFIG") == 0;
    if ((!is_calipers && strcmp(text, SPEC_DEFAULT) != 0) || !real_caliper_look())
        return text;

    bool taken = caliper_may_write_default_output();
    struct error line;
    error_format(&line,
                 "the program also has Caliper, which keeps its own config and output; "
                 "ranktap writes %s, or what RANKTAP_CONFIG asks for",
                 taken ? "ranktap.cali" : "run.cali");
    if (is_calipers || taken)
        runtime_say_now(line.text);
    return taken ? SPEC_DEFAULT_WITH_OUTPUT("ranktap.cali") : SPEC_DEFAULT;
}
