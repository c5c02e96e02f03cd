/* Which builds of the kernels this CPU and its operating system can run. */
#include "kernels.h"

#if defined(NTSG_X86) && defined(_MSC_VER)
#include <windows.h>
/* Windows has no flag for FMA, which comes with AVX2, nor for BW, which only the Xeon Phi lacks. */
#define HAS_AVX2 IsProcessorFeaturePresent(PF_AVX2_INSTRUCTIONS_AVAILABLE)
#define HAS_AVX512 IsProcessorFeaturePresent(PF_AVX512F_INSTRUCTIONS_AVAILABLE)
#else
#define HAS_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#define HAS_AVX512 (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw"))
#endif

const ntsg_build *ntsg_supported(int index) {
#if defined(NTSG_X86)
    if (HAS_AVX2 && HAS_AVX512 && index-- == 0) return &ntsg_avx512;
    if (HAS_AVX2 && index-- == 0) return &ntsg_avx2;
#endif
    return index == 0 ? &ntsg_portable : NULL;
}
