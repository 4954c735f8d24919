! The modes of a string: by a product routine, as for ARPACK, and from rows that count from 1.
module string
  use eigenscape
  implicit none
  integer(c_int64_t), parameter :: n = 200, k = 4
contains
  integer(c_int) function multiply(context, count, x, ldx, y, ldy) bind(c)
    type(c_ptr), value :: context
    integer(c_int64_t), value :: count, ldx, ldy
    real(c_double), intent(in) :: x(ldx, count)
    real(c_double), intent(inout) :: y(ldy, count)
    real(c_double), pointer :: tension

    call c_f_pointer(context, tension)
    y(:n, :) = 2 * tension * x(:n, :)
    y(2:n, :) = y(2:n, :) - tension * x(:n - 1, :)
    y(:n - 1, :) = y(:n - 1, :) - tension * x(2:n, :)
    multiply = 0
  end function

  subroutine check(code)
    integer(c_int), intent(in) :: code
    if (code /= EIGENSCAPE_OK) error stop eigenscape_message()
  end subroutine
end module

program modes
  use string
  implicit none
  real(c_double), target :: tension = 3, errors(k), entries(3 * n - 2)
  integer(c_int32_t), target :: offsets(n + 1), indices(3 * n - 2)
  real(c_double) :: values(k), vectors(n, k), exact(n)
  type(eigenscape_certificate) :: certificate
  type(c_ptr) :: A
  integer :: i, j

  exact = [(2 * tension * (1 - cos(i * acos(-1.0_c_double) / (n + 1))), i = 1, n)]
  certificate%value_errors = c_loc(errors)

  call check(eigenscape_callback(EIGENSCAPE_DOUBLE, n, n, c_funloc(multiply), c_null_funptr, &
                                 c_loc(tension), 1, A))
  call check(eigenscape_eigenpairs(A, k, eigenscape_options(which=EIGENSCAPE_SMALLEST), values, &
                                   vectors, certificate))
  print "(a)", eigenscape_message()
  print "(f14.12, ' within ', es7.1)", (values(i), errors(i), i = 1, k)
  if (any(abs(values - exact(:k)) > errors)) error stop "the lowest values are wrong"
  call eigenscape_free(A)

  offsets(1) = 1
  do i = 1, n
    offsets(i + 1) = offsets(i)
    do j = max(i - 1, 1), min(i + 1, int(n))
      indices(offsets(i + 1)) = j
      entries(offsets(i + 1)) = merge(2, -1, i == j) * tension
      offsets(i + 1) = offsets(i + 1) + 1
    end do
  end do
  call check(eigenscape_csr(EIGENSCAPE_DOUBLE, n, n, c_loc(offsets), c_loc(indices), &
                            c_loc(entries), A))

  ! The certificate judges any solver's vectors. These are not the highest modes.
  if (eigenscape_certify(A, k, vectors=vectors, values=values, certificate=certificate) &
      /= EIGENSCAPE_NOT_OK .or. certificate%verdict /= EIGENSCAPE_SADDLE) error stop "no saddle"
  print "(a)", eigenscape_message()

  call check(eigenscape_svd(A, k, values=values))
  if (any(abs(values - exact(n:n - k + 1:-1)) > 1e-10)) error stop "the singular values are wrong"
  call eigenscape_free(A)
end program
