/* One build of all kernels. Each isa_*.c defines NAME and, on x86, TARGET, then includes this. */
#include <math.h>
#include <string.h>

#include "kernels.h"

#define QUOTE(text) #text
#define PRAGMA(text) _Pragma(QUOTE(text))
#define QUOTED(text) QUOTE(text)
#define JOIN(a, b) a##b
#define SYMBOL(name) JOIN(ntsg_, name)

#if defined(TARGET) && defined(__clang__)
#include <immintrin.h>
PRAGMA(clang attribute push(__attribute__((target(TARGET))), apply_to = function))
#elif defined(TARGET) && defined(__GNUC__)
PRAGMA(GCC target(TARGET))
#endif

#include "assign.h"
#include "encode.h"
#include "gibbs.h"
#include "infer.h"
#include "interpret.h"
#include "nearest.h"
#include "pool.h"
#include "scan.h"
#include "sgd.h"
#include "weigh.h"

#if defined(TARGET) && defined(__clang__)
#pragma clang attribute pop
#endif

const ntsg_kernels SYMBOL(NAME) = {
    QUOTED(NAME), sgd_scratch, sgd, sizeof(sampler), gibbs, infer, pool, scan, nearest,
    encode, weigh, interpret, assign,
};
