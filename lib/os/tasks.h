/* This process's threads, as the kernel knows them. Nothing here allocates. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <unistd.h>

/* The kernel's id of the calling thread; glibc has gettid only since 2.30. Safe in a signal
 * handler. */
static inline pid_t thread_id(void) { return (pid_t)syscall(SYS_gettid); }

pid_t task_id_of(pthread_t thread);
/* The clock of a thread's CPU time, or of the part of it that is spent outside the kernel. */
clockid_t task_clock(pid_t id, bool user_time_only);
/* 0 if the thread has ended. Safe in a signal handler. */
uint64_t task_cpu_ns(pid_t id);

/* 0 if they cannot be counted. It opens nothing. */
unsigned task_count(void);
/* Returns false if the threads cannot be listed. */
bool task_visit_all(void (*visit)(int id));

/* How often a thread has been given a CPU, and how long it queued for those turns. */
struct task_turns {
    uint64_t count, queued_ns;
};
/* Returns false if the kernel keeps no such statistics. */
bool task_read_turns(pid_t id, struct task_turns *turns);

/* A thread that sleeps waits for nothing but a time. One that queues for a core counts as running.
 */
enum task_state { TASK_GONE, TASK_RUNNING, TASK_WAITING, TASK_SLEEPING };
/* For a thread that waits or sleeps, also gives where. */
enum task_state task_look(pid_t id, uintptr_t *stack_pointer, uintptr_t *instruction);
/* Whether it sleeps on a lock, a condition or a thread's end with no time-out, so that only another
 * thread can wake it. */
bool task_sleeps_until_woken(pid_t id);
/* Whether it sleeps, or waits in a call that will give up after a time. */
bool task_has_time_out(pid_t id);
/* Whether any thread waits for nothing but a time. */
bool task_any_sleeps(void);

/* Has the calling thread take a brief nap, and returns the CPU time that it was charged for it. */
uint64_t task_time_a_nap(void);

/* Lets the calling thread wake on time, and then interrupt the one that has its core. Linux 6.12
 * and later grant the second; before 6.6 a thread that mostly sleeps did so anyway. */
void task_wake_promptly(void);

/* Gives the calling thread an empty table of descriptors, where the kernel allows that. What it
 * opens can then neither take a number that the program expects nor be closed by the program. */
void task_leave_shared_descriptors(void);
/* Gives the signals that the main thread blocks, signal 1 as bit 0. Safe in a signal handler. */
bool task_read_main_mask(uint64_t *blocked);
/* Whether the main thread has left by pthread_exit. May change errno. */
bool task_main_has_ended(void);
