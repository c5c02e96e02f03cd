/* Operations on SIMD vectors of WIDTH floats. Only this file and simd_int16.h depend on the
 * instruction set.
 *
 *   pair_sums(a, b)       within each four lanes, sums of neighbours: a's two, then b's
 *   quad_sums(a, b)       sums of neighbouring groups of four lanes: a's, then b's
 *   running_sums(a)       inclusive prefix sums across the lanes
 *   maximum(a, b)         b if either is NaN, as is minimum(a, b)
 *   count_below(a, limit) how many lanes are less than limit
 *   nonzero_lanes(a)      a bit for each lane, which is set unless the lane is zero
 *   gather(table, ids)    table[ids[0]], table[ids[1]] and so on
 *   store_bytes(p, a)     rounds lanes between -127 and 127 to the nearest byte
 *   store_truncated(p, a) cuts lanes that fit 16 bits down to integers, toward zero
 *   load_first(p, count)  reads only the first `count` > 0 floats, and has zeros after them
 *   store_first(p, a, count)  writes only those
 *   atomic_increment(p)   adds one to a 16-bit count that threads share, and returns the new count
 *
 * Loads and stores need no alignment, though aligned rows are faster. */
#ifndef NTSG_SIMD_H
#define NTSG_SIMD_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#if defined(__GNUC__)
#define INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define UNROLL _Pragma("GCC unroll 16")
#define NO_UNROLL _Pragma("GCC unroll 1")
#define prefetch(address) __builtin_prefetch(address, 0)
#define prefetch_to_write(address) __builtin_prefetch(address, 1)
#define count_bits(bits) __builtin_popcount(bits)
#define lowest_bit(bits) __builtin_ctzll(bits)
#define atomic_increment(count) __atomic_add_fetch(count, 1, __ATOMIC_RELAXED)
#else
#include <intrin.h>
#define INLINE static __forceinline
#define NOINLINE __declspec(noinline)
#define UNROLL
#define NO_UNROLL
#if defined(_M_X64)
#define prefetch(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#else
#define prefetch(address) __prefetch(address)
#endif
#define prefetch_to_write prefetch
#define count_bits(bits) (int)__popcnt(bits)
INLINE int lowest_bit(uint64_t bits) {
    unsigned long index;
    if (_BitScanForward(&index, (unsigned long)bits)) return (int)index;
    _BitScanForward(&index, (unsigned long)(bits >> 32));
    return 32 + (int)index;
}
#define atomic_increment(count) _InterlockedIncrement16((short volatile *)(count))
#endif

#if defined(NTSG_AVX512)

#include <immintrin.h>
#define WIDTH 16
#define X86(operation) _mm512_##operation
typedef __m512 vec;

INLINE vec load_ints(const int32_t *p) { return _mm512_cvtepi32_ps(_mm512_loadu_si512(p)); }
INLINE vec load_counts(const uint16_t *p) {
    return _mm512_cvtepi32_ps(_mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)p)));
}
INLINE vec load_bytes(const int8_t *p) {
    return _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)p)));
}
INLINE vec quad_sums(vec a, vec b) {
    return _mm512_add_ps(_mm512_shuffle_f32x4(a, b, 0x88), _mm512_shuffle_f32x4(a, b, 0xdd));
}
#define SHIFTED(a, lanes)                                                                          \
    _mm512_castsi512_ps(                                                                           \
        _mm512_alignr_epi32(_mm512_castps_si512(a), _mm512_setzero_si512(), 16 - lanes))
INLINE vec running_sums(vec a) {
    a = _mm512_add_ps(a, SHIFTED(a, 1));
    a = _mm512_add_ps(a, SHIFTED(a, 2));
    a = _mm512_add_ps(a, SHIFTED(a, 4));
    return _mm512_add_ps(a, SHIFTED(a, 8));
}
INLINE int count_below(vec a, float limit) {
    return count_bits(_mm512_cmp_ps_mask(a, _mm512_set1_ps(limit), _CMP_LT_OQ));
}
INLINE uint64_t nonzero_lanes(vec a) {
    return _mm512_cmp_ps_mask(a, _mm512_setzero_ps(), _CMP_NEQ_UQ);
}
INLINE vec gather(const float *table, const int32_t *ids) {
    return _mm512_i32gather_ps(_mm512_loadu_si512(ids), table, sizeof(float));
}
INLINE void store_bytes(int8_t *p, vec a) {
    _mm_storeu_si128((__m128i *)p, _mm512_cvtepi32_epi8(_mm512_cvtps_epi32(a)));
}

#elif defined(NTSG_AVX2)

#include <immintrin.h>
#define WIDTH 8
#define X86(operation) _mm256_##operation
typedef __m256 vec;

INLINE vec load_ints(const int32_t *p) {
    return _mm256_cvtepi32_ps(_mm256_loadu_si256((const __m256i *)p));
}
INLINE vec load_counts(const uint16_t *p) {
    return _mm256_cvtepi32_ps(_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)p)));
}
INLINE vec load_bytes(const int8_t *p) {
    return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)p)));
}
INLINE vec quad_sums(vec a, vec b) {
    return _mm256_add_ps(_mm256_permute2f128_ps(a, b, 0x20), _mm256_permute2f128_ps(a, b, 0x31));
}
INLINE vec running_sums(vec a) {
    a = _mm256_add_ps(a, _mm256_castsi256_ps(_mm256_slli_si256(_mm256_castps_si256(a), 4)));
    a = _mm256_add_ps(a, _mm256_castsi256_ps(_mm256_slli_si256(_mm256_castps_si256(a), 8)));
    vec last = _mm256_permute_ps(a, 0xff); /* byte shifts stop at the middle of the register */
    return _mm256_add_ps(a, _mm256_permute2f128_ps(last, last, 0x08));
}
INLINE int count_below(vec a, float limit) {
    return count_bits(_mm256_movemask_ps(_mm256_cmp_ps(a, _mm256_set1_ps(limit), _CMP_LT_OQ)));
}
INLINE uint64_t nonzero_lanes(vec a) {
    return (uint64_t)_mm256_movemask_ps(_mm256_cmp_ps(a, _mm256_setzero_ps(), _CMP_NEQ_UQ));
}
INLINE vec gather(const float *table, const int32_t *ids) {
    return _mm256_i32gather_ps(table, _mm256_loadu_si256((const __m256i *)ids), sizeof(float));
}
INLINE void store_bytes(int8_t *p, vec a) {
    __m256i ints = _mm256_cvtps_epi32(a);
    __m128i half = _mm_packs_epi32(_mm256_castsi256_si128(ints), _mm256_extracti128_si256(ints, 1));
    _mm_storel_epi64((__m128i *)p, _mm_packs_epi16(half, half));
}

#elif defined(__GNUC__) /* The compiler's own vectors: NEON on Arm, SSE2 on x86-64. */

#define WIDTH 4
typedef float vec __attribute__((vector_size(16)));
typedef int32_t mask __attribute__((vector_size(16)));

INLINE vec splat(float x) { return (vec){x, x, x, x}; }
INLINE vec load_ints(const int32_t *p) {
    mask ints;
    memcpy(&ints, p, sizeof ints);
    return __builtin_convertvector(ints, vec);
}
INLINE vec load_counts(const uint16_t *p) {
#if defined(__clang__) || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
    return load_ints((int32_t[]){p[0], p[1], p[2], p[3]});
#else /* GCC would widen them one by one, unless it is told to interleave them with zeros. */
    typedef uint16_t eight __attribute__((vector_size(16)));
    typedef uint64_t two __attribute__((vector_size(16)));
    uint64_t counts;
    memcpy(&counts, p, sizeof counts);
    const eight interleaved = {0, 8, 1, 9, 2, 10, 3, 11};
    mask ints = (mask)__builtin_shuffle((eight)(two){counts, 0}, (eight){0}, interleaved);
    return __builtin_convertvector(ints, vec);
#endif
}
INLINE vec load_bytes(const int8_t *p) {
#if defined(__clang__)
    return load_ints((int32_t[]){p[0], p[1], p[2], p[3]});
#else /* Likewise. Each byte fills its lane, and a shift then leaves it once with its sign. */
    typedef int8_t sixteen __attribute__((vector_size(16)));
    typedef int16_t eight __attribute__((vector_size(16)));
    int32_t four;
    memcpy(&four, p, sizeof four);
    const sixteen bytes = (sixteen)(mask){four};
    const sixteen doubled = {0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7};
    const eight pairs = (eight)__builtin_shuffle(bytes, doubled);
    const mask filled = (mask)__builtin_shuffle(pairs, (eight){0, 0, 1, 1, 2, 2, 3, 3});
    return __builtin_convertvector(filled >> 24, vec);
#endif
}
INLINE vec pair_sums(vec a, vec b) {
    return (vec){a[0], a[2], b[0], b[2]} + (vec){a[1], a[3], b[1], b[3]};
}
INLINE vec running_sums(vec a) {
    a += (vec){0, a[0], a[1], a[2]};
    return a + (vec){0, 0, a[0], a[1]};
}
INLINE int count_below(vec a, float limit) {
    return (a[0] < limit) + (a[1] < limit) + (a[2] < limit) + (a[3] < limit);
}
INLINE uint64_t nonzero_lanes(vec a) {
    mask bits = (a != 0) & (mask){1, 2, 4, 8};
    return (uint64_t)(bits[0] | bits[1] | bits[2] | bits[3]);
}
INLINE vec gather(const float *table, const int32_t *ids) {
    return (vec){table[ids[0]], table[ids[1]], table[ids[2]], table[ids[3]]};
}
INLINE void store_bytes(int8_t *p, vec a) {
    /* Beside 1.5 * 2^23 a float has no room for a fraction, and its lowest bits are the integer. */
    mask bits = (mask)(a + 0x1.8p23f);
    UNROLL for (int i = 0; i < WIDTH; i++) p[i] = (int8_t)bits[i];
}
INLINE vec choose(mask which, vec a, vec b) {
    return (vec)((which & (mask)a) | (~which & (mask)b));
}
INLINE vec maximum(vec a, vec b) { return choose(a > b, a, b); }
INLINE vec minimum(vec a, vec b) { return choose(a < b, a, b); }

#else /* MSVC has no generic vectors. */

#define WIDTH 1
typedef float vec;

INLINE vec splat(float x) { return x; }
INLINE vec load_ints(const int32_t *p) { return (float)*p; }
INLINE vec load_counts(const uint16_t *p) { return *p; }
INLINE vec load_bytes(const int8_t *p) { return *p; }
INLINE vec pair_sums(vec a, vec b) { return a + b; }
INLINE vec running_sums(vec a) { return a; }
INLINE int count_below(vec a, float limit) { return a < limit; }
INLINE uint64_t nonzero_lanes(vec a) { return a != 0; }
INLINE vec gather(const float *table, const int32_t *ids) { return table[*ids]; }
INLINE void store_bytes(int8_t *p, vec a) { *p = (int8_t)lrintf(a); }
INLINE vec maximum(vec a, vec b) { return a > b ? a : b; }
INLINE vec minimum(vec a, vec b) { return a < b ? a : b; }

#endif

/* Stops GCC from loading a vector again for each of its uses. */
#if defined(X86) && defined(__GNUC__)
#define in_register(a) __asm__("" : "+v"(a))
#else
#define in_register(a) (void)0
#endif

#if defined(X86)
INLINE vec load(const float *p) { return X86(loadu_ps)(p); }
INLINE void store(float *p, vec a) { X86(storeu_ps)(p, a); }
INLINE vec splat(float x) { return X86(set1_ps)(x); }
INLINE vec add(vec a, vec b) { return X86(add_ps)(a, b); }
INLINE vec sub(vec a, vec b) { return X86(sub_ps)(a, b); }
INLINE vec mul(vec a, vec b) { return X86(mul_ps)(a, b); }
INLINE vec divide(vec a, vec b) { return X86(div_ps)(a, b); }
INLINE vec muladd(vec a, vec b, vec c) { return X86(fmadd_ps)(a, b, c); }
INLINE vec pair_sums(vec a, vec b) {
    return add(X86(shuffle_ps)(a, b, 0x88), X86(shuffle_ps)(a, b, 0xdd));
}
INLINE vec maximum(vec a, vec b) { return X86(max_ps)(a, b); }
INLINE vec minimum(vec a, vec b) { return X86(min_ps)(a, b); }
#else
INLINE vec load(const float *p) {
    vec a;
    memcpy(&a, p, sizeof a);
    return a;
}
INLINE void store(float *p, vec a) { memcpy(p, &a, sizeof a); }
INLINE vec add(vec a, vec b) { return a + b; }
INLINE vec sub(vec a, vec b) { return a - b; }
INLINE vec mul(vec a, vec b) { return a * b; }
INLINE vec divide(vec a, vec b) { return a / b; }
INLINE vec muladd(vec a, vec b, vec c) { return a * b + c; }
#define quad_sums pair_sums /* never reached with four lanes or fewer */
#endif

#if defined(NTSG_AVX512)
#define FIRST_LANES(count) (__mmask16)(0xffffu >> (WIDTH - ((count) < WIDTH ? (count) : WIDTH)))
INLINE vec load_first(const float *p, int64_t count) {
    return _mm512_maskz_loadu_ps(FIRST_LANES(count), p);
}
INLINE void store_first(float *p, vec a, int64_t count) {
    _mm512_mask_storeu_ps(p, FIRST_LANES(count), a);
}
INLINE void store_truncated(int16_t *p, vec a) {
    _mm256_storeu_si256((__m256i *)p, _mm512_cvtepi32_epi16(_mm512_cvttps_epi32(a)));
}
#elif defined(NTSG_AVX2)
INLINE __m256i first_lanes(int64_t count) {
    const __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(count < WIDTH ? (int)count : WIDTH), lanes);
}
INLINE vec load_first(const float *p, int64_t count) {
    return _mm256_maskload_ps(p, first_lanes(count));
}
INLINE void store_first(float *p, vec a, int64_t count) {
    _mm256_maskstore_ps(p, first_lanes(count), a);
}
INLINE void store_truncated(int16_t *p, vec a) {
    __m256i ints = _mm256_cvttps_epi32(a);
    __m128i low = _mm256_castsi256_si128(ints), high = _mm256_extracti128_si256(ints, 1);
    _mm_storeu_si128((__m128i *)p, _mm_packs_epi32(low, high));
}
#else
INLINE vec load_first(const float *p, int64_t count) {
    float lanes[WIDTH];
    UNROLL for (int i = 0; i < WIDTH; i++) lanes[i] = i < count ? p[i] : 0;
    return load(lanes);
}
INLINE void store_first(float *p, vec a, int64_t count) {
    float lanes[WIDTH];
    store(lanes, a);
    UNROLL for (int i = 0; i < WIDTH; i++) if (i < count) p[i] = lanes[i];
}
INLINE void store_truncated(int16_t *p, vec a) {
    float lanes[WIDTH];
    store(lanes, a);
    for (int i = 0; i < WIDTH; i++) p[i] = (int16_t)lanes[i];
}
#endif

#define LINE 16 /* floats in a cache line; every row is a whole number of lines */

/* The sum of the lanes of each of `count` vectors, in order. `v` is overwritten, and `sums` is
 * written up to a whole vector. */
INLINE void lane_sums(float *sums, vec *v, const int count) {
    int left = count;
    UNROLL for (int summed = 1; summed < WIDTH; summed *= 2) {
        UNROLL for (int i = 0; i < count; i += 2) {
            vec a = v[i], b = v[i + 1 < left ? i + 1 : i];
            if (i < left) v[i / 2] = summed < 4 ? pair_sums(a, b) : quad_sums(a, b);
        }
        left = (left + 1) / 2;
    }
    UNROLL for (int i = 0; i < left; i++)
        store(sums + i * WIDTH, v[i]);
}

/* sums[i] = row i of `codes` . query, for up to BYTE_ROWS rows. It prefetches `ahead` bytes on.
 * Compilers do vectorise the plain loop, but on x86 their code takes longer to sum its lanes than
 * to run it, so there it is written by hand. */
enum { BYTE_ROWS = 8 };
INLINE void byte_dots(int32_t *sums, const int8_t *codes, int rows, int stride,
                      const int16_t *query, const int ahead) {
    const int8_t *row[BYTE_ROWS];
    UNROLL for (int i = 0; i < BYTE_ROWS; i++)
        row[i] = codes + (i < rows ? i : 0) * (int64_t)stride;
#if defined(X86)
    __m256i s[BYTE_ROWS];
    int64_t d = 0;
#if defined(NTSG_AVX512) /* two LINEs at a time, which may leave one */
#if defined(__GNUC__) /* With the intrinsics' own type, GCC copies a sum after each addition. */
    typedef int32_t sixteen __attribute__((vector_size(64)));
#define RETYPED(type, a) ((type)(a))
#else
    typedef __m512i sixteen;
#define RETYPED(type, a) (a)
#endif
    sixteen wide[BYTE_ROWS];
    UNROLL for (int i = 0; i < BYTE_ROWS; i++) wide[i] = RETYPED(sixteen, _mm512_setzero_si512());
    for (; d + 2 * LINE <= stride; d += 2 * LINE) {
        __m512i part = _mm512_loadu_si512(query + d);
        UNROLL for (int k = 0; ahead && k < 4; k++)
            prefetch(codes + ahead + d * BYTE_ROWS + 64 * k);
        UNROLL for (int i = 0; i < BYTE_ROWS; i++) {
            __m256i bytes = _mm256_loadu_si256((const __m256i *)(row[i] + d));
            __m512i sum = RETYPED(__m512i, wide[i]), entries = _mm512_cvtepi8_epi16(bytes);
            wide[i] = RETYPED(sixteen, _mm512_dpwssd_epi32(sum, entries, part));
            in_register(wide[i]);
        }
    }
    UNROLL for (int i = 0; i < BYTE_ROWS; i++)
        s[i] = _mm256_add_epi32(_mm512_castsi512_si256(RETYPED(__m512i, wide[i])),
                                _mm512_extracti64x4_epi64(RETYPED(__m512i, wide[i]), 1));
#else
    UNROLL for (int i = 0; i < BYTE_ROWS; i++) s[i] = _mm256_setzero_si256();
#endif
    for (; d < stride; d += LINE) {
        __m256i part = _mm256_loadu_si256((const __m256i *)(query + d));
        if (ahead) {
            prefetch(codes + ahead + d * BYTE_ROWS);
            prefetch(codes + ahead + d * BYTE_ROWS + 64);
        }
        UNROLL for (int i = 0; i < BYTE_ROWS; i++) {
            __m128i bytes = _mm_loadu_si128((const __m128i *)(row[i] + d));
            s[i] = _mm256_add_epi32(s[i], _mm256_madd_epi16(_mm256_cvtepi8_epi16(bytes), part));
            in_register(s[i]);
        }
    }
    __m256i first = _mm256_hadd_epi32(_mm256_hadd_epi32(s[0], s[1]), _mm256_hadd_epi32(s[2], s[3]));
    __m256i last = _mm256_hadd_epi32(_mm256_hadd_epi32(s[4], s[5]), _mm256_hadd_epi32(s[6], s[7]));
    __m256i all = _mm256_add_epi32(_mm256_permute2x128_si256(first, last, 0x20),
                                   _mm256_permute2x128_si256(first, last, 0x31));
    _mm256_storeu_si256((__m256i *)sums, all);
#else
    int32_t s[BYTE_ROWS] = {0};
    for (int d = 0; ahead && d < rows * stride; d += 64) prefetch(codes + ahead + d);
    for (int d = 0; d < (stride & -LINE); d++) {
        UNROLL for (int i = 0; i < BYTE_ROWS; i++) s[i] += (int16_t)row[i][d] * query[d];
    }
    memcpy(sums, s, sizeof s);
#endif
}

/* Dot products of a row of bytes with WIDTH others, one in each lane, DOT_GROUP entries at a time.
 * The others' entries lie between 0 and 127, so that AVX2's sums of two products cannot overflow.
 * Where compilers have no products of bytes, the entries are floats, which are just as exact. */
#if defined(X86)
enum { DOT_GROUP = 4 };
typedef int8_t dot_entry;
#if defined(NTSG_AVX512)
typedef __m512i dot_sums;
#else
typedef __m256i dot_sums;
#endif
INLINE const dot_entry *as_dot_entries(dot_entry *buffer, const int8_t *row, int size) {
    return row;
}
INLINE dot_sums no_dots(void) { return X86(set1_epi32)(0); }
INLINE vec dots_as_floats(dot_sums sums) { return X86(cvtepi32_ps)(sums); }
INLINE dot_sums add_dots(dot_sums sums, const dot_entry *others, const dot_entry *row) {
    int32_t group;
    memcpy(&group, row, sizeof group);
#if defined(NTSG_AVX512)
    sums = _mm512_dpbusd_epi32(sums, _mm512_loadu_si512(others), _mm512_set1_epi32(group));
#else
    __m256i pairs =
        _mm256_maddubs_epi16(_mm256_loadu_si256((const __m256i *)others), _mm256_set1_epi32(group));
    sums = _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
#endif
    in_register(sums);
    return sums;
}
#else
enum { DOT_GROUP = 1 };
typedef float dot_entry;
typedef vec dot_sums;
INLINE const dot_entry *as_dot_entries(dot_entry *buffer, const int8_t *row, int size) {
    for (int d = 0; d < size; d++) buffer[d] = row[d];
    return buffer;
}
INLINE dot_sums no_dots(void) { return splat(0); }
INLINE vec dots_as_floats(dot_sums sums) { return sums; }
INLINE dot_sums add_dots(dot_sums sums, const dot_entry *others, const dot_entry *row) {
    return muladd(load(others), splat(*row), sums);
}
#endif

INLINE float greatest_lane(vec a) {
#if defined(NTSG_AVX512)
    return _mm512_reduce_max_ps(a);
#elif defined(NTSG_AVX2)
    __m128 half = _mm_max_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1));
    half = _mm_max_ps(half, _mm_movehl_ps(half, half));
    return _mm_cvtss_f32(_mm_max_ps(half, _mm_movehdup_ps(half)));
#elif WIDTH == 4
    a = maximum(a, (vec){a[2], a[3], a[0], a[1]});
    return a[0] > a[1] ? a[0] : a[1];
#else
    return a;
#endif
}

/* exp(z) as a short series at z / 2^halvings, squared again and again. That needs no table and no
 * integer lanes, and is accurate while the series' argument stays below a half. */
INLINE vec exponential(vec z, const int halvings) {
    vec x = mul(z, splat(1.0f / (1 << halvings))), xx = mul(x, x);
    vec high = muladd(x, splat(1.0f / 120), splat(1.0f / 24));
    vec middle = muladd(x, splat(1.0f / 6), splat(0.5f));
    vec e = muladd(xx, muladd(xx, high, middle), add(x, splat(1)));
    UNROLL for (int i = 0; i < halvings; i++)
        e = mul(e, e);
    return e;
}

INLINE vec clamp(vec z, float limit) { return maximum(splat(-limit), minimum(splat(limit), z)); }

/* Accurate to about 1e-6, and never exactly 0 or 1. */
INLINE vec sigmoid(vec z) {
    return divide(splat(1), add(splat(1), exponential(mul(clamp(z, 15), splat(-1)), 5)));
}

#endif
