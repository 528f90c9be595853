/* What an operation does to memory, and how well that is known. */
#ifndef ANALYZER_BASE_ACCESS_H
#define ANALYZER_BASE_ACCESS_H

#include "analyzer/base/extent.h"

enum access_mode {
    ACCESS_UNKNOWN, /* a pointer was passed; it may not even be used */
    ACCESS_READ,
    ACCESS_ATOMIC,
    ACCESS_WRITE,
};

enum evidence {
    EVIDENCE_DECLARED, /* the kernel's signature */
    EVIDENCE_INFERRED, /* the kernel's machine code */
    EVIDENCE_EXACT,    /* the call's arguments, or a measurement */
};

/* Below CERTAIN, the extent is a bound, or else one byte: the pointer, or where the access would start. */
enum certainty {
    POSSIBLE,
    SOMEWHERE, /* it does happen, at an unknown distance from the pointer */
    CERTAIN,
};

struct access {
    struct extent extent;
    enum access_mode mode;
    enum evidence evidence;
    enum certainty certainty;
    int parameter; /* of a kernel, from 0; -1 if none or unknown */
    bool is_bound; /* it lies within the extent, as through a tensor map, but may not fill it */
};

static inline bool modes_conflict(enum access_mode a, enum access_mode b)
{
    return a == ACCESS_WRITE || b == ACCESS_WRITE || (a != b && a != ACCESS_UNKNOWN && b != ACCESS_UNKNOWN);
}

#endif
