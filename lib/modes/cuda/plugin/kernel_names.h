/* Kernels' names, turned back into C++. */
#pragma once

/* The result lasts as long as `mangled` does. One thread at a time. */
const char *kernel_name_readable(const char *mangled);
