! A library for the case `libraries` of shares.c.
subroutine enter() bind(c)
    use mpi
    integer :: i, error

    do i = 1, 5000
        call MPI_Barrier(MPI_COMM_WORLD, error)
    end do
end subroutine
