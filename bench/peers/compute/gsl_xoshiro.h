/* No built-in GSL generator gives 53-bit uniforms, so xoshiro256++ is plugged in as one. */
#include <gsl/gsl_rng.h>

#include "harness.h"

static void set(void *state, unsigned long seed) {
    for (int i = 0; i < 4; i++) ((uint64_t *)state)[i] = splitmix(&seed);
}

static unsigned long get(void *state) {
    uint64_t *s = state, a = s[0], b = s[1], c = s[2] ^ a, d = s[3] ^ b;
    uint64_t out = rotl(a + s[3], 23) + a;
    s[0] = a ^ d, s[1] = b ^ c, s[2] = c ^ b << 17, s[3] = rotl(d, 45);
    return out;
}

static double get_double(void *state) { return unit(get(state)); }

static const gsl_rng_type xoshiro = {"xoshiro256++", UINT64_MAX, 0, 128, set, get, get_double};
