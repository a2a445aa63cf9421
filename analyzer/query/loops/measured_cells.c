#include "analyzer/query/loops/measured_cells.h"

#include <math.h>

#define GIGA 1e9

/* Work that only some iterations do may be left out of a rate if it is no more than this part. */
#define MOST_CONDITIONAL_SHARE 0.05

static double known(double figure)
{
    return figure > 0 ? figure : NAN;
}

static double certain(double always, double sometimes)
{
    return sometimes <= MOST_CONDITIONAL_SHARE * always ? always : NAN;
}

struct measured_cells measured_cells_of(const struct loop *loop, const struct loop_figures *figures,
                                        double callee_share, bool was_measured)
{
    enum loop_limit limit =
        was_measured ? loop_limit_find(loop, figures, callee_share) : LIMIT_UNKNOWN;
    bool is_whole = figures->samples > 0 && loop->calls == 0 && loop_is_innermost(loop);
    double flops = is_whole ? certain(figures->flops, figures->conditional_flops) : NAN;
    double bytes = is_whole ? certain(figures->accessed_bytes, figures->conditional_bytes) : NAN;
    double rate = known(figures->iterations_per_s);
    return (struct measured_cells){
        .trip_count = known(round(figures->trip_count)),
        .stride_bytes = known(figures->stride_bytes),
        .indirect_accesses = figures->samples > 0 ? figures->indirect_accesses : NAN,
        .footprint_bytes = known(round(figures->footprint_bytes)),
        .iterations_per_s = round(rate),
        .gflops = rate * flops / GIGA,
        .gbytes_per_s = rate * bytes / GIGA,
        .flops_per_byte = flops / known(bytes),
        .fits_in = loop_data_level(figures, figures->footprint_bytes),
        .limit = was_measured ? loop_limit_name(limit) : NULL,
        .limit_kind = limit,
        .speedup = loop_limit_speedup(limit, loop, figures),
        .sparse_stride_bytes = figures->sparse_stride_bytes,
        .indirect_footprint_bytes = figures->indirect_footprint_bytes,
        .chain_cycles = figures->chain_cycles,
        .is_reduction = figures->is_reduction != 0,
    };
}
