/* Queries against rows of bytes, which take a quarter of the memory traffic of floats. */
#include "simd.h"

enum { SCANNED = 8 /* rows at a time */, BYTES_AHEAD = 4096, RANGES_AHEAD = 4 };

INLINE void scan_rows(const int8_t *codes, const int count, int stride, const float *query,
                      float *dots) {
    vec sum[SCANNED];
    float sums[LINE];
    UNROLL for (int i = 0; i < count; i++)
        sum[i] = splat(0);
    for (int d = 0; d < stride; d += WIDTH) {
        UNROLL for (int i = 0; i < count; i++)
            sum[i] = muladd(load_bytes(codes + i * stride + d), load(query + d), sum[i]);
    }
    lane_sums(sums, sum, count);
    memcpy(dots, sums, count * sizeof(float));
}

INLINE void scan_range(const int8_t *codes, int64_t rows, int32_t stride, const float *query,
                       float *dots) {
    int64_t row = 0;
    for (int64_t fetched = 0; row + SCANNED <= rows; row += SCANNED) {
        int64_t wanted = (row + SCANNED) * stride + BYTES_AHEAD;
        for (; fetched < wanted && fetched < rows * stride; fetched += 64)
            prefetch(codes + fetched);
        scan_rows(codes + row * stride, SCANNED, stride, query, dots + row);
    }
    for (; row < rows; row++) scan_rows(codes + row * stride, 1, stride, query, dots + row);
}

static void scan(const int8_t *codes, int32_t stride, const int64_t *ranges, int64_t count,
                 const float *queries, float *dots) {
    for (int64_t i = 0; i < count; i++) {
        const int64_t *range = ranges + 2 * i;
        const int64_t *next = i + RANGES_AHEAD < count ? range + 2 * RANGES_AHEAD : range;
        int64_t bytes = (next[1] - next[0]) * stride, rows = range[1] - range[0];
        for (int64_t d = 0; d < bytes && d < BYTES_AHEAD; d += 64)
            prefetch(codes + next[0] * stride + d);
        scan_range(codes + range[0] * stride, rows, stride, queries + i * stride, dots);
        dots += rows;
    }
}
