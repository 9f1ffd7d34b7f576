! Array syntax and reductions, whose rounding depends on how they are lowered.
program arrays
  implicit none
  integer, parameter :: n = 12
  real(8), allocatable :: field(:, :), row(:)
  real(8) :: a(n, n), x
  real :: terms(2000)
  complex(8) :: z
  integer :: i, step

  allocate (field(0:n + 1, 0:n + 1))
  field = 0
  field(0, :) = 1
  do step = 1, 5
    field(1:n, 1:n) = (field(0:n - 1, 1:n) + field(2:n + 1, 1:n) + field(1:n, 0:n - 1) + field(1:n, 2:n + 1)) / 4
  end do
  row = field(2, 1:n:2)
  row = [row, cshift(row, 1)]
  where (row > 0.2d0) row = -row
  print *, size(row), sum(row), maxval(field(1:, :)), minloc(row), count(row < 0), any(row > 1)

  terms = [(1.0 / i, i = 1, size(terms))]
  print *, sum(terms), dot_product(terms, terms), product(1 + terms(1:50) / 9)

  a = reshape([(sin(real(i, 8)), i = 1, n * n)], shape(a))
  a = matmul(a, transpose(a))
  x = a(1, 2) + 2
  z = cmplx(x, a(2, 3), 8)
  print *, a(3, 4), sum(a, dim=1), norm2(a), x**7, x**(-3), x**step, z**5, z / (z + 1)
end program
