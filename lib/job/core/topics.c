#include "job/core/topics.h"

#include "job/core/runtime.h"

#include <string.h>

struct subscription {
    const struct mode_instance *instance;
    const char *topic;
    topic_taker *take;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ARRAY(struct subscription) subscriptions;

bool topics_subscribe(const struct mode_instance *instance, const char *topic, topic_taker *take) {
    pthread_mutex_lock(&lock);
    struct subscription *added = ARRAY_ADD(subscriptions);
    if (added)
        *added = (struct subscription){instance, topic, take};
    pthread_mutex_unlock(&lock);
    return added != NULL;
}

void topics_unsubscribe(const struct mode_instance *instance) {
    pthread_mutex_lock(&lock);
    for (uint32_t i = subscriptions.count; i-- > 0;) {
        if (subscriptions.items[i].instance == instance)
            subscriptions.items[i] = subscriptions.items[--subscriptions.count];
    }
    pthread_mutex_unlock(&lock);
}

void topics_publish(const struct ranktap_channel *channel, const char *topic, const void *item) {
    if (runtime.forked)
        return;

    pthread_mutex_lock(&lock);
    for (uint32_t i = 0; i < subscriptions.count; i++) {
        const struct subscription *each = &subscriptions.items[i];
        bool is_addressed = !channel || each->instance->channel == channel;
        if (is_addressed && ACQUIRE(each->instance->is_open) && strcmp(each->topic, topic) == 0)
            each->take(each->instance->state, item);
    }
    pthread_mutex_unlock(&lock);
}
