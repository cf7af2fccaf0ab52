#include "job/process/forwarding.h"

#include "base/compiler.h"
#include "os/loaded.h"
#include "os/loader_lock.h"

#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>

static const char in_this_library;

static void *open_if_loaded(const struct dl_phdr_info *object, int flags) {
    return *object->dlpi_name ? dlopen(object->dlpi_name, RTLD_LAZY | RTLD_NOLOAD | flags) : NULL;
}

/* Looks in the caller and in the libraries that it needs. */
static void *find_in_scope(const struct dl_phdr_info *caller, const char *name) {
    struct dl_phdr_info holder;
    void *handle = open_if_loaded(caller, 0);
    if (!handle)
        return NULL;

    void *found = dlsym(handle, name);
    dlclose(handle);

    bool is_ours = found && loaded_find_holder(found, &holder) &&
                   loaded_segment(&holder, PT_LOAD, &in_this_library);
    return is_ours ? NULL : found;
}

static void keep_loaded(const void *address) {
    struct dl_phdr_info holder;
    void *handle =
        loaded_find_holder(address, &holder) ? open_if_loaded(&holder, RTLD_NODELETE) : NULL;
    if (handle)
        dlclose(handle);
}

static void remember(struct forwarding *function, const struct dl_phdr_info *object,
                     const void *caller, void *target) {
    uint32_t place = __atomic_fetch_add(&function->count, 1, __ATOMIC_RELAXED);
    if (place >= FORWARDING_CALLERS) {
        SHARED_STORE(function->count, FORWARDING_CALLERS);
        return;
    }

    const ElfW(Phdr) *code = loaded_segment(object, PT_LOAD, caller);
    struct forwarded_caller *entry = &function->callers[place];
    entry->start = object->dlpi_addr + code->p_vaddr;
    entry->target = target;
    PUBLISH(entry->end, entry->start + code->p_memsz);
}

static void *find_target(struct forwarding *function, const void *caller) {
    enum { WAIT_MS = 50 };
    struct dl_phdr_info object;
    void *first = loaded_next_symbol(function->name, &in_this_library);

    /* A library's constructor may be waiting for this thread. */
    if (!loaded_find_holder(caller, &object) || !loader_lock_take(WAIT_MS))
        return first;

    void *target = first ? dlsym(RTLD_NEXT, function->name) : NULL;
    if (first && !target) {
        target = find_in_scope(&object, function->name);
        dlerror(); /* Our failed look-up is not the program's. */
    }

    target = target ? target : first;
    if (target)
        keep_loaded(target);
    loader_lock_release();

    remember(function, &object, caller, target);
    return target;
}

void *forwarding_target(struct forwarding *function, const void *caller) {
    for (uint32_t i = 0; i < FORWARDING_CALLERS; i++) {
        const struct forwarded_caller *entry = &function->callers[i];
        if ((uintptr_t)caller < ACQUIRE(entry->end) && (uintptr_t)caller >= entry->start)
            return entry->target;
    }

    int saved_errno = errno;
    void *target = find_target(function, caller);
    errno = saved_errno;
    return target;
}
