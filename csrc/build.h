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

#include "cluster.h"
#include "counts.h"
#include "draw.h"
#include "encode.h"
#include "gibbs.h"
#include "infer.h"
#include "join.h"
#include "likeliest.h"
#include "meanings.h"
#include "nearest.h"
#include "pool.h"
#include "posteriors.h"
#include "residuals.h"
#include "scan.h"
#include "sgd.h"
#include "thin.h"

#if defined(TARGET) && defined(__clang__)
#pragma clang attribute pop
#endif

const ntsg_build SYMBOL(NAME) = {
    QUOTED(NAME),
    {
        {"SgdCall", sizeof(ntsg_sgd_call), sgd, sgd_scratch_size},
        {"GibbsCall", sizeof(ntsg_gibbs_call), gibbs, gibbs_scratch_size},
        {"CountCall", sizeof(ntsg_count_call), count_topics, NULL},
        {"InferCall", sizeof(ntsg_infer_call), infer, NULL},
        {"PoolCall", sizeof(ntsg_pool_call), pool, NULL},
        {"ScanCall", sizeof(ntsg_scan_call), scan, NULL},
        {"ResidualSumsCall", sizeof(ntsg_residual_sums_call), residual_sums, NULL},
        {"ResidualDotsCall", sizeof(ntsg_residual_dots_call), residual_dots, NULL},
        {"NearestCall", sizeof(ntsg_nearest_call), nearest, NULL},
        {"EncodeCall", sizeof(ntsg_encode_call), encode, NULL},
        {"PosteriorsCall", sizeof(ntsg_posteriors_call), posteriors, NULL},
        {"LikeliestCall", sizeof(ntsg_likeliest_call), likeliest, NULL},
        {"MeaningsCall", sizeof(ntsg_meanings_call), meanings, NULL},
        {"DrawCall", sizeof(ntsg_draw_call), draw, NULL},
        {"ThinCall", sizeof(ntsg_thin_call), thin, thin_scratch_size},
        {"ClusterCall", sizeof(ntsg_cluster_call), cluster, cluster_scratch_size},
        {"JoinCall", sizeof(ntsg_join_call), join, join_scratch_size},
    },
};
