! Computes, sleeps and writes through the Fortran runtime, which has signal handlers of its own.
! Given "divide", it then traps.
program runtime
  use mpi_f08
  implicit none
  real(8) :: total, zero
  integer :: i, rank
  character(16) :: ending

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  total = 0
  do i = 1, 10000000
    total = total + sin(real(i, 8))
  end do
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_REAL8, MPI_SUM, MPI_COMM_WORLD)
  if (rank == 0) call execute_command_line("sleep 0.1; echo child")
  if (rank == 0) print '(f12.8)', total
  flush(6)

  call get_command_argument(1, ending)
  zero = command_argument_count() - 1
  if (ending == "divide") print *, total / zero
  call MPI_Finalize()
end program
