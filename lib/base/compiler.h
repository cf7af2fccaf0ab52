/* Compiler hints and small helpers that every folder uses. */
#pragma once

/* Hides how a variable was worked out, so that the compiler keeps it and does not redo that. */
#define KEEP_IN_REGISTER(variable) __asm__("" : "+r"(variable))

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define EXPORT __attribute__((visibility("default")))
/* On a declaration of shared data: lets the hot path reach it without the GOT. */
#define INTERNAL __attribute__((visibility("hidden")))
#define MUST_CHECK __attribute__((warn_unused_result))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE __attribute__((noinline))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* Inlining all into the generated wrappers takes minutes in a build that is not meant to be fast.
 */
#if defined(GENERATED_WRAPPERS) && \
    (!defined(__OPTIMIZE__) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__))
#define HOT_INLINE static inline
#else
#define HOT_INLINE ALWAYS_INLINE
#endif
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* For words that one thread writes and others read. These compile to plain moves. */
#define SHARED_LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define SHARED_STORE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELAXED)
#define ACQUIRE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define PUBLISH(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELEASE)
