#include "analyzer/base/columns.h"

#include <glib.h>

static uint64_t common_period(uint64_t a, uint64_t b)
{
    return !b || a == b ? a : common_period(b, a % b);
}

struct columns columns_of(const struct extent *extent)
{
    return (struct columns){extent->start, extent->start + extent->width,
                            common_period(extent->pitch, extent->slice_pitch)};
}

struct columns columns_join(struct columns a, struct columns b)
{
    return (struct columns){MIN(a.start, b.start), MAX(a.end, b.end), common_period(a.period, b.period)};
}

bool columns_may_meet(struct columns a, struct columns b)
{
    uint64_t period = common_period(a.period, b.period);

    if (!period)
        return a.start < b.end && b.start < a.end;

    uint64_t a_column = a.start % period, b_column = b.start % period;
    uint64_t distance = b_column - a_column + (b_column < a_column ? period : 0);
    return distance < a.end - a.start || period - distance < b.end - b.start;
}
