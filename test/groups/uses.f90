! A named communicator whose requests pass through Fortran's bindings.
program uses
    use mpi_f08
    implicit none
    type(MPI_Comm) :: ring
    type(MPI_Request) :: requests(2)
    integer :: rank, ranks, step, sent(3), received(3)

    call MPI_Init()
    call MPI_Comm_dup(MPI_COMM_WORLD, ring)
    call MPI_Comm_set_name(ring, "ring")
    call MPI_Comm_rank(ring, rank)
    call MPI_Comm_size(ring, ranks)

    sent = rank
    do step = 1, 5
        call MPI_Irecv(received, 3, MPI_INTEGER, MPI_ANY_SOURCE, 0, ring, requests(1))
        call MPI_Isend(sent, 3, MPI_INTEGER, mod(rank + 1, ranks), 0, ring, requests(2))
        call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    end do

    call MPI_Finalize()
end program
