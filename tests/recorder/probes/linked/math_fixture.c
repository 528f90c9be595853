#include "tests/recorder/probes/linked/math_fixture.h"

#include <dlfcn.h>

void *math;
struct standin_math *math_settings;
static CUfunction bare;

void launch_bare(void)
{
    OK(cuLaunchKernel(bare, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL));
}

void set_up_math(void)
{
    set_up();
    OK(cuModuleGetFunction(&bare, module, "bare"));
    math = open_library("libcublas.so.13", RTLD_LOCAL);
    math_settings = find_symbol(math, "standin_math");
    math_settings->work = launch_bare;
}
