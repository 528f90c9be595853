#include "analyzer/views/records.h"

bool is_call_of_program(GHashTable *last_calls, const struct call *call)
{
    void *thread = GUINT_TO_POINTER(call->head.thread), *api = GUINT_TO_POINTER(call->head.api);

    switch (call->head.record.op) {
    case TRACE_OP_THREAD_EXIT:
        g_hash_table_remove(last_calls, thread);
        return false;
    case TRACE_OP_HOST_FUNCTION_START:
    case TRACE_OP_HOST_FUNCTION_END:
    case TRACE_OP_MEASURED:
    case TRACE_OP_HOST_ACCESS:
    case TRACE_OP_HOST_ORDER:
        return false;
    case TRACE_OP_NODE_MADE:
    case TRACE_OP_GRAPH_NODE:
    case TRACE_OP_GRAPH_EDGES:
        return g_hash_table_lookup(last_calls, thread) != api;
    default:
        g_hash_table_insert(last_calls, thread, api);
        return true;
    }
}
