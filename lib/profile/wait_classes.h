/* The classes by which the times of calls that may wait are kept: the K of `wait.calls.K`. Calls of
 * one class moved about as many bytes among about as many ranks, so they should take as long.
 *
 * A *rank class* is the size class of a communicator's ranks, or 0 for one of the job's own class.
 */
#pragma once

enum {
    WAIT_RANK_CLASS_ALONE = 1, /* A communicator of one rank. */
    WAIT_RANK_CLASSES = 32,
    WAIT_SIZE_CLASSES = 63,
    WAIT_CLASS_ALONE = WAIT_SIZE_CLASSES, /* Such calls never wait, so their sizes do not matter. */
};

static inline unsigned wait_class(unsigned size_class, unsigned rank_class) {
    return rank_class == WAIT_RANK_CLASS_ALONE ? WAIT_CLASS_ALONE : 100 * rank_class + size_class;
}
