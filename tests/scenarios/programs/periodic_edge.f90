! Rank 0 takes the domain for periodic, and waits for a halo from rank 3. That rank sends none, and has gone
! on to the reduction with the others. The two form a cycle, in which rank 0 is the odd one.
! label: launcher=openmpi4 size=4 hosts=2 verdict=hung culprits=0,3|0 certain late
program periodic_edge
  use mpi
  implicit none
  integer :: error, rank, ranks, left, right, requests(2)
  real(8) :: edge(32), halo(32), flux

  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  call mpi_comm_size(mpi_comm_world, ranks, error)
  left = modulo(rank - 1, ranks)
  right = merge(mpi_proc_null, rank + 1, rank == ranks - 1)
  call random_number(edge)
  print '(a)', 'ready'
  flush (6)
  call mpi_irecv(halo, 32, mpi_double_precision, left, 1, mpi_comm_world, requests(1), error)
  call mpi_isend(edge, 32, mpi_double_precision, right, 1, mpi_comm_world, requests(2), error)
  call mpi_waitall(2, requests, mpi_statuses_ignore, error)
  call mpi_allreduce(sum(halo), flux, 1, mpi_double_precision, mpi_sum, mpi_comm_world, error)
  call mpi_finalize(error)
end program
