/* A footprint, with what it took from the launch's arguments. Their words of 8 bytes count from 0. */
#ifndef ANALYZER_KERNEL_SASS_DERIVATION_H
#define ANALYZER_KERNEL_SASS_DERIVATION_H

#include "analyzer/base/footprint.h"

#include <glib.h>

struct dependency {
    uint64_t mask; /* the bits that matter */
    uint32_t word;
    uint32_t on_kind; /* so does whether it is 0, may be an address, or resembles one */
};

/* With arguments that agree in the dependencies, each access lies as far from its anchor as it does here. */
struct derivation {
    struct footprint *footprint;
    GArray *anchors;      /* uint32_t: a word for each access */
    GArray *dependencies; /* struct dependency */
};

#endif
