! Equal shares of a grid are smoothed on two hosts, with a reduction after every sweep.
! label: launcher=openmpi5 size=2 hosts=2 verdict=healthy
program relaxation
  use mpi
  implicit none
  integer, parameter :: cells = 400000
  integer :: error
  real(8) :: heat
  real(8), allocatable :: grid(:)

  call mpi_init(error)
  allocate (grid(cells))
  call random_number(grid)
  call mpi_barrier(mpi_comm_world, error)
  print '(a)', 'ready'
  flush (6)
  do
    grid(2:cells - 1) = (grid(:cells - 2) + grid(3:))/2
    call mpi_allreduce(sum(grid), heat, 1, mpi_double_precision, mpi_sum, mpi_comm_world, error)
  end do
end program
