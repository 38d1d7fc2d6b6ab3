! Rank 0 owns nearly all particles, and the other waits for it at every step.
! label: launcher=openmpi4 size=2 verdict=slow culprits=0
program unbalanced
  use mpi
  implicit none
  integer :: rank, error
  real(8) :: energy
  real(8), allocatable :: angles(:)

  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  allocate (angles(merge(3000000, 50000, rank == 0)))
  call random_number(angles)
  print '(a)', 'ready'
  flush (6)
  do
    angles = angles + sin(angles)/100 + 0.01d0
    call mpi_allreduce(sum(angles), energy, 1, mpi_double_precision, mpi_sum, mpi_comm_world, error)
  end do
end program
