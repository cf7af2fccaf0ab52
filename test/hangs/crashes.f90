! Rank 1 fails in the way that is named. gfortran's runtime has handlers of its own.
module solver
  use mpi
  implicit none
  integer, pointer, volatile :: nowhere => null()
contains
  subroutine fail(chosen)
    character(*), intent(in) :: chosen
    integer :: error, number
    if (chosen == "segv") nowhere = 1 ! segv
    if (chosen == "stop") stop 5 ! stop
    if (chosen == "bad_read") read (chosen, *) number ! bad_read
    if (chosen == "MPI_Abort") call MPI_Abort(MPI_COMM_WORLD, 8, error) ! MPI_Abort
  end subroutine
end module

program crashes
  use solver
  implicit none
  integer :: rank, error
  character(32) :: chosen
  call get_command_argument(1, chosen)
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (rank == 1) call fail(chosen)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
end program
