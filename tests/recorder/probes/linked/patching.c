/* Which modules exact mode patches, with the Sanitizer API of libraries/sanitizer.c. */
#include "preload/exact/kernels/sanitizer_abi.h"
#include "tests/recorder/probes/linked/fixture.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static void load_module(int error)
{
    static unsigned char cubin[1 << 20];
    const char *image = kernel_image_path();
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%.*s/libsanitizer-public.so", (int)(strrchr(image, '/') - image), image);

    void *sanitizer = open_library(path, RTLD_LOCAL);
    FILE *file = fopen(image, "rb");
    REQUIRE(file);

    size_t size = fread(cubin, 1, sizeof cubin, file);
    void (*report_load)(const struct tool_module *) = find_symbol(sanitizer, "report_load");
    OK(fclose(file));
    OK(setenv("CUDATRACE_EXACT", "1", true));
    set_up();
    *(int *)find_symbol(sanitizer, "patches_error") = error;
    report_load(&(struct tool_module){context, module, size, cubin});
    printf("patched %d\n", *(int *)find_symbol(sanitizer, "patched_modules"));
}

SCENARIO(module_for_exact_mode)
{
    load_module(0);
}

SCENARIO(patches_do_not_load)
{
    load_module(7);
}
