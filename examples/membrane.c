/* The lowest modes of a square membrane, from compressed sparse rows. */
#include <eigenscape.h>
#include <math.h>
#include <stdio.h>

enum { SIDE = 60, N = SIDE * SIDE, K = 3 };

static int32_t offsets[N + 1], indices[5 * N];
static double entries[5 * N], vectors[N * K];

static void assemble(void) {
  int32_t count = 0;
  for (int32_t i = 0; i < N; ++i) {
    const int32_t columns[] = {i - SIDE, i % SIDE > 0 ? i - 1 : -1, i,
                               i % SIDE < SIDE - 1 ? i + 1 : -1, i + SIDE};
    for (int j = 0; j < 5; ++j) {
      if (columns[j] >= 0 && columns[j] < N) {
        indices[count] = columns[j];
        entries[count++] = columns[j] == i ? 4 : -1;
      }
    }
    offsets[i + 1] = count;
  }
}

int main(void) {
  assemble();
  double values[K], errors[K];
  eigenscape_operator* A = NULL;
  const eigenscape_options options = {.which = EIGENSCAPE_SMALLEST};
  eigenscape_certificate certificate = {.value_errors = errors};

  int code = eigenscape_csr(EIGENSCAPE_DOUBLE, N, N, offsets, indices, entries, &A);
  if (code == EIGENSCAPE_OK) {
    code = eigenscape_eigenpairs(A, K, &options, values, vectors, &certificate);
  }
  eigenscape_free(A);
  puts(eigenscape_message());
  if (code != EIGENSCAPE_OK) {
    return 1;
  }

  /* The second value is repeated. */
  const double step = acos(-1) / (SIDE + 1);
  for (int j = 0; j < K; ++j) {
    const double exact = 4 - 2 * cos(step) - 2 * cos(j == 0 ? step : 2 * step);
    printf("%.12f within %.0e; exactly %.12f\n", values[j], errors[j], exact);
    code |= fabs(values[j] - exact) > errors[j];
  }
  return code;
}
