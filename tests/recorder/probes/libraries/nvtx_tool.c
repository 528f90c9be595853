/* Another NVTX tool, as a profiler would inject it. */
#include <nvtx3/nvToolsExt.h>

static int push(const char *name)
{
    (void)name;
    return 77;
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable places;

    if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &places, NULL))
        return 0;
    *places[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)push;
    return 1;
}
