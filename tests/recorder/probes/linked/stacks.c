/* One call under each kind of frame, with the stack that glibc finds there. */
#include "tests/recorder/probes/linked/fixture.h"

#include <alloca.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define OWN_FRAME     __attribute__((noinline)) static
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static volatile size_t unknown_size = 100;
static bool through_runtime;

/* Prints its callers: the first frame differs, since backtrace is called from another place. */
OWN_FRAME void call_and_print_stack(void)
{
    void *frames[256];
    int count = backtrace(frames, sizeof frames / sizeof *frames);

    OK(through_runtime ? (int)cudaDeviceSynchronize() : (int)cuCtxSynchronize());
    for (int i = 1; i < count; i++) {
        struct link_map *map;
        Dl_info info;

        REQUIRE(dladdr1(frames[i], &info, (void **)&map, RTLD_DL_LINKMAP));
        printf("frame %s %jx\n", basename(info.dli_fname), (uintmax_t)frames[i] - map->l_addr);
    }
}

OWN_FRAME void with_frame_pointer(void (*next)(void))
{
    KEEP(alloca(unknown_size));
    next();
}

OWN_FRAME void with_realigned_frame(void)
{
    _Alignas(128) char aligned[128];

    KEEP(aligned);
    KEEP(alloca(unknown_size));
    with_frame_pointer(call_and_print_stack);
}

OWN_FRAME void recurse(int depth)
{
    if (depth)
        recurse(depth - 1);
    else
        call_and_print_stack();
    KEEP(&depth);
}

OWN_FRAME void wander(unsigned route, int depth);

/* The two have frames of one size, so different stacks end at the same place. */
OWN_FRAME void turn_left(unsigned route, int depth)
{
    wander(route, depth);
    __asm__ volatile("nop");
}

OWN_FRAME void turn_right(unsigned route, int depth)
{
    wander(route, depth);
    __asm__ volatile("nop; nop");
}

/* A frame of varying size leaves stale return addresses where another stack had its own. */
OWN_FRAME void wander(unsigned route, int depth)
{
    KEEP(alloca(route & 2 ? 16 : 144));
    if (depth)
        (route & 1 ? turn_left : turn_right)(route >> 2, depth - 1);
    else
        call_and_print_stack();
    KEEP(&depth);
}

SCENARIO(many_similar_stacks)
{
    unsigned seed = 1;

    set_up();
    for (int i = 0; i < 1500; i++)
        wander(rand_r(&seed), 4);
}

SCENARIO(optimized_frames)
{
    set_up();
    recurse(5);
}

SCENARIO(very_deep_stack)
{
    set_up();
    recurse(100);
}

SCENARIO(frame_pointers)
{
    set_up();
    with_frame_pointer(call_and_print_stack);
}

SCENARIO(realigned_frame)
{
    set_up();
    with_frame_pointer(with_realigned_frame);
}

SCENARIO(runtime_frames)
{
    through_runtime = true;
    realigned_frame();
}

static void *bind_and_call(void *unused)
{
    OK(cuCtxSetCurrent(context));
    with_realigned_frame();
    return unused;
}

SCENARIO(thread_stack)
{
    set_up();
    run_in_thread(bind_and_call, NULL);
}

SCENARIO(coroutine_stack)
{
    static char stack[1 << 18];
    static ucontext_t home, coroutine;

    set_up();
    OK(getcontext(&coroutine));
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &home;
    makecontext(&coroutine, with_realigned_frame, 0);
    OK(swapcontext(&home, &coroutine));
}
