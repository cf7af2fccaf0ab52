#include "job/session/real_caliper.h"

#include "base/file.h"
#include "job/core/runtime.h"
#include "os/loaded.h"
#include "os/program_file.h"
#include "spec/spec.h"

#include <caliper/cali.h>
#include <dlfcn.h>
#include <unistd.h>

#define CALIPER_INSTANCE "_ZN4cali7Caliper8instanceEv"
/* From the log of its core, which every program that uses Caliper links. */
#define CALIPER_CONSTANT "Releasing Caliper thread data"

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
        cali_id_t *plain = pairs[i][0], ours = *pairs[i][1];
        if (shared && *plain == CALI_INV_ID)
            *plain = ours;
        else if (!shared && *plain == ours)
            *plain = CALI_INV_ID;
    }
}

static int count_loads(struct dl_phdr_info *object, size_t size, void *count) {
    (void)size;
    *(unsigned long long *)count = object->dlpi_adds;
    return 1;
}

/* A program with a static Caliper exports those of its symbols that we have too, if it links us. */
static bool find_definer(struct dl_phdr_info *caliper) {
    if (loaded_find_definer(CALIPER_INSTANCE, caliper))
        return true;
    return loaded_find_definer("cali_init", caliper) &&
           !loaded_symbol(caliper, "ranktap_cali_init") &&
           !loaded_segment(caliper, PT_LOAD, &real_caliper_is_absent);
}

static bool find(struct dl_phdr_info *caliper) {
    static unsigned long long loads_searched;
    unsigned long long loads = 0;
    dl_iterate_phdr(count_loads, &loads);
    if (SHARED_LOAD(real_caliper_is_absent) && loads == SHARED_LOAD(loads_searched))
        return false;

    bool found = find_definer(caliper);
    if (__atomic_exchange_n(&real_caliper_is_absent, !found, __ATOMIC_RELAXED) == found)
        share_our_ids(!found);
    SHARED_STORE(loads_searched, loads);
    return found;
}

bool real_caliper_look(void) {
    struct dl_phdr_info caliper;
    return find(&caliper);
}

static bool is_program(const struct dl_phdr_info *object) { return !*object->dlpi_name; }

/* Its calls then never leave the program, so we cannot see its regions. */
static bool is_linked_statically(void) {
    struct dl_phdr_info object;
    if (find(&object))
        return is_program(&object);

    /* With libranktap.a the program has the constant from us, and could not have linked both. */
    if (loaded_find_holder(&real_caliper_is_absent, &object) && is_program(&object))
        return false;
    return program_file_has_constant(CALIPER_CONSTANT);
}

bool real_caliper_is_present(void) { return real_caliper_look() || is_linked_statically(); }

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
        named |= has_prefix(*setting, "CALI_") && names_default_output(*setting);

    bool whole = file_read("/proc/self/cmdline", SPEC_LIMIT_BYTES, &arguments, &ignored);
    for (size_t at = 0; whole && at < arguments.length; at += strlen(arguments.bytes + at) + 1)
        named |= names_default_output(arguments.bytes + at);

    text_free(&arguments);
    return named;
}

static void explain(bool is_static, const char *output) {
    struct text line = {0};
    text_add(&line, "the program also has Caliper, which keeps its own config and output");
    if (is_static)
        text_add(&line, ". It is linked statically, so ranktap does not see its regions");
    if (output)
        text_printf(&line, "; ranktap writes %s, or what RANKTAP_CONFIG asks for", output);

    runtime_say_now(text_string(&line));
    text_free(&line);
}

const char *real_caliper_own_config(const char *text, const char *variable) {
    bool is_static = is_linked_statically();
    bool is_calipers = has_prefix(variable, "CALI_");
    if (!is_static && !real_caliper_look())
        return text;

    if (!is_calipers && strcmp(text, SPEC_DEFAULT) != 0) {
        if (is_static)
            explain(is_static, NULL);
        return text;
    }

    bool taken = caliper_may_write_default_output();
    if (is_static || is_calipers || taken)
        explain(is_static, taken ? "ranktap.cali" : "run.cali");
    return taken ? SPEC_DEFAULT_WITH_OUTPUT("ranktap.cali") : SPEC_DEFAULT;
}
