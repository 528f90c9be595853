/* A thread's lanes, caches and buffers: too large for thread-local storage. */
#ifndef PRELOAD_WRITER_WORKSPACE_H
#define PRELOAD_WRITER_WORKSPACE_H

#include "preload/ring/ring.h"
#include "preload/state/thread.h"
#include "preload/writer/clock.h"
#include "preload/writer/launch_delta.h"
#include "preload/writer/query_dedup.h"
#include "preload/writer/sites.h"
#include "trace/library.h"

/* When a thread ends, the next one inherits its half-full chunks and warm caches. */
struct workspace {
    struct query_dedup queries;
    /* What every call reads lies here, from the end of that to the start of `sites`. */
    unsigned ring; /* its number */
    struct lane calls, state;
    struct clock clock;
    struct sites sites;

    struct cache kernels;
    struct patterns patterns;
    /* Before it is shortened. */
    uint64_t launch[(TRACE_LAUNCH_MAX + LAUNCH_SLACK) / 8] __attribute__((aligned(CACHE_LINE_BYTES)));
    struct shared_call shared; /* takes a record when its lane has no chunk */
    uint64_t draft[TRACE_CHUNK_SIZE / 8];
    struct workspace *next_idle;
};

/* False if the thread has none, or only its copy from before a fork, or if the recording has stopped. */
static inline bool workspace_is_current(void)
{
    return likely(self.workspace) && likely(self.workspace->ring == ring_number());
}

/* Before a process opens its trace: forgets those of any ancestor. */
void workspace_reset(void);

/* Gives the thread a workspace. `at_exit` runs when the thread ends, before it is taken back. */
bool workspace_attach(void (*at_exit)(void));

#endif
