#include "modes/cuda/plugin/calls.h"

#include "base/compiler.h"

#include <string.h>

/* CUDA 13 has about 800 ids in a domain, and the libcupti that is loaded may be a later one. */
enum { ID_LIMIT = 4096 };

static uint8_t runtime_kinds[ID_LIMIT], driver_kinds[ID_LIMIT];

static uint8_t *kinds_of(CUpti_CallbackDomain domain) {
    return domain == CUPTI_CB_DOMAIN_RUNTIME_API ? runtime_kinds : driver_kinds;
}

static enum call_kind kind_of_name(const char *name) {
    if (strstr(name, "Launch") || strstr(name, "Memcpy") || strstr(name, "Memset"))
        return CALL_GIVES_WORK;
    if (strstr(name, "StreamBeginCapture"))
        return CALL_BEGINS_CAPTURE;
    return strstr(name, "StreamEndCapture") ? CALL_ENDS_CAPTURE : CALL_OTHER;
}

static CUptiResult enable_in(CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain) {
    CUptiResult result = CUPTI_SUCCESS;

    for (CUpti_CallbackId id = 1; id < ID_LIMIT && result == CUPTI_SUCCESS; id++) {
        const char *name = NULL;
        if (cuptiGetCallbackName(domain, id, &name) != CUPTI_SUCCESS || !name)
            continue;

        enum call_kind kind = kind_of_name(name);
        SHARED_STORE(kinds_of(domain)[id], (uint8_t)kind);
        if (kind != CALL_OTHER)
            result = cuptiEnableCallback(1, subscriber, domain, id);
    }

    return result;
}

CUptiResult calls_enable(CUpti_SubscriberHandle subscriber) {
    CUptiResult result = enable_in(subscriber, CUPTI_CB_DOMAIN_RUNTIME_API);

    /* Libraries such as cuBLAS launch through the driver. */
    return result == CUPTI_SUCCESS ? enable_in(subscriber, CUPTI_CB_DOMAIN_DRIVER_API) : result;
}

enum call_kind calls_kind(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    return id < ID_LIMIT ? (enum call_kind)SHARED_LOAD(kinds_of(domain)[id]) : CALL_OTHER;
}
