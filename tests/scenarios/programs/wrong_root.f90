! The field is broadcast from the last rank, which alone thinks that the root is rank 0. All receive.
! label: launcher=openmpi4 size=3 verdict=hung culprits=2 certain
program wrong_root
  use mpi
  implicit none
  integer :: rank, root, error
  real(8), allocatable :: field(:)

  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  allocate (field(20000), source=1d0)
  root = merge(0, 2, rank == 2)
  print '(a)', 'ready'
  flush (6)
  call mpi_bcast(field, size(field), mpi_double_precision, root, mpi_comm_world, error)
  call mpi_barrier(mpi_comm_world, error)
  call mpi_finalize(error)
end program
