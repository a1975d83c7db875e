/* How the MKL peers set the library up and seed their streams. */
#include <mkl.h>
#include <stdlib.h>

#include "harness.h"

/* Each build has the generator that was fastest for it. ICDF beat both Box-Muller methods. */
#if defined(STOCK)
#define GENERATOR VSL_BRNG_SFMT19937
#define ACCURACY VML_LA
#elif defined(FAST) /* A linear congruential generator and about 26 correct bits from exp and cos. */
#define GENERATOR VSL_BRNG_MCG59
#define ACCURACY VML_EP
#else
#define GENERATOR VSL_BRNG_MT19937
#define ACCURACY VML_LA
#endif
#define GAUSSIAN VSL_RNG_METHOD_GAUSSIAN_ICDF
#define EACH(i, n) for (int i = 0; i < (n); i++)
enum { BLOCK = 4096 };

#ifndef STOCK
/* MKL 2025.3 loads its generic kernels unless the processor is Intel's. These replace its
   vendor test, so that it chooses by instruction set. */
static int yes(void) { return 1; }
int (*mkl_serv_get_cpu_true(void))(void) { return yes; }
int (*mkl_serv_get_cpu(void))(void) { return yes; }
#endif

static VSLStreamStatePtr stream(int generator, uint64_t seed) {
    VSLStreamStatePtr s;
    if (vslNewStream(&s, generator, seed) != VSL_STATUS_OK) abort();
    vmlSetMode(ACCURACY | VML_FTZDAZ_ON | VML_ERRMODE_IGNORE);
    return s;
}

/* Odd, because an even seed shortens the period of MCG59 and can bias asian. */
static VSLStreamStatePtr seeded(uint64_t seed) { return stream(GENERATOR, (uint32_t)splitmix(&seed) | 1); }

static Sums finish(VSLStreamStatePtr s, double count, double sum, double squares) {
    vslDeleteStream(&s);
    return sums(count, sum, squares);
}
