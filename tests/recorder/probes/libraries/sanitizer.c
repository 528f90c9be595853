/* A Sanitizer API that reports the loads that a probe tells it of, and counts the patched modules. */
#include "preload/exact/kernels/sanitizer_abi.h"

#include <stdio.h>

static tool_callback_function *subscriber;
int patched_modules, patches_error;

void report_load(const struct tool_module *module)
{
    subscriber(NULL, DOMAIN_RESOURCE, RESOURCE_MODULE_LOADED, module);
}

__attribute__((destructor)) static void shut_down(void)
{
    puts("sanitizer shut down");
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

int sanitizerUnsubscribe(void)
{
    subscriber = NULL;
    return 0;
}

__attribute__((alias("succeed"))) int sanitizerEnableCallback(void), sanitizerPatchInstructions(void),
    sanitizerSetLaunchCallbackData(void);
