module grid
  implicit none
contains
  subroutine smooth(cells)
    real :: cells(:)
    integer :: i
    !$omp parallel do ! region: smooth
    do i = 1, size(cells)
      cells(i) = cells(i) / 2 + 1
    end do
  end subroutine
end module

program main
  use mpi
  use grid
  implicit none
  real :: cells(1000) = 0
  integer :: step, error

  call MPI_Init(error)
  do step = 1, 4
    call smooth(cells)
  end do
  call MPI_Finalize(error)
end program
