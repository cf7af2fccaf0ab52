/* For last work that must open files, in a process that may have used up its descriptors. */
#pragma once

/* Runs the function so that it can have a few files open at once. If there is no room for them, it
 * runs in a child that shares this process's memory, and whose descriptors are its own to close.
 * Safe in a signal handler. */
void spare_descriptors_call(void (*function)(void *), void *argument);
