! On 2 ranks: rank 0 holds columns 1-3 of a 4 x 6 array, and moves all the data.
! GA's include files need the fixed form.
      program traffic
        implicit none
#include "mafdecls.fh"
#include "global.fh"
        integer :: array, request
        integer(4) :: error
        double precision :: buffer(4, 6) = 0
        call mpi_init(error)
        call ga_initialize()
        if (.not. ma_init(MT_DBL, 10000, 10000)) stop 1
        if (.not. ga_create_irreg(MT_DBL, 4, 6, 'fock  ', [1], 1, [1, 4], 2, array)) stop 1
        if (ga_nodeid() == 0) then
          call ga_put(array, 1, 4, 3, 5, buffer, 4)
          call ga_nbget(array, 1, 2, 6, 6, buffer, 4, request)
          call ga_nbwait(request)
          call ga_scatter(array, buffer, [1, 4], [1, 5], 2)
          call nga_gather(array, buffer, [4, 1, 1, 4, 2, 6], 3)
        end if
        call ga_brdcst(1, buffer, 40, 0)
        call ga_dgop(2, buffer, 3, '+')
        call ga_terminate()
        call mpi_finalize(error)
      end program
