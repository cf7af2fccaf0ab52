/* Makes ranktap NVTX's tool, if it has no other. */
#include "job/core/job_mode.h"
#include "job/core/runtime.h"
#include "modes/nvtx/job/ranges.h"
#include "os/loaded.h"
#include "os/program_file.h"

#include <stdlib.h>
#include <unistd.h>

/* Tells NVTX from a program that only wonders whether it is being profiled. */
static bool has_nvtx(const struct dl_phdr_info *object, const char *constant) {
    static const char entry[] = "InitializeInjectionNvtx2";
    const ElfW(Phdr) *segment = loaded_segment(object, PT_LOAD, constant);
    const char *start = (const char *)(object->dlpi_addr + segment->p_vaddr);
    const char *end = start + segment->p_filesz;
    if (constant >= end || !loaded_imports(object, "dlopen"))
        return false;

    /* It is usually near, and the segment may hold gigabytes of GPU code. */
    enum { NEAR_BYTES = 1 << 16 };
    const char *near = constant - start > NEAR_BYTES ? constant - NEAR_BYTES : start;
    return memmem(near, (size_t)(end - near), entry, sizeof entry) ||
           memmem(start, (size_t)(constant - start), entry, sizeof entry);
}

static void note_linked_tool(const char *name, void *address, void *has_tool) {
    (void)name;
    *(bool *)has_tool |= *(void **)address != NULL;
}

/* The variable would take precedence over a tool that is linked in. */
static bool has_linked_tool(const struct dl_phdr_info *object) {
    static const char name[] = "InitializeInjectionNvtx2_fnptr";
    bool has_tool = false;
    void *exported = loaded_symbol(object, name);

    if (exported)
        note_linked_tool(name, exported, &has_tool);
    else
        program_file_visit_symbols(
            object, &(struct symbol_search){STT_OBJECT, name, note_linked_tool, &has_tool});
    return has_tool;
}

/* A tool that comes through the CUDA driver announces itself in a file, and yields to the variable
 * too. */
static bool has_driver_tool(void) {
    const char *folder = getuid() ? getenv("XDG_RUNTIME_DIR") : NULL;
    struct text path = {0};
    if (folder)
        text_printf(&path, "%s/nvidia/nvtx/nvtx-cuda.yaml", folder);
    else
        text_add(&path, "/run/nvidia/nvtx/user.0/nvtx-cuda.yaml");

    bool exists = access("/run/nvidia/nvtx/nvtx-cuda.yaml", F_OK) == 0 ||
                  access(text_string(&path), F_OK) == 0;
    text_free(&path);
    return exists;
}

/* If we are busy, it is the nvtx config that asks, and its ranges are regions already. */
static const char *nvtx_missing_variable(const char *name) {
    struct dl_phdr_info object;
    struct guard guard;
    if (*name != 'N' || strcmp(name, "NVTX_INJECTION64_PATH") != 0 || busy_now() ||
        runtime.forked || !loaded_find_holder(name, &object))
        return NULL;

    guard_enter(&guard);
    nvtx_was_offered = phases_request(&nvtx_source) != PHASES_NOT_REQUESTED &&
                       has_nvtx(&object, name) && !has_linked_tool(&object) && !has_driver_tool();
    guard_leave(&guard);
    return nvtx_was_offered ? phases_library_path() : NULL;
}

static bool nvtx_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                      void **state) {
    (void)host, (void)state;
    return phases_open(&nvtx_source, channel);
}

static const struct ranktap_mode nvtx_mode = {
    .abi = RANKTAP_MODE_ABI, .name = "nvtx", .open = nvtx_open};

const struct job_mode nvtx_job = {
    .order = 90, .mode = &nvtx_mode, .missing_variable = nvtx_missing_variable};
