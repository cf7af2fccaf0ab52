! causes CASE STEPS [fixed]: as causes.c, with the work in a module.
module physics
  implicit none
contains
  subroutine react(cells, sweeps)
    real(8), intent(inout) :: cells(:)
    integer, intent(in) :: sweeps
    integer :: sweep, i

    do sweep = 1, sweeps
      do i = 1, size(cells)
        cells(i) = exp(-cells(i)) ! cause: uneven
      end do
    end do
  end subroutine

  subroutine dump(cells, binary)
    real(8), intent(in) :: cells(:)
    logical, intent(in) :: binary
    integer :: unit, i

    if (binary) then
      open (newunit=unit, file="output", form="unformatted", position="append")
      write (unit) cells
    else
      open (newunit=unit, file="output", position="append")
      do i = 1, size(cells)
        write (unit, "(es20.12)") cells(i) ! cause: text
      end do
    end if
    close (unit)
  end subroutine

  subroutine trace(buffered)
    logical, intent(in) :: buffered
    integer :: unit, i

    open (newunit=unit, file="output", position="append")
    do i = 1, 20000
      write (unit, "(a)") "cell"
      if (.not. buffered) flush (unit) ! cause: flushes
    end do
    close (unit)
  end subroutine
end module

program causes
  use mpi
  use physics
  implicit none
  character(32) :: name, word
  integer :: rank, ranks, error, steps, step, sweeps
  logical :: fixed
  real(8) :: cells(40000) = 0.5d0, start

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)

  call get_command_argument(1, name)
  call get_command_argument(2, word)
  read (word, *) steps
  fixed = command_argument_count() > 2

  sweeps = merge(100, 25, name == "uneven" .or. name == "healthy")
  if (name == "uneven" .and. .not. fixed) sweeps = merge(25*(3*ranks + 1), 25, rank == ranks - 1)

  do step = 1, steps
    start = MPI_Wtime()
    call react(cells, sweeps)
    do while (name == "paced")
      if (MPI_Wtime() > start + 0.03) exit
      call react(cells, 1)
    end do

    if (name == "text" .and. rank == 0) call dump(cells, fixed)
    if (name == "flushes" .and. rank == 0) call trace(fixed)
    call MPI_Barrier(MPI_COMM_WORLD, error) ! wait: all
  end do

  call MPI_Finalize(error)
end program
