// C++ on two ranks: MPI calls from static objects, and from destructors during unwinding.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

#include <stdexcept>
#include <vector>

namespace {

// MPI starts before main and ends after it.
struct Environment {
    Environment() { MPI_Init(nullptr, nullptr); }
    ~Environment() { MPI_Finalize(); }
} environment;

class Receive {
public:
    Receive(std::vector<double> &room, int source) {
        MPI_Irecv(room.data(), static_cast<int>(room.size()), MPI_DOUBLE, source, 0, MPI_COMM_WORLD,
                  &request);
    }
    ~Receive() { MPI_Wait(&request, MPI_STATUS_IGNORE); }

private:
    MPI_Request request = MPI_REQUEST_NULL;
};

} // namespace

int main() {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const std::vector<double> outgoing(10, 1.5);
    std::vector<double> incoming(100);
    try {
        const Receive receive(incoming, 1 - rank);
        MPI_Send(outgoing.data(), 3 + rank, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
        throw std::runtime_error("leave by unwinding");
    } catch (const std::runtime_error &) {
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return incoming[2] == outgoing[2] ? 0 : 3;
}
