/* What NVTX looks up in its tool's library. */
#include "job/process/busy.h"
#include "modes/nvtx/job/ranges.h"
#include "os/loaded.h"

EXPORT int InitializeInjectionNvtx2(nvtx_export_table *export_table);

int InitializeInjectionNvtx2(nvtx_export_table *export_table) {
    bool was_offered = nvtx_was_offered;
    bool is_named = !was_offered && phases_library_is_in("NVTX_INJECTION64_PATH");
    nvtx_was_offered = false;

    /* A preloaded ranktap comes first, so another tool's call of its own function arrives here. */
    if (!was_offered && !is_named) {
        int (*other)(nvtx_export_table *) =
            (int (*)(nvtx_export_table *))loaded_next_symbol(__func__, &nvtx_source);
        return other ? other(export_table) : 0;
    }

    /* The nvtx config's own ranges must not come back as regions. */
    if (busy_now())
        return 0;

    if (is_named)
        phases_choose(&nvtx_source);
    return nvtx_fill_tables(export_table);
}
