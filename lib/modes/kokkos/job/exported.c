/* What Kokkos looks up in a library that is named as its tool. */
#include "modes/kokkos/job/events.h"
#include "os/loaded.h"

/* A preloaded ranktap comes first, so another tool's calls of its own functions arrive here too. */
static void *choose(void **chosen, const char *name, void *ours) {
    void *function = SHARED_LOAD(*chosen);
    if (LIKELY(function))
        return function;

    bool is_named =
        phases_library_is_in("KOKKOS_TOOLS_LIBS") || phases_library_is_in("KOKKOS_PROFILE_LIBRARY");
    function = is_named ? NULL : loaded_next_symbol(name, &kokkos_source);
    function = function ? function : ours;

    SHARED_STORE(*chosen, function);
    return function;
}

static void start(int sequence, uint64_t version, uint32_t device_count, void *devices) {
    (void)sequence, (void)version, (void)device_count, (void)devices;
    phases_choose(&kokkos_source);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the lists come with their own. */
#define DEFINE_ENTRY(name, ours, parameters, arguments)                          \
    EXPORT void name parameters;                                                 \
    void name parameters {                                                       \
        static void *chosen;                                                     \
        ((__typeof__(&(ours)))choose(&chosen, #name, (void *)(ours))) arguments; \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define DEFINE_KERNEL_ENTRIES(kind)                                                     \
    DEFINE_ENTRY(kokkosp_begin_parallel_##kind, kokkos_begin_kernel,                    \
                 (const char *name, uint32_t device, uint64_t *id), (name, device, id)) \
    DEFINE_ENTRY(kokkosp_end_parallel_##kind, kokkos_end_kernel, (uint64_t id), (id))

/* clang-format off */
DEFINE_ENTRY(kokkosp_init_library, start,
             (int sequence, uint64_t version, uint32_t device_count, void *devices),
             (sequence, version, device_count, devices))
DEFINE_ENTRY(kokkosp_request_tool_settings, kokkos_request_settings,
             (uint32_t count, struct kokkos_settings *settings), (count, settings))

DEFINE_ENTRY(kokkosp_push_profile_region, kokkos_push_region, (const char *name), (name))
DEFINE_ENTRY(kokkosp_pop_profile_region, kokkos_pop_region, (void), ())

DEFINE_KERNEL_ENTRIES(for)
DEFINE_KERNEL_ENTRIES(reduce)
DEFINE_KERNEL_ENTRIES(scan)

DEFINE_ENTRY(kokkosp_begin_deep_copy, kokkos_begin_deep_copy,
             (struct kokkos_space to_space, const char *to_label, const void *to,
              struct kokkos_space from_space, const char *from_label, const void *from,
              uint64_t bytes),
             (to_space, to_label, to, from_space, from_label, from, bytes))
DEFINE_ENTRY(kokkosp_end_deep_copy, kokkos_end_deep_copy, (void), ())
/* clang-format on */
