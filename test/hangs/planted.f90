! As planted.c, from Fortran: planted CASE.
program planted
  implicit none
  include 'mpif.h'
  character(len=16) :: name
  integer :: rank, error, request, value
  integer, volatile :: residual

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call get_command_argument(1, name)
  value = 0
  residual = rank

  select case (name)
  case ("receives")
    call MPI_Irecv(value, 1, MPI_INTEGER, 1 - rank, 42, MPI_COMM_WORLD, request, error)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error) ! wait first
  case ("roots")
    call MPI_Bcast(value, 1, MPI_INTEGER, rank, MPI_COMM_WORLD, error) ! own root
  case ("stuck")
    do while (residual /= 0)
      call sleep(1) ! endless loop
    end do
    call MPI_Barrier(MPI_COMM_WORLD, error)
  end select

  call MPI_Finalize(error)
end program
