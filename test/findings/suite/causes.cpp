// causes CASE STEPS [fixed]: as causes.c, with the time inside the C++ library.
#include <mpi.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

namespace mesh {

template <typename Key> class Cells {
public:
    explicit Cells(size_t count) : keys(count) {}

    void scatter() {
        for (Key &key : keys)
            key = (seed = seed * 1664525 + 1013904223) / 7.0;
    }

    // Work is in blocks, so that it is in proportion to the count.
    void reorder() {
        for (auto block = keys.begin(); block < keys.end(); block += BLOCK)
            std::sort(block, block + BLOCK); // cause: uneven
    }

    void print(std::ostream &out) const {
        for (const Key &key : keys)
            out << key << '\n'; // cause: text
    }

    void list(std::ostream &out, bool buffered) const {
        for (size_t i = 0; i < keys.size() / 4; i++) {
            if (buffered)
                out << "cell\n";
            else
                out << "cell" << std::endl; // cause: endl
        }
    }

    void save(std::ostream &out) const {
        out.write(reinterpret_cast<const char *>(keys.data()), keys.size() * sizeof(Key));
    }

private:
    static constexpr int BLOCK = 10000;
    std::vector<Key> keys;
    unsigned seed = 1;
};

} // namespace mesh

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    const std::string name = argv[1];
    const bool fixed = argc > 3;
    size_t count = name == "uneven" || name == "healthy" ? 400000 : 100000;
    if (name == "uneven" && !fixed)
        count = rank == size - 1 ? 100000 * (3 * size + 1) : 100000;

    mesh::Cells<double> cells(count);
    for (int step = std::stoi(argv[2]); step > 0; step--) {
        double start = MPI_Wtime();
        cells.scatter();
        cells.reorder();
        while (name == "paced" && MPI_Wtime() < start + 0.03)
            cells.scatter();

        if (name == "text" && rank == 0) {
            std::ofstream out("output", std::ios::app);
            if (fixed)
                cells.save(out);
            else
                cells.print(out);
        }

        if (name == "endl" && rank == 0) {
            std::ofstream out("output", std::ios::app);
            cells.list(out, fixed);
        }

        MPI_Barrier(MPI_COMM_WORLD); // wait: all
    }

    return MPI_Finalize();
}
