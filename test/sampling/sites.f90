! Calls MPI from known lines, through both modules.
subroutine newer()
  use mpi_f08
  integer :: value, total
  value = 1
  call MPI_Allreduce(value, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD) ! line: newer
  call MPI_Barrier(MPI_COMM_WORLD) ! line: modern
  if (total < 1) stop 1
end subroutine

program sites
  use mpi
  integer :: status
  integer, volatile :: i
  call MPI_Init(status)
  i = 0
  do while (i < 4)
    call MPI_Barrier(MPI_COMM_WORLD, status) ! line: first
    call newer()
    call MPI_Barrier(MPI_COMM_WORLD, status) ! line: second
    i = i + 1
  end do
  call MPI_Finalize(status)
end program
