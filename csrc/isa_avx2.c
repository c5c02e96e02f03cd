#include "kernels.h"
#if defined(NTSG_X86)
#define NTSG_AVX2
#define NAME avx2
#define TARGET "avx2,fma,popcnt"
#include "build.h"
#endif
