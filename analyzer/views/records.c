#include "analyzer/views/records.h"

bool is_call_of_program(GHashTable *last_calls, const struct call *call)
{
    void *thread = GUINT_TO_POINTER(call->head.thread), *api = GUINT_TO_POINTER(call->head.api);

    enum trace_op op = call->head.record.op;

    if (op == TRACE_OP_THREAD_EXIT)
        g_hash_table_remove(last_calls, thread);
    if (op_is(op, OP_RECORDERS_OWN))
        return false;
    if (op_is(op, OP_DESCRIBES_GRAPH))
        return g_hash_table_lookup(last_calls, thread) != api;
    g_hash_table_insert(last_calls, thread, api);
    return true;
}
