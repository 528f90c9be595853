#include "preload/markers/pages.h"

#include "preload/cuda/driver.h"
#include "preload/util/base.h"
#include "trace/progress.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
    WORDS_SIZE = TRACE_PROGRESS_STREAMS * sizeof(uint64_t)
};

static struct marker_page *newest_page;

/* By id, since a context keeps its handle through a reset and loses what it has registered. */
static const struct marker_page *page_of(unsigned long long context_id)
{
    const struct marker_page *page = load_acquire(&newest_page);

    while (page && page->context_id != context_id)
        page = page->older;
    return page;
}

static CUdeviceptr register_words(CUcontext context, uint64_t *words)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    CUdeviceptr on_device = 0;

    if (!driver_answers(cuCtxPushCurrent_v2, context))
        return 0;
    /* In any other mode, this would break another thread's capture. */
    if (driver_answers(cuThreadExchangeStreamCaptureMode, &mode)) {
        if (!driver_answers(cuMemHostRegister_v2, words, WORDS_SIZE, CU_MEMHOSTREGISTER_DEVICEMAP) ||
            !driver_answers(cuMemHostGetDevicePointer_v2, &on_device, words, 0))
            on_device = 0;
        driver()->cuThreadExchangeStreamCaptureMode(&mode);
    }
    driver()->cuCtxPopCurrent_v2(&context);
    return on_device;
}

void marker_pages_add(CUcontext context, CUdevice primary_of)
{
    unsigned long long id;

    if (!driver()->cuStreamWriteValue64_v2 || !driver_answers(cuCtxGetId, context, &id) || page_of(id))
        return;

    struct marker_page *page = malloc(sizeof *page);
    void *words = page ? mmap(NULL, WORDS_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                       : MAP_FAILED;
    if (words == MAP_FAILED) {
        free(page);
        return;
    }
    /* After a fork, copy-on-write would part the CPU's page from the GPU's. */
    madvise(words, WORDS_SIZE, MADV_DONTFORK);
    *page = (struct marker_page){
        id, context, primary_of, .words = words, register_words(context, words), load_relaxed(&newest_page)};
    while (!__atomic_compare_exchange_n(&newest_page, &page->older, page, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
}

void marker_pages_end(CUcontext context, CUdevice primary_of)
{
    for (struct marker_page *page = load_acquire(&newest_page); page; page = page->older)
        if (context ? page->context == context : page->primary_of == primary_of)
            store_relaxed(&page->has_ended, true);
}

const struct marker_page *marker_page_for(CUstream stream)
{
    CUstreamCaptureStatus status;
    CUcontext current, home;
    unsigned long long id;

    /* First, since other questions about a capturing stream may break its capture. */
    if (!driver_answers(cuStreamIsCapturing, stream, &status) || status != CU_STREAM_CAPTURE_STATUS_NONE)
        return NULL;
    if (!driver_answers(cuCtxGetCurrent, &current) || !driver_answers(cuStreamGetCtx, stream, &home) ||
        home != current || !driver_answers(cuCtxGetId, home, &id))
        return NULL;

    const struct marker_page *page = page_of(id);
    return page && page->on_device && !load_relaxed(&page->has_ended) ? page : NULL;
}
