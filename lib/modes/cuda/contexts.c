#include "modes/cuda/contexts.h"

#include "base/compiler.h"

#include <dlfcn.h>
#include <stdbool.h>

static CUcontext contexts[64];

static bool replace(CUcontext *slot, CUcontext old, CUcontext new) {
    return __atomic_compare_exchange_n(slot, &old, new, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

void contexts_add(CUcontext context) {
    for (size_t i = 0; i < COUNT_OF(contexts); i++) {
        if (!context || SHARED_LOAD(contexts[i]) == context)
            return;
    }
    for (size_t i = 0; i < COUNT_OF(contexts) && !replace(&contexts[i], NULL, context);)
        i++;
}

void contexts_remove(CUcontext context) {
    for (size_t i = 0; i < COUNT_OF(contexts); i++)
        replace(&contexts[i], context, NULL);
}

/* The driver is not linked, so that the plug-in loads, and can explain itself, without one. */
void contexts_synchronize(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!driver)
        return;
    __typeof__(&cuCtxPushCurrent) push = dlsym(driver, "cuCtxPushCurrent_v2");
    __typeof__(&cuCtxPopCurrent) pop = dlsym(driver, "cuCtxPopCurrent_v2");
    CUresult (*synchronize)(void) = dlsym(driver, "cuCtxSynchronize");
    for (size_t i = 0; push && pop && synchronize && i < COUNT_OF(contexts); i++) {
        CUcontext context = SHARED_LOAD(contexts[i]);
        if (context && push(context) == CUDA_SUCCESS) {
            synchronize();
            pop(&context);
        }
    }
    dlclose(driver);
}
