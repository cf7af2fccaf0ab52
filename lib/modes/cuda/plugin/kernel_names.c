#include "modes/cuda/plugin/kernel_names.h"

#include "base/array.h"
#include "base/hash.h"
#include "base/text.h"

#include <stdlib.h>

/* Of the C++ runtime, which the plug-in links. */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

const char *kernel_name_readable(const char *mangled) {
    /* Demangling a template takes longer than launching it, so each is done once. */
    static ARRAY(char *) names;
    static struct map by_hash;

    /* Without this test, a C name such as "f" would be demangled as a type. */
    if (!has_prefix(mangled, "_Z"))
        return mangled;

    uint64_t hash = hash_string(0, mangled);
    uint32_t index = map_find(&by_hash, hash);
    if (index == MAP_NONE) {
        index = names.count;
        if (!ARRAY_ADD(names) || !map_add(&by_hash, hash, index))
            return mangled;
        names.items[index] = __cxa_demangle(mangled, NULL, NULL, NULL);
    }

    return names.items[index] ? names.items[index] : mangled;
}
