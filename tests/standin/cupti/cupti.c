// CUPTI's callback API: it only fills in the driver's tools table.
#include "../signature.h"
#include "callback_names.h"

#include <dlfcn.h>

// By dlsym, as the real one does, so that a recorder which loads CUPTI inside dlsym is re-entered.
static struct tools *find_tools(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    __typeof__(&cuGetExportTable) get_table = driver ? dlsym(driver, "cuGetExportTable") : NULL;
    const void *table = NULL;
    if (get_table)
        get_table(&table, TOOLS_TABLE_ID);
    return (struct tools *)table;
}

static bool is_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    return domain > CUPTI_CB_DOMAIN_INVALID && domain < CUPTI_CB_DOMAIN_SIZE && id < TOOLS_CALLBACK_IDS;
}

EXPORT CUptiResult cuptiGetVersion(uint32_t *version)
{
    if (!version)
        return CUPTI_ERROR_INVALID_PARAMETER;
    *version = CUPTI_API_VERSION;
    return CUPTI_SUCCESS;
}

EXPORT CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name)
{
    if (!name || !is_callback(domain, id) || !callback_names[domain][id])
        return CUPTI_ERROR_INVALID_PARAMETER;
    *name = callback_names[domain][id];
    return CUPTI_SUCCESS;
}

EXPORT CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback,
                                  void *user_data)
{
    if (!handle || !callback)
        return CUPTI_ERROR_INVALID_PARAMETER;
    struct tools *tools = find_tools();
    if (!tools)
        return CUPTI_ERROR_NOT_INITIALIZED;
    CUpti_CallbackFunc nobody = NULL;
    if (!atomic_compare_exchange_strong(&tools->subscriber, &nobody, callback))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    tools->user_data = user_data;
    *handle = (CUpti_SubscriberHandle)tools;
    return CUPTI_SUCCESS;
}

static CUptiResult enable_range(bool enable, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain,
                                CUpti_CallbackId first, CUpti_CallbackId last)
{
    struct tools *tools = (struct tools *)handle;
    if (!tools || !tools->subscriber || !is_callback(domain, last))
        return CUPTI_ERROR_INVALID_PARAMETER;
    for (CUpti_CallbackId id = first; id <= last; id++)
        tools->enabled[domain][id] = enable;
    return CUPTI_SUCCESS;
}

EXPORT CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
                                       CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    return enable_range(enable, handle, domain, id, id);
}

EXPORT CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle handle,
                                     CUpti_CallbackDomain domain)
{
    return enable_range(enable, handle, domain, 0, TOOLS_CALLBACK_IDS - 1);
}

EXPORT CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle)
{
    for (int domain = CUPTI_CB_DOMAIN_INVALID + 1; domain < CUPTI_CB_DOMAIN_SIZE; domain++)
        TRY(enable_range(false, handle, domain, 0, TOOLS_CALLBACK_IDS - 1));
    ((struct tools *)handle)->subscriber = NULL;
    return CUPTI_SUCCESS;
}
