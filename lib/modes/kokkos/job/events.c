#include "modes/kokkos/job/events.h"

#include "os/loaded.h"
#include "table/function_name.h"

#include <stdio.h>
#include <stdlib.h>

struct phase_source kokkos_source = {.option = "profile.kokkos"};

typedef char *demangler(const char *mangled, char *buffer, size_t *length, int *status);

/* Adds a type's name to `text`. Returns false if `mangled` is not that of a class or a lambda. */
static bool add_type(struct text *text, demangler *demangle, const char *mangled) {
    int status;
    char *type =
        *mangled && strchr("NZ123456789", *mangled) ? demangle(mangled, NULL, NULL, &status) : NULL;
    text_add(text, type ? type : "");
    free(type);
    return type != NULL;
}

/* Older releases call a kernel with no label by its mangled FUNCTOR, or FUNCTOR/TAG. */
static void demangle_kernel(char *name) {
    struct dl_phdr_info library;
    if (!loaded_find_definer("__cxa_demangle", &library))
        return;

    demangler *demangle = (demangler *)loaded_symbol(&library, "__cxa_demangle");
    struct text text = {0};
    char *slash = strchr(name, '/');
    if (slash)
        *slash = '\0';

    bool is_mangled = add_type(&text, demangle, name);
    if (slash) {
        *slash = '/';
        text_add_char(&text, '/');
        is_mangled = is_mangled && add_type(&text, demangle, slash + 1);
    }

    if (is_mangled && !text.failed)
        snprintf(name, PHASE_NAME_BYTES, "%s", text_string(&text));
    text_free(&text);
}

/* nvcc's name for a lambda lists every type that it holds, and the function is lost among them. */
static void name_kernel(char *name) {
    struct text text = {0};
    demangle_kernel(name);

    if (strstr(name, "__nv_dl_tag<") && function_name_add_held_lambda(&text, name) && !text.failed)
        snprintf(name, PHASE_NAME_BYTES, "%s", text_string(&text));
    text_free(&text);
}

static struct phase_kind regions = {.attribute = "kokkos.region"};
static struct phase_kind kernels = {.attribute = "kokkos.kernel", .make_readable = name_kernel};
static struct phase_kind copies = {.attribute = "kokkos.deep_copy"};

void kokkos_push_region(const char *name) {
    if (phases_are_wanted(&kokkos_source))
        phases_begin(phase_named(&regions, name), (uintptr_t)&regions);
}

void kokkos_pop_region(void) { phases_end_in((uintptr_t)&regions); }

void kokkos_begin_kernel(const char *name, uint32_t device, uint64_t *id) {
    uint32_t phase = phases_are_wanted(&kokkos_source) ? phase_named(&kernels, name) : PHASE_NONE;
    (void)device;

    *id = phase;
    if (phase != PHASE_NONE)
        phases_begin(phase, (uintptr_t)&kernels);
}

void kokkos_end_kernel(uint64_t id) {
    if (id != PHASE_NONE && id < PHASE_LIMIT)
        phases_end((uint32_t)id);
}

enum { LABEL_BYTES = 100 };

/* Returns the end. A view of memory that Kokkos does not own has no label. */
static char *write_label(char *at, const char *label) {
    label = label && *label ? label : "(unnamed)";
    return mempcpy(at, label, strnlen(label, LABEL_BYTES));
}

void kokkos_begin_deep_copy(struct kokkos_space to_space, const char *to_label, const void *to,
                            struct kokkos_space from_space, const char *from_label,
                            const void *from, uint64_t bytes) {
    char name[sizeof "deep_copy(, )" + 2 * (size_t)LABEL_BYTES];
    (void)to_space, (void)to, (void)from_space, (void)from, (void)bytes;
    if (!phases_are_wanted(&kokkos_source))
        return;

    char *end = write_label(stpcpy(name, "deep_copy("), to_label);
    end = write_label(stpcpy(end, ", "), from_label);
    stpcpy(end, ")");
    phases_begin(phase_named(&copies, name), (uintptr_t)&copies);
}

void kokkos_end_deep_copy(void) { phases_end_in((uintptr_t)&copies); }

void kokkos_request_settings(uint32_t count, struct kokkos_settings *settings) {
    if (count)
        settings->requires_global_fencing = false;
}
