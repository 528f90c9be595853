/* Walks the calls in a chunk. The file is not the recorder's alone, so sizes are checked. */
#ifndef PRELOAD_RING_CHUNK_H
#define PRELOAD_RING_CHUNK_H

#include "preload/util/base.h"
#include "trace/calls.h"

struct calls {
    unsigned char *at;
    size_t left; /* bytes */
};

static inline struct calls calls_in(struct trace_chunk *chunk)
{
    size_t used = load_acquire(&chunk->used);

    return (struct calls){chunk->records, used <= TRACE_CHUNK_CAPACITY ? used : 0};
}

static inline struct trace_call *next_call(struct calls *calls)
{
    struct trace_call *call = (struct trace_call *)calls->at;
    size_t size = calls->left ? trace_record_size(&call->record) : 0;

    if (!size || size > calls->left)
        return NULL;
    calls->at += size;
    calls->left -= size;
    return call;
}

#endif
