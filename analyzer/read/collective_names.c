#include "analyzer/read/collective_names.h"

#include "trace/collective.h"

#include <glib.h>

const char *element_type_name(unsigned type)
{
#define TYPE(text, bytes) text,
    static const char *const names[] = {TRACE_ELEMENT_TYPES(TYPE)};
#undef TYPE

    return type < G_N_ELEMENTS(names) ? names[type] : "a newer type";
}

const char *reduction_name(unsigned reduction)
{
    static const char *const names[TRACE_REDUCTION_CUSTOM] = {"sum", "product", "max", "min", "average"};

    return reduction < TRACE_REDUCTION_CUSTOM ? names[reduction] : "scaled sum";
}

const char *nccl_result_name(uint32_t result)
{
    static const char *const names[] = {"ncclSuccess",       "ncclUnhandledCudaError", "ncclSystemError",
                                        "ncclInternalError", "ncclInvalidArgument",    "ncclInvalidUsage",
                                        "ncclRemoteError",   "ncclInProgress",         "ncclTimeout"};

    return result < G_N_ELEMENTS(names) ? names[result] : "an unknown error";
}

char *communicator_name(uint64_t identity)
{
    return g_strdup_printf("%06x", (unsigned)(identity >> 40));
}
