/* The C interface: eigenpairs, singular triplets and the certificate. eigenscape.f90 declares the
 * same for Fortran. Vectors are the columns of column-major arrays, with no gaps between them. */
#ifndef EIGENSCAPE_H
#define EIGENSCAPE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What each call returns. eigenscape_message() has the cause in words. */
enum {
  EIGENSCAPE_OK = 0,
  /* The results are written, but are only the best so far: not converged, or not certified. */
  EIGENSCAPE_NOT_OK = 1,
  EIGENSCAPE_INVALID_ARGUMENT = -1,
  EIGENSCAPE_OUT_OF_MEMORY = -2,
  EIGENSCAPE_CALLBACK_FAILED = -3,
  EIGENSCAPE_INTERNAL_ERROR = -4
};

/* The type of a matrix's entries, and of all vectors that go with it. Values are always double. */
enum {
  EIGENSCAPE_FLOAT = 1,
  EIGENSCAPE_DOUBLE = 2,
  EIGENSCAPE_COMPLEX_FLOAT = 3,
  EIGENSCAPE_COMPLEX_DOUBLE = 4
};

/* The numbers are those of CBLAS. */
enum { EIGENSCAPE_ROW_MAJOR = 101, EIGENSCAPE_COLUMN_MAJOR = 102 };

/* Which values are wanted. The last are those nearest to the options' shift. */
enum { EIGENSCAPE_LARGEST, EIGENSCAPE_SMALLEST, EIGENSCAPE_MAGNITUDE, EIGENSCAPE_NEAR };

/* The verdicts. The first two say that nothing is missed. */
enum {
  EIGENSCAPE_OPTIMAL = 1,
  EIGENSCAPE_TIE,
  EIGENSCAPE_SADDLE,
  EIGENSCAPE_UNCONVERGED,
  EIGENSCAPE_UNDECIDED
};

/* A matrix. It views your arrays, which must outlive it unchanged. Threads may share one. */
typedef struct eigenscape_operator eigenscape_operator;

/* Sets y to the product with x, for `count` columns that lie ldx and ldy entries apart. It runs on
 * the solver's calling thread. Any result but 0 ends the solve. */
typedef int (*eigenscape_product)(void* context, int64_t count, const void* x, int64_t ldx, void* y,
                                  int64_t ldy);

/* A zero stands for the default in each field, and a null pointer to options for all. */
typedef struct eigenscape_options {
  int which;
  int skip_certificate;
  double shift;                              /* For EIGENSCAPE_NEAR. */
  const eigenscape_operator* mass;           /* The positive definite B of Ax = lambda Bx. */
  const eigenscape_operator* inverse;        /* Of A - shift B, to spare the factorisation. */
  const eigenscape_operator* preconditioner; /* A rough inverse of A. */
  const void* start;                         /* Guesses, in start_count columns. */
  int64_t start_count;
  double tol;                 /* Of the residual over the value: 1e-8, or 1e-4 for floats. */
  double failure_probability; /* The chance that the certificate is wrong: 1e-6. */
  double time_limit;          /* In seconds. */
  int64_t max_products;
  uint64_t seed;
} eigenscape_options;

/* Start from zeros. Point each of the first three at k doubles, if you want them. */
typedef struct eigenscape_certificate {
  double* residuals;
  double* value_errors;  /* Bounds on each value's error. One that is not known is infinite. */
  double* vector_errors; /* Bounds on the sine of each vector's angle to the truth. */
  double subspace_error; /* The same for the whole span. */
  double next_estimate;  /* The most wanted value outside that span lies between these two. */
  double next_bound;
  double failure_probability;
  int64_t products; /* Of the whole call. */
  int verdict;      /* 0 if the certificate was skipped. */
} eigenscape_certificate;

/* The rows, or the columns, start `stride` entries apart. Both triangles must be filled in. */
int eigenscape_dense(int type, int64_t rows, int64_t cols, const void* entries, int order,
                     int64_t stride, eigenscape_operator** A);

/* Compressed sparse rows, with both triangles. The first of the rows + 1 offsets is 0 or 1, and the
 * indices count from the same number. */
int eigenscape_csr(int type, int64_t rows, int64_t cols, const int32_t* offsets,
                   const int32_t* indices, const void* values, eigenscape_operator** A);
int eigenscape_csr64(int type, int64_t rows, int64_t cols, const int64_t* offsets,
                     const int64_t* indices, const void* values, eigenscape_operator** A);

/* Only eigenscape_svd needs the adjoint. Unless takes_blocks is set, `count` is always 1. */
int eigenscape_callback(int type, int64_t rows, int64_t cols, eigenscape_product apply,
                        eigenscape_product apply_adjoint, void* context, int takes_blocks,
                        eigenscape_operator** A);

void eigenscape_free(eigenscape_operator* A);

/* k values, most wanted first, and their vectors. Any output but `values` may be null. After a
 * negative result, none has been written. */
int eigenscape_eigenpairs(const eigenscape_operator* A, int64_t k,
                          const eigenscape_options* options, double* values, void* vectors,
                          eigenscape_certificate* certificate);

/* Likewise for the largest or smallest singular values. A start holds right vectors. */
int eigenscape_svd(const eigenscape_operator* A, int64_t k, const eigenscape_options* options,
                   double* values, void* left, void* right, eigenscape_certificate* certificate);

/* Judges k vectors from any solver, and gives their Rayleigh-Ritz values. The options' tol is the
 * one that they were solved to. */
int eigenscape_certify(const eigenscape_operator* A, int64_t k, const eigenscape_options* options,
                       const void* vectors, double* values, eigenscape_certificate* certificate);

/* The outcome of this thread's last call, in words. It is valid until the next. */
const char* eigenscape_message(void);

#ifdef __cplusplus
}
#endif

#endif
