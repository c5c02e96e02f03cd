/* Operations on SIMD vectors of SHORTS 16-bit integers. It is the second half of simd.h.
 *
 * Products are exact, and are summed in 32 bits:
 *
 *   add_dot(sum, a, b)          adds all of a[i] * b[i] to the lanes of `sum`, in any arrangement
 *   pair_of(a, b)               arranges two vectors for add_weighted
 *   add_weighted(sum, pair, w)  sum[i] + w[0] * a[i] + w[1] * b[i]
 *   narrow(sum)                 floor(sum[i] / 2^WEIGHT_BITS)
 *
 * A result of 16 bits saturates, and one of 32 bits wraps around. */
#ifndef NTSG_SIMD_INT16_H
#define NTSG_SIMD_INT16_H

#include "simd.h"

#define SHORTS (2 * WIDTH)
#define WEIGHT_BITS 15

#if defined(X86) || (defined(__GNUC__) && defined(__SSE2__))

#if defined(NTSG_AVX512)
typedef __m512i shorts;
#define INTEGER(operation) _mm512_##operation
#define WHOLE(operation) _mm512_##operation##_si512
#elif defined(NTSG_AVX2)
typedef __m256i shorts;
#define INTEGER(operation) _mm256_##operation
#define WHOLE(operation) _mm256_##operation##_si256
#else
#include <emmintrin.h>
typedef __m128i shorts;
#define INTEGER(operation) _mm_##operation
#define WHOLE(operation) _mm_##operation##_si128
#endif
#if defined(__GNUC__) /* With the intrinsics' own type, GCC copies a sum after each addition. */
typedef int32_t ints __attribute__((vector_size(sizeof(shorts))));
#define AS(type, a) ((type)(a))
#else
typedef shorts ints;
#define AS(type, a) (a)
#endif
#define ON_INTS(operation, a, ...) INTEGER(operation)(AS(shorts, a), __VA_ARGS__)
typedef struct {
    shorts low, high;
} short_pair;
typedef struct {
    ints low, high;
} wide_sum;

INLINE shorts load_shorts(const void *p) { return WHOLE(loadu)((const shorts *)p); }
INLINE void store_shorts(void *p, shorts a) { WHOLE(storeu)((shorts *)p, a); }
INLINE shorts add_shorts(shorts a, shorts b) { return INTEGER(adds_epi16)(a, b); }
INLINE ints splat_ints(int32_t x) { return AS(ints, INTEGER(set1_epi32)(x)); }
INLINE vec to_floats(ints a) { return INTEGER(cvtepi32_ps)(AS(shorts, a)); }
INLINE ints truncated(vec a) { return AS(ints, INTEGER(cvttps_epi32)(a)); }
INLINE ints add_ints(ints a, ints b) { return AS(ints, ON_INTS(add_epi32, a, AS(shorts, b))); }
INLINE void store_ints(int32_t *p, ints a) { store_shorts(p, AS(shorts, a)); }
INLINE ints add_dot(ints sum, shorts a, shorts b) {
#if defined(NTSG_AVX512)
    sum = AS(ints, ON_INTS(dpwssd_epi32, sum, a, b));
#else
    sum = add_ints(sum, AS(ints, INTEGER(madd_epi16)(a, b)));
#endif
    in_register(sum);
    return sum;
}
INLINE short_pair pair_of(shorts a, shorts b) {
    return (short_pair){INTEGER(unpacklo_epi16)(a, b), INTEGER(unpackhi_epi16)(a, b)};
}
INLINE wide_sum add_weighted(wide_sum sum, short_pair pair, const int16_t weights[2]) {
    int32_t both;
    memcpy(&both, weights, sizeof both);
    shorts w = INTEGER(set1_epi32)(both);
    return (wide_sum){add_dot(sum.low, pair.low, w), add_dot(sum.high, pair.high, w)};
}
INLINE shorts narrow(wide_sum sum) {
    return INTEGER(packs_epi32)(ON_INTS(srai_epi32, sum.low, WEIGHT_BITS),
                                ON_INTS(srai_epi32, sum.high, WEIGHT_BITS));
}

#elif defined(__GNUC__) && defined(__aarch64__)

#include <arm_neon.h>
typedef int16x8_t shorts;
typedef int32x4_t ints;
typedef struct {
    shorts a, b;
} short_pair;
typedef struct {
    ints low, high;
} wide_sum;

INLINE shorts load_shorts(const void *p) { return vld1q_s16(p); }
INLINE void store_shorts(void *p, shorts a) { vst1q_s16(p, a); }
INLINE shorts add_shorts(shorts a, shorts b) { return vqaddq_s16(a, b); }
INLINE ints splat_ints(int32_t x) { return vdupq_n_s32(x); }
INLINE vec to_floats(ints a) { return (vec)vcvtq_f32_s32(a); }
INLINE ints truncated(vec a) { return vcvtq_s32_f32((float32x4_t)a); }
INLINE ints add_ints(ints a, ints b) { return vaddq_s32(a, b); }
INLINE void store_ints(int32_t *p, ints a) { vst1q_s32(p, a); }
INLINE ints add_dot(ints sum, shorts a, shorts b) {
    return vmlal_high_s16(vmlal_s16(sum, vget_low_s16(a), vget_low_s16(b)), a, b);
}
INLINE short_pair pair_of(shorts a, shorts b) { return (short_pair){a, b}; }
INLINE wide_sum add_weighted(wide_sum sum, short_pair pair, const int16_t weights[2]) {
    int32_t both;
    memcpy(&both, weights, sizeof both);
    int16x4_t w = vreinterpret_s16_s32(vdup_n_s32(both));
    sum.low = vmlal_lane_s16(sum.low, vget_low_s16(pair.a), w, 0);
    sum.low = vmlal_lane_s16(sum.low, vget_low_s16(pair.b), w, 1);
    sum.high = vmlal_high_lane_s16(sum.high, pair.a, w, 0);
    sum.high = vmlal_high_lane_s16(sum.high, pair.b, w, 1);
    return sum;
}
INLINE shorts narrow(wide_sum sum) {
    return vqshrn_high_n_s32(vqshrn_n_s32(sum.low, WEIGHT_BITS), sum.high, WEIGHT_BITS);
}

#else /* Plain C, for every other processor. */

typedef struct {
    int16_t lane[SHORTS];
} shorts;
typedef struct {
    int32_t lane[WIDTH];
} ints;
typedef struct {
    shorts a, b;
} short_pair;
typedef struct {
    ints low, high;
} wide_sum;

#define EACH(i, count) for (int i = 0; i < (count); i++)

INLINE int16_t saturated(int32_t x) {
    return (int16_t)(x < INT16_MIN ? INT16_MIN : x > INT16_MAX ? INT16_MAX : x);
}
/* sum + a * b + c * d. It is unsigned, since only unsigned integers may wrap around. */
INLINE int32_t add_products(int32_t sum, int16_t a, int16_t b, int16_t c, int16_t d) {
    return (int32_t)((uint32_t)sum + (uint32_t)(a * b) + (uint32_t)(c * d));
}
INLINE shorts load_shorts(const void *p) {
    shorts a;
    memcpy(&a, p, sizeof a);
    return a;
}
INLINE void store_shorts(void *p, shorts a) { memcpy(p, &a, sizeof a); }
INLINE shorts add_shorts(shorts a, shorts b) {
    EACH(i, SHORTS) a.lane[i] = saturated(a.lane[i] + b.lane[i]);
    return a;
}
INLINE ints splat_ints(int32_t x) {
    ints a;
    EACH(i, WIDTH) a.lane[i] = x;
    return a;
}
INLINE vec to_floats(ints a) {
    float lanes[WIDTH];
    EACH(i, WIDTH) lanes[i] = (float)a.lane[i];
    return load(lanes);
}
INLINE ints truncated(vec a) {
    float lanes[WIDTH];
    ints result;
    store(lanes, a);
    EACH(i, WIDTH) result.lane[i] = (int32_t)lanes[i];
    return result;
}
INLINE ints add_ints(ints a, ints b) {
    EACH(i, WIDTH) a.lane[i] += b.lane[i];
    return a;
}
INLINE void store_ints(int32_t *p, ints a) { memcpy(p, &a, sizeof a); }
INLINE ints add_dot(ints sum, shorts a, shorts b) {
    EACH(i, WIDTH)
        sum.lane[i] = add_products(sum.lane[i], a.lane[2 * i], b.lane[2 * i], a.lane[2 * i + 1],
                                   b.lane[2 * i + 1]);
    return sum;
}
INLINE short_pair pair_of(shorts a, shorts b) { return (short_pair){a, b}; }
INLINE wide_sum add_weighted(wide_sum sum, short_pair pair, const int16_t w[2]) {
    const int16_t *a = pair.a.lane, *b = pair.b.lane;
    EACH(i, WIDTH) {
        sum.low.lane[i] = add_products(sum.low.lane[i], w[0], a[i], w[1], b[i]);
        sum.high.lane[i] = add_products(sum.high.lane[i], w[0], a[WIDTH + i], w[1], b[WIDTH + i]);
    }
    return sum;
}
INLINE shorts narrow(wide_sum sum) {
    shorts a;
    EACH(i, WIDTH) {
        a.lane[i] = saturated(sum.low.lane[i] >> WEIGHT_BITS);
        a.lane[WIDTH + i] = saturated(sum.high.lane[i] >> WEIGHT_BITS);
    }
    return a;
}

#endif

INLINE wide_sum splat_wide(int32_t x) { return (wide_sum){splat_ints(x), splat_ints(x)}; }
INLINE shorts no_shorts(void) { return narrow(splat_wide(0)); }

#endif
