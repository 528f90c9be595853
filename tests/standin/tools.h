// The private table through which CUPTI reaches the driver and every runtime in the process.
// The driver owns it and hands it out by cuGetExportTable.
#ifndef STANDIN_TOOLS_H
#define STANDIN_TOOLS_H

#include <cuda.h>
#include <cupti.h>
#include <stdatomic.h>
#include <stdbool.h>

#define TOOLS_TABLE_ID (&(const CUuuid){"stand-in tools"})

enum {
    TOOLS_CALLBACK_IDS = 1024
};

struct tools {
    _Atomic(CUpti_CallbackFunc) subscriber;
    _Atomic(void *) user_data;
    atomic_uint last_correlation_id;
    atomic_bool enabled[CUPTI_CB_DOMAIN_SIZE][TOOLS_CALLBACK_IDS];
};

static inline bool tools_enabled(struct tools *tools, CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    return tools && tools->enabled[domain][id];
}

static inline void tools_notify(struct tools *tools, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                const void *data)
{
    CUpti_CallbackFunc subscriber = tools->subscriber;
    if (subscriber && tools_enabled(tools, domain, id))
        subscriber(tools->user_data, domain, id, data);
}

#endif
