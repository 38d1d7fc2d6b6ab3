! Rank 0 sleeps while the others wait for it in a barrier.
module solver
   implicit none
   include 'mpif.h'
contains
   subroutine exchange()
      integer :: error
      call mpi_barrier(mpi_comm_world, error)
   end subroutine
end module

program stuck_rank
   use solver
   implicit none
   integer :: error, rank
   call mpi_init(error)
   call mpi_comm_rank(mpi_comm_world, rank, error)
   write (*, '(a, i0, 1x, i0)') 'ready ', rank, getpid()
   flush (6)
   if (rank == 0) call sleep(3600)
   call exchange()
   call mpi_finalize(error)
end program
