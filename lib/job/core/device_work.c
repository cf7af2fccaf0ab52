#include "job/core/device_work.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ARRAY(const struct mode_instance *) takers;

bool device_work_subscribe(const struct mode_instance *instance) {
    pthread_mutex_lock(&lock);
    const struct mode_instance **slot = ARRAY_ADD(takers);
    if (slot)
        *slot = instance;
    pthread_mutex_unlock(&lock);
    return slot != NULL;
}

void device_work_unsubscribe(const struct mode_instance *instance) {
    pthread_mutex_lock(&lock);
    for (uint32_t i = takers.count; i-- > 0;) {
        if (takers.items[i] == instance)
            takers.items[i] = takers.items[--takers.count];
    }
    pthread_mutex_unlock(&lock);
}

void device_work_tell(const struct ranktap_device_work *work) {
    if (runtime.forked)
        return;
    pthread_mutex_lock(&lock);
    for (uint32_t i = 0; i < takers.count; i++)
        takers.items[i]->take_device_work(takers.items[i]->state, work);
    pthread_mutex_unlock(&lock);
}
