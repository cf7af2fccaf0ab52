#include "os/object_at.h"

#include <dlfcn.h>

#ifdef DLFO_EH_SEGMENT_TYPE

bool object_at(uintptr_t address, struct loaded_object *object) {
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0 || !found.dlfo_link_map)
        return false;

    *object =
        (struct loaded_object){found.dlfo_link_map, found.dlfo_map_start, found.dlfo_eh_frame};
    return true;
}

#else

/* glibc before 2.35 has no such call, so this reads the loader's list as a debugger does. Another
 * thread may be unloading an object meanwhile, so all that could go away is tested before it is
 * read. */

#include "base/compiler.h"
#include "base/hash.h"
#include "os/readable.h"

#include <string.h>
#include <sys/auxv.h>

enum { OBJECT_LIMIT = 8192, IS_PERMANENT = 1 };

/* A link_map's address, plus IS_PERMANENT if the object can never be unloaded. */
typedef uintptr_t candidate;

static const struct link_map *map_of(candidate object) {
    return (const struct link_map *)(object & ~(uintptr_t)IS_PERMANENT);
}

static bool can_read_map(const struct link_map *map) {
    uintptr_t first = (uintptr_t)map, last = (uintptr_t)&map->l_prev;
    return first % 8 == 0 && is_readable(first) &&
           (first / SMALL_PAGE_BYTES == last / SMALL_PAGE_BYTES || is_readable(last));
}

static bool is_listed(const struct link_map *map) {
    const struct link_map *before = can_read_map(map) ? SHARED_LOAD(map->l_prev) : NULL;
    return before && can_read_map(before) && SHARED_LOAD(before->l_next) == map;
}

/* The object's program headers, or NULL. A library begins with its ELF header. */
static const ElfW(Phdr) * segments_of(candidate object, uintptr_t bias, size_t *count) {
    if (map_of(object) == _r_debug.r_map) {
        *count = getauxval(AT_PHNUM);
        return (const void *)getauxval(AT_PHDR);
    }

    const ElfW(Ehdr) *header = (const void *)bias;
    if (!bias || bias % SMALL_PAGE_BYTES || !(object & IS_PERMANENT || is_readable(bias)) ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > SMALL_PAGE_BYTES)
        return NULL;

    *count = header->e_phnum;
    return (const void *)(bias + header->e_phoff);
}

static bool holds(candidate object, uintptr_t address, struct loaded_object *found) {
    if (!(object & IS_PERMANENT) && !is_listed(map_of(object)))
        return false;

    size_t count = 0;
    uintptr_t bias = map_of(object)->l_addr;
    const ElfW(Phdr) *segments = segments_of(object, bias, &count);
    bool is_inside = false;
    *found = (struct loaded_object){.map = map_of(object)};

    for (size_t i = 0; segments && i < count; i++) {
        uintptr_t start = bias + segments[i].p_vaddr;
        if (segments[i].p_type == PT_GNU_EH_FRAME)
            found->frame_index = (const void *)start;
        if (segments[i].p_type != PT_LOAD)
            continue;

        if (!found->start)
            found->start = (const void *)(start - segments[i].p_offset);
        is_inside |= address - start < segments[i].p_memsz;
    }
    return is_inside;
}

/* The library that starts nearest below the address, or 0. Those that are listed before the loader
 * itself came with the program. */
static candidate nearest_library(uintptr_t address) {
    candidate nearest = 0;
    uintptr_t nearest_bias = 0, permanence = _r_debug.r_ldbase ? IS_PERMANENT : 0;
    const struct link_map *map = SHARED_LOAD(_r_debug.r_map->l_next);

    for (int i = 0; map && i < OBJECT_LIMIT && (permanence || can_read_map(map)); i++) {
        uintptr_t bias = map->l_addr;
        if (bias <= address && bias > nearest_bias) {
            nearest = (uintptr_t)map | permanence;
            nearest_bias = bias;
        }

        if (bias == _r_debug.r_ldbase)
            permanence = 0;
        map = SHARED_LOAD(map->l_next);
    }
    return nearest;
}

bool object_at(uintptr_t address, struct loaded_object *object) {
    static candidate guesses[1024];
    candidate *guess = &guesses[((address >> 16) * HASH_MULTIPLIER >> 40) % COUNT_OF(guesses)];

    candidate guessed = SHARED_LOAD(*guess);
    if (guessed && holds(guessed, address, object))
        return true;
    if (!_r_debug.r_map)
        return false;

    candidate found = (uintptr_t)_r_debug.r_map | IS_PERMANENT;
    if (!holds(found, address, object)) {
        found = nearest_library(address);
        if (!found || !holds(found, address, object))
            return false;
    }

    SHARED_STORE(*guess, found);
    return true;
}

#endif
