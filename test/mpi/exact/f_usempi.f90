! MPI through the mpi module, on two ranks. The bindings convert handles, statuses and indices,
! and none of that may add, lose or repeat a call.
program f_usempi
    use mpi
    implicit none
    integer :: rank, peer, reversed, pair, index, round, provided, ierror
    integer :: requests(2), status(MPI_STATUS_SIZE)
    integer :: outgoing(100), counts(2), offsets(2)
    integer, volatile :: incoming(100)

    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, ierror)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
    call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed, ierror)
    peer = rank
    outgoing = 7
    incoming = 0

    call MPI_Type_contiguous(2, MPI_INTEGER, pair, ierror)
    call MPI_Type_commit(pair, ierror)
    call MPI_Recv_init(incoming, 50, pair, MPI_ANY_SOURCE, 0, reversed, requests(1), ierror)
    call MPI_Send_init(outgoing, 3 + rank, pair, peer, 0, reversed, requests(2), ierror)
    call MPI_Type_free(pair, ierror)
    do round = 1, 2
        call MPI_Startall(2, requests, ierror)
        call MPI_Waitany(2, requests, index, status, ierror)
        call MPI_Waitany(2, requests, index, MPI_STATUS_IGNORE, ierror)
    end do
    call MPI_Request_free(requests(1), ierror)
    call MPI_Request_free(requests(2), ierror)
    if (incoming(6) /= 7) stop 3

    counts = [1, 2]
    offsets = [0, 1]
    incoming = rank
    call MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, incoming, counts, offsets, &
                        MPI_INTEGER, MPI_COMM_WORLD, ierror)
    if (incoming(1) /= 0 .or. incoming(3) /= 1) stop 3

    call MPI_Comm_free(reversed, ierror)
    call MPI_Finalize(ierror)
end program f_usempi
