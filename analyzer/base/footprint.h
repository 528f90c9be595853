/* What one launch does to memory, as read from the kernel's machine code. */
#ifndef ANALYZER_BASE_FOOTPRINT_H
#define ANALYZER_BASE_FOOTPRINT_H

#include "analyzer/base/access.h"

enum footprint_flag {
    /* Every access to global memory was traced to an argument, with its direction. */
    FOOTPRINT_ATTRIBUTED = 1 << 0,
    /* The CERTAIN accesses are all that the launch touches. */
    FOOTPRINT_EXHAUSTIVE = 1 << 1,
    /* It loops until memory changes, so it may be waiting for another kernel or for the host. */
    FOOTPRINT_POLLS = 1 << 2,
    /* It has a system-wide fence, or a volatile or releasing store, that another party may poll for. */
    FOOTPRINT_SIGNALS = 1 << 3,
    /* It calls code outside its own, such as malloc, printf or assert. */
    FOOTPRINT_CALLS = 1 << 4,
    /* It copies through a tensor map that is not among its arguments, such as one built on the device. */
    FOOTPRINT_DEVICE_MAP = 1 << 5,
    /* It has tensor or bulk copies, which a measurement may not see. */
    FOOTPRINT_BULK_COPIES = 1 << 6,
    /* It has a loop that sleeps or reads a clock. */
    FOOTPRINT_SLEEPS = 1 << 7,
    /* It has neither a loop nor a call that may hold one, so it ends soon. */
    FOOTPRINT_NO_LOOPS = 1 << 8,
};

/* One block, freed with g_free. An argument that no access names is not used. Extents are normalized. */
struct footprint {
    unsigned flags;
    unsigned count;
    struct access accesses[];
};

#endif
