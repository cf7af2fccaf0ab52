#include "runtime/device_work.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ARRAY(const struct opening *) takers;

bool device_work_subscribe(const struct opening *opening) {
    pthread_mutex_lock(&lock);
    const struct opening **slot = ARRAY_ADD(takers);
    if (slot)
        *slot = opening;
    pthread_mutex_unlock(&lock);
    return slot != NULL;
}

void device_work_unsubscribe(const struct opening *opening) {
    pthread_mutex_lock(&lock);
    for (uint32_t i = takers.count; i-- > 0;) {
        if (takers.items[i] == opening)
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
