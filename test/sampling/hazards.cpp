// Does, on two threads, all that is known to clash with a profiling signal.
#include "work.h"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <link.h>
#include <mpi.h>
#include <stdexcept>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace hazard {

APART void list_objects() {
    for (int i = 0; i < 100; i++)
        dl_iterate_phdr([](dl_phdr_info *, size_t, void *) { return 0; }, nullptr);
}

APART void open_library() {
    void *library = dlopen("libanl.so.1", RTLD_NOW);
    if (!library || dlclose(library))
        abort();
}

APART void allocate() {
    for (size_t bytes = 1; bytes < 1 << 20; bytes *= 2) {
        void *volatile block = malloc(bytes);
        free(block);
    }
}

APART void throw_and_catch() {
    try {
        throw std::runtime_error("expected");
    } catch (const std::runtime_error &) {
    }
}

APART void make_child() {
    int status;
    pid_t child = fork();
    if (!child)
        _exit(usleep(100) ? 1 : 7);
    if (waitpid(child, &status, 0) != child || WEXITSTATUS(status) != 7)
        abort();
}

APART void make_thread() { std::thread(allocate).join(); }

template <typename Action> APART void repeat(Action action, double seconds) {
    for (double end = seconds_on(CLOCK_MONOTONIC) + seconds; seconds_on(CLOCK_MONOTONIC) < end;)
        action();
}

} // namespace hazard

int main(int argc, char **argv) {
    using namespace hazard;
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    double seconds = strtod(argv[1], nullptr);
    for (auto action :
         {list_objects, open_library, allocate, throw_and_catch, make_child, make_thread}) {
        std::thread other([=] { repeat(action, seconds / 2), repeat(open_library, seconds / 2); });
        repeat(action, seconds);
        other.join();
    }
    puts("survived");
    return MPI_Finalize();
}
