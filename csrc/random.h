/* SplitMix64. Python seeds one stream for each task, so a run can resume at any task. */
#ifndef NTSG_RANDOM_H
#define NTSG_RANDOM_H

#include "simd.h"

#define RANDOM_STEP UINT64_C(0x9e3779b97f4a7c15)

INLINE uint64_t random_bits(uint64_t *state) {
    uint64_t z = *state += RANDOM_STEP;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9u;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebu;
    return z ^ (z >> 31);
}

/* An integer in [0, limit) from the high half of `bits`. The low half is left for a second use. */
INLINE int32_t below(uint64_t bits, int32_t limit) {
    return (int32_t)(((bits >> 32) * (uint64_t)limit) >> 32);
}

/* A float in (0, 1). */
INLINE float fraction(uint64_t bits) { return ((float)(int32_t)(bits >> 41) + 0.5f) / (1 << 23); }

#endif
