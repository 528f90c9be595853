#include "analyzer/findings/results.h"

static void post_mortem_free(struct post_mortem *post_mortem)
{
    if (!post_mortem)
        return;
    for (unsigned i = 0; i < post_mortem->calls->len; i++) {
        struct open_call *call = &g_array_index(post_mortem->calls, struct open_call, i);

        g_free(call->site.place);
        g_array_unref(call->awaited.sites);
    }
    g_array_unref(post_mortem->calls);
    g_array_unref(post_mortem->unfinished.sites);
    g_free(post_mortem);
}

void gap_free(void *gap)
{
    g_free(((struct gap *)gap)->subject);
    g_free(gap);
}

void analysis_free(struct analysis *analysis)
{
    g_ptr_array_unref(analysis->findings);
    g_ptr_array_unref(analysis->gaps);
    post_mortem_free(analysis->post_mortem);
    process_summary_free(analysis->summary);
    g_clear_pointer(&analysis->diagrams, g_ptr_array_unref);
    g_free(analysis);
}
