! The calls of few_calls.c, through the module that -DBINDING names, or else through mpif.h.
program few_calls
#ifdef BINDING
  use BINDING
#else
  include 'mpif.h'
#endif
  integer :: rank, i, error

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Send(rank, 1, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, error)
  do i = 1, 3
    call MPI_Barrier(MPI_COMM_WORLD, error)
  end do
  call MPI_Finalize(error)
  print '(a)', 'done'
end program
