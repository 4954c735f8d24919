! eigenscape.h for Fortran 2018. Compile it with your program, since compilers cannot share modules.
! An operator keeps the addresses of its arrays, so those are passed with c_loc, and must be targets.
module eigenscape
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int), parameter :: EIGENSCAPE_OK = 0, EIGENSCAPE_NOT_OK = 1, &
    EIGENSCAPE_INVALID_ARGUMENT = -1, EIGENSCAPE_OUT_OF_MEMORY = -2, &
    EIGENSCAPE_CALLBACK_FAILED = -3, EIGENSCAPE_INTERNAL_ERROR = -4
  integer(c_int), parameter :: EIGENSCAPE_FLOAT = 1, EIGENSCAPE_DOUBLE = 2, &
    EIGENSCAPE_COMPLEX_FLOAT = 3, EIGENSCAPE_COMPLEX_DOUBLE = 4
  integer(c_int), parameter :: EIGENSCAPE_ROW_MAJOR = 101, EIGENSCAPE_COLUMN_MAJOR = 102
  integer(c_int), parameter :: EIGENSCAPE_LARGEST = 0, EIGENSCAPE_SMALLEST = 1, &
    EIGENSCAPE_MAGNITUDE = 2, EIGENSCAPE_NEAR = 3
  integer(c_int), parameter :: EIGENSCAPE_OPTIMAL = 1, EIGENSCAPE_TIE = 2, EIGENSCAPE_SADDLE = 3, &
    EIGENSCAPE_UNCONVERGED = 4, EIGENSCAPE_UNDECIDED = 5

  type, bind(c) :: eigenscape_options
    integer(c_int) :: which = 0, skip_certificate = 0
    real(c_double) :: shift = 0
    type(c_ptr) :: mass = c_null_ptr, inverse = c_null_ptr, preconditioner = c_null_ptr
    type(c_ptr) :: start = c_null_ptr
    integer(c_int64_t) :: start_count = 0
    real(c_double) :: tol = 0, failure_probability = 0, time_limit = 0
    integer(c_int64_t) :: max_products = 0, seed = 0
  end type

  type, bind(c) :: eigenscape_certificate
    type(c_ptr) :: residuals = c_null_ptr, value_errors = c_null_ptr, vector_errors = c_null_ptr
    real(c_double) :: subspace_error = 0, next_estimate = 0, next_bound = 0, failure_probability = 0
    integer(c_int64_t) :: products = 0
    integer(c_int) :: verdict = 0
  end type

  interface
    integer(c_int) function eigenscape_dense(type, rows, cols, entries, order, stride, A) bind(c)
      import
      integer(c_int), value :: type, order
      integer(c_int64_t), value :: rows, cols, stride
      type(c_ptr), value :: entries
      type(c_ptr), intent(out) :: A
    end function

    integer(c_int) function eigenscape_csr(type, rows, cols, offsets, indices, values, A) bind(c)
      import
      integer(c_int), value :: type
      integer(c_int64_t), value :: rows, cols
      type(c_ptr), value :: offsets, indices, values
      type(c_ptr), intent(out) :: A
    end function

    integer(c_int) function eigenscape_csr64(type, rows, cols, offsets, indices, values, A) bind(c)
      import
      integer(c_int), value :: type
      integer(c_int64_t), value :: rows, cols
      type(c_ptr), value :: offsets, indices, values
      type(c_ptr), intent(out) :: A
    end function

    integer(c_int) function eigenscape_callback(type, rows, cols, apply, apply_adjoint, context, &
                                                takes_blocks, A) bind(c)
      import
      integer(c_int), value :: type, takes_blocks
      integer(c_int64_t), value :: rows, cols
      type(c_funptr), value :: apply, apply_adjoint
      type(c_ptr), value :: context
      type(c_ptr), intent(out) :: A
    end function

    subroutine eigenscape_free(A) bind(c)
      import
      type(c_ptr), value :: A
    end subroutine

    integer(c_int) function eigenscape_eigenpairs(A, k, options, values, vectors, certificate) bind(c)
      import
      type(c_ptr), value :: A
      integer(c_int64_t), value :: k
      type(eigenscape_options), intent(in), optional :: options
      real(c_double), intent(inout) :: values(*)
      type(*), intent(inout), optional :: vectors(*)
      type(eigenscape_certificate), intent(inout), optional :: certificate
    end function

    integer(c_int) function eigenscape_svd(A, k, options, values, left, right, certificate) bind(c)
      import
      type(c_ptr), value :: A
      integer(c_int64_t), value :: k
      type(eigenscape_options), intent(in), optional :: options
      real(c_double), intent(inout) :: values(*)
      type(*), intent(inout), optional :: left(*), right(*)
      type(eigenscape_certificate), intent(inout), optional :: certificate
    end function

    integer(c_int) function eigenscape_certify(A, k, options, vectors, values, certificate) bind(c)
      import
      type(c_ptr), value :: A
      integer(c_int64_t), value :: k
      type(eigenscape_options), intent(in), optional :: options
      type(*), intent(in) :: vectors(*)
      real(c_double), intent(inout) :: values(*)
      type(eigenscape_certificate), intent(inout), optional :: certificate
    end function
  end interface

contains

  function eigenscape_message() result(message)
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    interface
      type(c_ptr) function c_message() bind(c, name="eigenscape_message")
        import
      end function
      integer(c_size_t) function strlen(text) bind(c)
        import
        type(c_ptr), value :: text
      end function
    end interface

    call c_f_pointer(c_message(), letters, [strlen(c_message())])
    message = transfer(letters, repeat(" ", size(letters)))
  end function
end module
