#include "modes/openmp/job/sites.h"

#include "job/core/modules.h"
#include "job/process/guard.h"
#include "modes/openmp/job/runtimes.h"
#include "modes/openmp/job/tail_calls.h"
#include "os/loaded.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct site *site_buckets[1 << SITE_BUCKET_BITS];

/* A program that was linked to libranktap.so.0 by that name may have lost its runtime, because we
 * seemed to serve its calls. Without any, it ends as the loader would have ended it. */
static void load_runtime(struct dl_phdr_info *runtime, enum gomp_call call) {
    if (dlopen("libgomp.so.1", RTLD_NOW) && runtime_find(NULL, runtime))
        return;

    fprintf(stderr, "symbol lookup error: undefined symbol: %s\n", gomp_names[call]);
    _exit(127);
}

static void find_functions(struct site *site) {
    struct dl_phdr_info user, runtime;
    if (!runtime_find(loaded_find_holder(site->address, &user) ? &user : NULL, &runtime))
        load_runtime(&runtime, site->call);

    site->function = runtime_function(&runtime, site->call);
    site->thread_number = (int (*)(void))loaded_symbol(&runtime, "omp_get_thread_num");
    site->team_size = (int (*)(void))loaded_symbol(&runtime, "omp_get_num_threads");
    site->active_level = (int (*)(void))loaded_symbol(&runtime, "omp_get_active_level");
}

static struct site describe(const void *address, enum gomp_call call) {
    struct site site = {.address = address, .call = call, .unloads = loader_counts_read().unloads};
    if (call == CALL_OF_OMPT) {
        uintptr_t jump = tail_calls_jump_behind(address);
        site.code = modules_code(jump ? jump : (uintptr_t)address - 1);
    } else {
        if (call != CALL_FORK)
            find_functions(&site);
        site.code = modules_code((uintptr_t)address);
    }

    site.is_permanent = modules_came_with_program(modules_code((uintptr_t)address));
    return site;
}

/* The newest, which hides any that was there before a library was closed. */
static struct site *look_up(const void *address, enum gomp_call call) {
    struct site *site = ACQUIRE(*site_bucket(address));
    while (site && (site->address != address || site->call != call))
        site = site->next;
    return site;
}

static const struct site *add(struct site described) {
    static THREAD_LOCAL struct site without_memory;
    static uint32_t count;

    struct site *site = malloc(sizeof *site), **bucket = site_bucket(described.address);
    if (!site) {
        without_memory = described;
        without_memory.code = 0;
        return &without_memory;
    }

    *site = described;
    site->number = __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);
    site->next = ACQUIRE(*bucket);
    while (!__atomic_compare_exchange_n(bucket, &site->next, site, true, __ATOMIC_RELEASE,
                                        __ATOMIC_ACQUIRE))
        continue;
    return site;
}

OUT_OF_LINE static const struct site *renew(struct site *known, const void *address,
                                            enum gomp_call call) {
    struct guard guard;
    guard_enter(&guard);

    struct site now = describe(address, call);
    const struct site *site = known;
    if (known && known->code == now.code && known->function == now.function &&
        known->team_size == now.team_size)
        SHARED_STORE(known->unloads, now.unloads);
    else
        site = add(now);

    guard_leave(&guard);
    return site;
}

const struct site *site_find_slowly(const void *address, enum gomp_call call) {
    struct site *site = look_up(address, call);
    if (site && (site->is_permanent || SHARED_LOAD(site->unloads) == loader_counts_read().unloads))
        return site;
    return renew(site, address, call);
}

void site_note_fork(const struct site *site, const void *return_address) {
    struct guard guard;
    guard_enter(&guard);

    uintptr_t jump = tail_calls_is_direct(return_address) ? 0 : tail_calls_jump_for(site->address);
    if (!jump)
        jump = tail_calls_jump_behind(return_address);
    SHARED_STORE(((struct site *)site)->starter, jump ? jump + 1 : (uintptr_t)return_address);

    guard_leave(&guard);
}
