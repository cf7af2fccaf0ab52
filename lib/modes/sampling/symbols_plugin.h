/* Connects journal/code.h to the symbols plug-in, for the library and the command alike. */
#pragma once

/* Loads nothing until a name is wanted. */
void symbols_plugin_attach(void);
/* For a caller that is about to want names while it holds a lock. */
void symbols_plugin_load(void);
void symbols_plugin_close_files(void);
