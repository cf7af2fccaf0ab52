// Runs Kokkos kernels in regions, and prints how often it fenced.
// The first argument may choose a tool in the code: "before", "after", "setenv=LIBRARY" or
// "settings=LIBRARY". With "fences" it counts the fences beside whatever tool there is.
#include <Kokkos_Core.hpp>
#include <cstdio>
#include <mpi.h>
#include <string>

namespace tools = Kokkos::Tools::Experimental;

struct Unlabelled {
    void operator()(int) const {}
};

static int fences;

static void set_own_tool() {
    tools::set_push_region_callback([](const char *name) { std::printf("own %s\n", name); });
}

static void start_kokkos(const std::string &choice, int argc, char **argv) {
    std::string library = choice.substr(choice.find('=') + 1);
    if (choice == "before")
        set_own_tool();
    if (choice.rfind("setenv=", 0) == 0)
        setenv("KOKKOS_PROFILE_LIBRARY", library.c_str(), 0);

    if (choice.rfind("settings=", 0) == 0) {
#if KOKKOS_VERSION >= 30700
        Kokkos::initialize(Kokkos::InitializationSettings().set_tools_libs(library));
#else
        Kokkos::InitArguments settings;
        settings.tool_lib = library;
        Kokkos::initialize(settings);
#endif
    } else {
        Kokkos::initialize(argc, argv);
    }

    if (choice == "after")
        set_own_tool();
    if (choice == "fences")
        tools::set_begin_fence_callback([](const char *, uint32_t, uint64_t *) { fences++; });
}

static void step(Kokkos::View<double *> from, Kokkos::View<double *> to) {
    double sum = 0;
    Kokkos::Profiling::pushRegion("step");
    Kokkos::parallel_for("fill", 10, [=](int i) { from(i) = i; });
    Kokkos::parallel_reduce(
        "sum", 10, [=](int i, double &part) { part += from(i); }, sum);
    Kokkos::parallel_scan("prefix", 10, [=](int i, double &part, bool) { part += from(i); });
    Kokkos::parallel_for(10, Unlabelled());
    Kokkos::deep_copy(to, from);
    MPI_Barrier(MPI_COMM_WORLD);
    Kokkos::Profiling::popRegion();
}

int main(int argc, char **argv) {
    start_kokkos(argc > 1 ? argv[1] : "", argc, argv);
    Kokkos::Profiling::pushRegion("all");
    MPI_Init(nullptr, nullptr);
    {
        Kokkos::View<double *> from("from", 10), to("to", 10);
        for (int i = 0; i < 3; i++)
            step(from, to);
    }

    std::printf("%d fences\n", fences);
    MPI_Finalize();
    Kokkos::Profiling::popRegion();
    Kokkos::finalize();
}
