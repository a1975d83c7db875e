/* `extern_loop LIBRARY COUNT`: calls the solver of examples/extern in a plain loop, for
   bench/extern. Its arguments are ready beforehand, and it keeps only a sum. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "worker/extern/ulam_extern.h"

enum { BATCH = 1000, ARGUMENTS = 3, RESULTS = 2 };

int main(int argc, char **argv) {
    void *library = argc == 3 ? dlopen(argv[1], RTLD_NOW) : nullptr;
    UlamExtern *solver = library ? (UlamExtern *)dlsym(library, "solver") : nullptr;
    if (!solver) {
        fputs("usage: extern_loop LIBRARY COUNT\n", stderr);
        return EXIT_FAILURE;
    }
    static double arguments[BATCH][ARGUMENTS];
    static double results[BATCH][RESULTS];
    for (int i = 0; i < BATCH; i++) {
        arguments[i][0] = 1800 + 400 * drand48();
        arguments[i][1] = 3.2e6 + 1.6e6 * drand48();
        arguments[i][2] = 3e4 + 6e4 * drand48();
    }
    double sum = 0;
    long count = strtol(argv[2], nullptr, 10);
    for (long done = 0; done < count; done += BATCH) {
        solver(BATCH, ARGUMENTS, arguments[0], RESULTS, results[0]);
        for (int i = 0; i < BATCH; i++) {
            sum += results[i][1];
        }
    }
    printf("%g\n", sum / (double)count);
    return EXIT_SUCCESS;
}
