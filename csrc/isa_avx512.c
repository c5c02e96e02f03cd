#include "kernels.h"
#if defined(NTSG_X86)
#define NTSG_AVX512
#define NAME avx512
#define TARGET "avx512f,avx512bw,avx512vnni,avx2,fma,popcnt,prfchw"
#include "build.h"
#endif
