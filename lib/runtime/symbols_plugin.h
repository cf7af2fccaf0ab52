/* Connects record/code.h to the symbols plug-in, for the library and the command alike. */
#pragma once

/* Loads nothing until a name is wanted. */
void symbols_plugin_attach(void);
void symbols_plugin_close_files(void);
