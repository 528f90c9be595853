/* The NVTX ranges that are open on the calling thread. */
#ifndef PRELOAD_NVTX_OPEN_RANGES_H
#define PRELOAD_NVTX_OPEN_RANGES_H

#include "preload/util/base.h"

enum {
    LARGEST_ENCODING = 256
};

/* Each domain nests by itself. Both give the range's depth there, from 0, or a negative number. */
int ranges_push(const void *domain, const char *name);
int ranges_pop(const void *domain);

/* Such a range is around the calls of the thread that starts it, until any thread ends it. */
uint64_t ranges_start(const char *name);
void ranges_end(uint64_t id);

/* What a call ends with, as trace/names.h describes it. */
struct encoded_ranges {
    const char *bytes;
    size_t size; /* 0 outside any range */
};

/* For a thread that has `self.ranges`. */
struct encoded_ranges ranges_encoded(void);

#endif
