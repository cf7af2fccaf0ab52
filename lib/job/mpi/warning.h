/* Warnings from inside a wrapper, where the runtime's lock is not held. */
#pragma once

/* Gives each text once. Texts are told apart by their address, so pass a literal. */
void call_warn(const char *text);
