#include "analyzer/findings/hang_blame.h"

#include "analyzer/base/compare.h"

/* Reading a kernel is slow, and markers seldom leave more than this to choose from. */
enum {
    MOST_EXAMINED = 64
};

enum rank {
    BEHIND,
    FIRST_BEHIND, /* in its stream: these show how the chain crosses streams */
    ENDS_BY_ITSELF,
    UNMARKED,
    BEFORE_MISSED_MARKER,
    UNMARKED_AND_WAITS,
    RUNS,
    BEFORE_MISSED_MARKER_AND_WAITS,
    RUNS_AND_WAITS,
};

enum nature {
    UNREMARKABLE,
    IS_BRIEF,
    WAITS
};

static enum nature nature_of(const struct model *model, const struct work *work)
{
    const struct operation *operation = work->operation;

    if (!operation)
        return work->function ? UNREMARKABLE : WAITS;
    if (operation_kind(operation) != TRACE_OP_LAUNCH)
        return IS_BRIEF;
    if (operation->call.launch.flags & TRACE_LAUNCH_COLLECTIVE)
        return WAITS;

    const struct footprint *footprint = kernel_reader_footprint(model->kernels, &operation->call);
    unsigned flags = footprint ? footprint->flags : 0;
    if (flags & (FOOTPRINT_POLLS | FOOTPRINT_SLEEPS))
        return WAITS;
    return flags & FOOTPRINT_NO_LOOPS ? IS_BRIEF : UNREMARKABLE;
}

static void rank_candidate(struct work *work, enum nature nature)
{
    bool waits = nature == WAITS;
    const char *detail = NULL;

    if (work->standing == WORK_RUNNING) {
        work->rank = waits ? RUNS_AND_WAITS : RUNS;
        detail = "running";
    } else if (work->standing == WORK_SUSPECT) {
        work->rank = waits                ? BEFORE_MISSED_MARKER_AND_WAITS
                     : nature == IS_BRIEF ? UNMARKED
                                          : BEFORE_MISSED_MARKER;
        detail = waits ? "likely running, since it can wait" : "perhaps running";
    } else {
        work->rank = waits ? UNMARKED_AND_WAITS : nature == IS_BRIEF ? ENDS_BY_ITSELF : UNMARKED;
    }
    work->stands_alone = work->rank > BEFORE_MISSED_MARKER;
    work->detail = work->detail ? work->detail : detail;
}

static int head_first(const void *left, const void *right)
{
    const struct work *a = left, *b = right;

    return a->rank != b->rank ? COMPARE(b->rank, a->rank) : COMPARE(a->tick, b->tick);
}

static void *stream_key(const struct work *work)
{
    return work->operation ? work->operation->timeline : NULL;
}

/* `work` is oldest first. */
static void rank_by_markers(const struct model *model, GArray *work, unsigned candidates)
{
    g_autoptr(GHashTable) held_streams = g_hash_table_new(NULL, NULL);
    unsigned examined = 0;

    for (unsigned i = 0; i < work->len; i++) {
        struct work *each = &g_array_index(work, struct work, i);

        if (each->function && each->function->has_started) {
            each->rank = RUNS_AND_WAITS;
        } else if (each->standing == WORK_NOT_STARTED) {
            each->rank = g_hash_table_add(held_streams, stream_key(each)) ? FIRST_BEHIND : BEHIND;
            each->detail = "not started";
        } else {
            bool is_examined = candidates > 1 && examined++ < MOST_EXAMINED;

            rank_candidate(each, is_examined ? nature_of(model, each) : UNREMARKABLE);
        }
    }
}

void sort_from_head(const struct model *model, GArray *work)
{
    struct work *all = (struct work *)work->data;
    unsigned kept = 0, candidates = 0;

    for (unsigned i = 0; i < work->len; i++) {
        candidates += may_be_running(&all[i]);
        if (all[i].standing != WORK_FINISHED)
            all[kept++] = all[i];
    }
    g_array_sort(g_array_set_size(work, kept), head_first);
    if (!model->progress)
        return;
    rank_by_markers(model, work, candidates);
    g_array_sort(work, head_first);
}
