/* What most scenarios of a program linked with CUDA start from. */
#ifndef TESTS_RECORDER_PROBES_LINKED_FIXTURE_H
#define TESTS_RECORDER_PROBES_LINKED_FIXTURE_H

#include "tests/recorder/probes/probe.h"

#include <cuda.h>
#include <sys/types.h>

enum {
    BUFFER_SIZE = 4096
};

extern CUcontext context;
extern CUstream stream;
extern CUevent event;
extern CUmodule module;
extern CUdeviceptr first, second, managed;
extern void *pinned, *pageable;

/* Makes and names all of the above, then calls start_comparing. */
void set_up(void);

/* Makes a call that tells the test to ignore those before it. */
void start_comparing(void);

/* A memset of `first` that the trace is expected to hold. */
void clear_bytes(size_t count);

const char *kernel_image_path(void);
/* The path is good until the next call. */
const char *beside_kernel_image(const char *name);

/* A function of the driver, as code that bypasses the hooks gets it. */
void *find_unhooked(const char *name);
#define FIND_UNHOOKED(function) ((__typeof__(&(function)))find_unhooked(#function))

/* Waits for the thread to end. */
void run_in_thread(void *(*work)(void *), void *argument);

void wait_for_success(pid_t child);

#endif
