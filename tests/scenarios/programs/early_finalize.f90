! Rank 1 tests convergence on its own residual, and shuts MPI down while the other iterates on.
! label: launcher=mpich size=2 verdict=hung culprits=1 certain stripped
program early_finalize
  use mpi
  implicit none
  integer :: rank, sweep, error
  real(8) :: residual, total

  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  residual = merge(1d0, 1d6, rank == 1)
  do sweep = 1, 100
    call mpi_allreduce(residual, total, 1, mpi_double_precision, mpi_sum, mpi_comm_world, error)
    residual = residual/10
    if (sweep == 4) then
      print '(a)', 'ready'
      flush (6)
    end if
    if (residual < 5d-4) exit
  end do
  call mpi_finalize(error)
end program
