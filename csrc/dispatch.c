/* Which builds of the kernels this CPU and its operating system can run. */
#include "kernels.h"

#if defined(NTSG_X86) && defined(_WIN32)
#include <intrin.h>
#include <windows.h>
/* Windows has no flag for FMA, which comes with AVX2, nor for the extensions of AVX-512. */
static int has_bw_and_vnni(void) {
    int registers[4];
    __cpuidex(registers, 7, 0);
    return (registers[1] >> 30 & 1) && (registers[2] >> 11 & 1);
}
#define HAS_AVX2 IsProcessorFeaturePresent(PF_AVX2_INSTRUCTIONS_AVAILABLE)
#define HAS_AVX512                                                                                 \
    (IsProcessorFeaturePresent(PF_AVX512F_INSTRUCTIONS_AVAILABLE) && has_bw_and_vnni())
#else
#define HAS(feature) __builtin_cpu_supports(feature)
#define HAS_AVX2 (HAS("avx2") && HAS("fma"))
#define HAS_AVX512 (HAS("avx512f") && HAS("avx512bw") && HAS("avx512vnni"))
#endif

const ntsg_build *ntsg_supported(int index) {
#if defined(NTSG_X86)
    if (HAS_AVX2 && HAS_AVX512 && index-- == 0) return &ntsg_avx512;
    if (HAS_AVX2 && index-- == 0) return &ntsg_avx2;
#endif
    return index == 0 ? &ntsg_portable : NULL;
}
