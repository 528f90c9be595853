#include "analyzer/views/timeline/lanes.h"

struct lane {
    uint64_t next_start;
    unsigned depth;
    uint64_t ends[DEEPEST_NESTING]; /* of the latest span and those around it, outermost first */
};

GArray *lanes_new(void)
{
    return g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct lane)), 1);
}

bool lanes_place(GArray *lanes, uint64_t start, uint64_t end, unsigned *lane)
{
    for (*lane = 0; *lane < MOST_LANES; ++*lane) {
        g_array_set_size(lanes, MAX(lanes->len, *lane + 1));

        struct lane *tried = &g_array_index(lanes, struct lane, *lane);
        unsigned depth = tried->depth;

        while (depth && tried->ends[depth - 1] <= start)
            depth--;
        if (start < tried->next_start || (depth && end > tried->ends[depth - 1]))
            continue;
        if (depth == DEEPEST_NESTING)
            return false;
        tried->ends[depth] = end;
        tried->depth = depth + 1;
        tried->next_start = start + 1;
        return true;
    }
    *lane = 0;
    return false;
}
