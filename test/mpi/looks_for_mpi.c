/* Prints the file that has MPI_Initialized, as NEURON does to learn which MPI it runs on. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

int main(void) {
    Dl_info found = {.dli_fname = "none"};
    void *function = dlsym(RTLD_DEFAULT, "MPI_Initialized");
    if (function)
        dladdr(function, &found);
    return puts(found.dli_fname) < 0;
}
