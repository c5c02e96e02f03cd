/* Prints the multiply-adds of single floats that one core does in a second, at best. */
#include <stdio.h>
#include <time.h>

#include "simd.h"

enum { CHAINS = 12, ROUNDS = 50000000 };

int main(int count, char **arguments) {
    vec sums[CHAINS], factor = splat(0.5f / count);
    for (int i = 0; i < CHAINS; i++) sums[i] = splat((float)(i + count));
    clock_t started = clock();
    for (int round = 0; round < ROUNDS; round++) {
        UNROLL for (int i = 0; i < CHAINS; i++)
            sums[i] = muladd(sums[i], factor, factor);
    }
    double seconds = (double)(clock() - started) / CLOCKS_PER_SEC;
    float lanes[LINE];
    lane_sums(lanes, sums, CHAINS); /* so that the loop is not dropped */
    printf("%g %g\n", (double)CHAINS * ROUNDS * WIDTH / seconds, lanes[count]);
}
