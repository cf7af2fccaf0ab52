/* The sizes that the kernel keeps about this process. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* `label` is as in /proc/self/status, such as "VmHWM:". */
static inline long status_kib(const char *label) {
    char line[256];
    long kib = 0;
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        return 0;

    while (fgets(line, sizeof line, status)) {
        if (strncmp(line, label, strlen(label)) == 0)
            kib = strtol(line + strlen(label), NULL, 10);
    }
    fclose(status);
    return kib;
}
