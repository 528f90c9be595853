/* What the recorder reads of structures that its toolkit may lack. tests/newer_abi.c checks the layout. */
#ifndef PRELOAD_HOOKS_NEWER_ABI_H
#define PRELOAD_HOOKS_NEWER_ABI_H

#include <stdint.h>

enum source_order {
    SOURCE_IN_STREAM_ORDER = 1,
    SOURCE_DURING_CALL,
    SOURCE_ANY_TIME,
};

struct copy_attributes {
    enum source_order source_order;
    uint32_t hints[5];
};

enum {
    FABRIC_POINTER = 1,
    MEMORY_OPERATION_REDUCTION = 8
};

struct fabric_operand {
    uint32_t type;
    uint64_t address;
    uint64_t hint;
};

struct fabric_copy {
    struct fabric_operand source, target;
    uint64_t size;
    uint32_t flags;
};

#endif
