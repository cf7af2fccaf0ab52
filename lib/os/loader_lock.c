#include "os/loader_lock.h"

#include "base/clock.h"
#include "os/loaded.h"
#include "os/tasks.h"

#include <pthread.h>
#include <time.h>

/* The loader's record starts with its 16 namespaces, of some 160 bytes each. */
enum { SEARCH_BYTES = 3072 };

static pthread_mutex_t *lock;
static THREAD_LOCAL bool timed_out;

static bool is_recursive(const pthread_mutex_t *mutex) {
    return mutex->__data.__kind == PTHREAD_MUTEX_RECURSIVE_NP;
}

__attribute__((no_sanitize("thread"))) static bool is_own(const pthread_mutex_t *mutex) {
    return mutex->__data.__owner == thread_id() && mutex->__data.__count > 0;
}

/* During a callback of dl_iterate_phdr, this thread holds the lock of the list of libraries. In
 * every glibc since 2.13, the one that we want lies just before that. */
__attribute__((no_sanitize("thread"))) static int search(struct dl_phdr_info *object, size_t size,
                                                         void *unused) {
    char *record = loaded_symbol(object, "_rtld_global");
    (void)size, (void)unused;
    if (!record)
        return 0;

    for (size_t at = sizeof *lock; at < SEARCH_BYTES; at += sizeof(void *)) {
        pthread_mutex_t *list_lock = (pthread_mutex_t *)(record + at);
        if (is_recursive(list_lock) && is_recursive(list_lock - 1) && is_own(list_lock)) {
            lock = list_lock - 1;
            break;
        }
    }
    return 1;
}

static void search_all(void) { dl_iterate_phdr(search, NULL); }

static pthread_mutex_t *find(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, search_all);
    return lock;
}

bool loader_lock_take(unsigned wait_ms) {
    struct timespec deadline = clock_wall_deadline(wait_ms);
    timed_out = find() && pthread_mutex_timedlock(lock, &deadline) != 0;
    return !timed_out;
}

bool loader_lock_is_out_of_reach(void) {
    if (timed_out && loader_lock_take(0))
        loader_lock_release();
    return timed_out;
}

void loader_lock_release(void) {
    if (lock)
        pthread_mutex_unlock(lock);
}

bool loader_lock_is_held(void) { return find() && is_own(lock); }

bool loader_lock_try_list(void) { return !find() || pthread_mutex_trylock(lock + 1) == 0; }

void loader_lock_release_list(void) {
    if (lock)
        pthread_mutex_unlock(lock + 1);
}
