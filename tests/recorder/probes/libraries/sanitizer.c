/* A Sanitizer API that reports the loads that a probe tells it of, and counts the modules that are patched.
 */
#include "preload/exact/kernels/sanitizer_abi.h"

static tool_callback_function *subscriber;
int patched_modules, patches_error;

void report_load(const struct tool_module *module)
{
    subscriber(NULL, DOMAIN_RESOURCE, RESOURCE_MODULE_LOADED, module);
}

int sanitizerSubscribe(void **handle, tool_callback_function *callback)
{
    *handle = &subscriber;
    subscriber = callback;
    return 0;
}

int sanitizerAddPatches(void)
{
    return patches_error;
}

int sanitizerPatchModule(void)
{
    patched_modules++;
    return 0;
}

static int succeed(void)
{
    return 0;
}

__attribute__((alias("succeed"))) int sanitizerUnsubscribe(void), sanitizerEnableCallback(void),
    sanitizerPatchInstructions(void), sanitizerSetLaunchCallbackData(void);
