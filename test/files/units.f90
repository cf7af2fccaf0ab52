! Writes and reads files through Fortran's units, and through MPI's bindings.
program units
  use mpi
  implicit none
  integer :: error, unit, file, i
  real(8) :: cells(20000) = 1

  call MPI_Init(error)
  open (newunit=unit, file="formatted.dat")
  do i = 1, 2000
    write (unit, "(es20.12)") cells(i)
  end do
  close (unit)

  open (newunit=unit, file="unformatted.dat", form="unformatted", access="stream")
  write (unit) cells
  close (unit)
  open (newunit=unit, file="unformatted.dat", form="unformatted", access="stream")
  read (unit) cells
  close (unit)

  call MPI_File_open(MPI_COMM_WORLD, "mpi.dat", MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file, error)
  call MPI_File_write(file, cells, 100, MPI_DOUBLE_PRECISION, MPI_STATUS_IGNORE, error)
  call MPI_File_close(file, error)
  call MPI_Finalize(error)
end program
