#include "analyzer/views/caveats.h"

GPtrArray *list_missing_calls(const struct trace_facts *facts)
{
    GPtrArray *phrases = g_ptr_array_new();

    if (facts->header.horizon)
        g_ptr_array_add(phrases, "wrapped: of its oldest calls, only some that create or end objects remain");
    if (facts->header.forgotten_objects || facts->header.flags & TRACE_FILE_TORN)
        g_ptr_array_add(phrases, "may lack the calls that made some live objects");
    if (facts->damaged)
        g_ptr_array_add(phrases, "is cut or damaged after these calls");
    else if (facts->header.flags & TRACE_FILE_STOPPED)
        g_ptr_array_add(phrases, "ends before its process did: the recorder stopped");
    return phrases;
}
