/* Loads the Python library that it is given, runs a script in it twice over, and closes it. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdlib.h>

static void *python;

static void *symbol(const char *name) {
    void *address = dlsym(python, name);
    if (!address)
        exit(2);
    return address;
}

static __attribute__((noinline)) void run_script(void) {
    const char *script = "import time\n"
                         "def embedded():\n"
                         "    end = time.thread_time() + 0.08\n"
                         "    while time.thread_time() < end: sum(range(20000))\n"
                         "embedded()\n";

    ((void (*)(void))symbol("Py_Initialize"))();
    if (((int (*)(const char *))symbol("PyRun_SimpleString"))(script) != 0)
        exit(3);
    ((void (*)(void))symbol("Py_Finalize"))();
}

static __attribute__((noinline)) int recurse(int depth) {
    for (volatile int i = 0; !depth && i < 30000000; i++)
        continue;
    return depth ? recurse(depth - 1) + 1 : 0;
}

int main(int argc, char **argv) {
    python = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
    MPI_Init(&argc, &argv);

    run_script();
    run_script();
    dlclose(python);

    /* A stack that is too deep to walk might have had Python's frames further out. */
    recurse(400);
    MPI_Finalize();
    return 0;
}
