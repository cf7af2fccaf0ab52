/* Hears of the interpreter's end while all of Python still works. */
#pragma once

/* Adds a function to Python's atexit, as soon as the main thread next runs Python. Needs no GIL. */
void python_watch_exit(void);
