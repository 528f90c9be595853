/* Every encoder that a row names, for the families that build on others. */
#ifndef PRELOAD_HOOKS_ENCODERS_H
#define PRELOAD_HOOKS_ENCODERS_H

#include "preload/cuda/call.h"

// NOLINTBEGIN(readability-redundant-declaration): many rows share an encoder
#define HOOK(symbol, layer, since, watch, per_thread, family, ...)                                           \
    extern const struct encoder encode_##family;
#include "preload/hooks/calls.def"
#undef HOOK
// NOLINTEND(readability-redundant-declaration)

extern const struct encoder encode_allocation_node;

#endif
