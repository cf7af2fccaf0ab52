/* Reads one rank's journal into the waits: its communicators and messages, and then its threads. */
#pragma once

#include "journal/examiner.h"
#include "modes/hangs/waits.h"

void waits_take(struct waits *waits, const struct examined_journal *journal);
