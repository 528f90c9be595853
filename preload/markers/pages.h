/* For each context, the page of host memory that its markers write to. */
#ifndef PRELOAD_MARKERS_PAGES_H
#define PRELOAD_MARKERS_PAGES_H

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * CUDA will not register a file on disk, so this is no part of the trace. Nor is it CUDA's memory, which a
 * reset would unmap under the heartbeat. It is never reused, nor freed.
 */
struct marker_page {
    unsigned long long context_id;
    CUcontext context;
    CUdevice primary_of; /* NOT_PRIMARY for a context that the program made */
    bool has_ended;      /* with its context, and that context's events */
    uint64_t *words;
    CUdeviceptr on_device; /* 0 if it could not be registered */
    struct marker_page *older;
};

enum {
    NOT_PRIMARY = -1
};

/* For a context that has just been made: nothing runs in it yet that registering memory could wait for. */
void marker_pages_add(CUcontext context, CUdevice primary_of);

/* By handle, or with NULL by the device whose primary context it was. */
void marker_pages_end(CUcontext context, CUdevice primary_of);

/* NULL unless the stream is running its work, in the current context, and that can take markers. */
const struct marker_page *marker_page_for(CUstream stream);

#endif
