// Writes and reads files through C++'s streams.
#include <mpi.h>

#include <fstream>
#include <vector>

__attribute__((noinline)) static void save() {
    std::vector<char> block(100000, 'x');
    std::ofstream out("streams.dat");
    for (int i = 0; i < 5000; i++)
        out << i << '\n';
    out.write(block.data(), block.size());
}

__attribute__((noinline)) static void load() {
    std::ifstream in("streams.dat");
    for (std::string word; in >> word;) {
    }
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    save();
    load();
    return MPI_Finalize();
}
