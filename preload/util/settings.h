/* The CUDATRACE_* variables, as they were at the first CUDA call. */
#ifndef PRELOAD_UTIL_SETTINGS_H
#define PRELOAD_UTIL_SETTINGS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

enum marker_density {
    MARKERS_OFF,
    MARKERS_SPARSE,
    MARKERS_ALL,
};

enum guard_level {
    GUARD_NOTHING,
    GUARD_COPIES, /* the pinned memory of asynchronous copies, where a correct program never meets a guard */
    GUARD_ALL,
};

struct settings {
    char folder[PATH_MAX]; /* absolute, since the program may change directory */
    uint64_t max_size;     /* 0: no limit */
    bool cupti;
    enum marker_density markers;
    bool exact;
    enum guard_level guards;
    const char *exact_kernels; /* a regular expression; NULL for all */
};

/* The first call names any bad value, so that a process without CUDA stays silent. */
const struct settings *settings_get(void);

struct exact_mode {
    bool is_on;
    enum guard_level guards;
};

/* What `exact` and `guards` will be. Silent, so it can be asked before the process uses CUDA. */
struct exact_mode settings_peek(void);

/* Silent too. */
bool settings_want_nvtx(void);

#endif
