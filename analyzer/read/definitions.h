/* A trace's definitions, checked and held in memory. */
#ifndef ANALYZER_READ_DEFINITIONS_H
#define ANALYZER_READ_DEFINITIONS_H

#include "analyzer/base/table.h"
#include "analyzer/read/trace.h"

struct definitions {
    GPtrArray *of_type[UINT8_MAX + 1]; /* in file order */
    struct table by_id[UINT8_MAX + 1]; /* a struct kernel for kernels, else the record */
    uint64_t room;                     /* bytes of memory that more of them may take */
    bool too_large;
};

void definitions_init(struct definitions *definitions);
void definitions_clear(struct definitions *definitions);

/* A small file could otherwise decompress to definitions that fill the memory. */
void definitions_limit(struct definitions *definitions, uint64_t file_size);

/* Copies a whole record. False if it is malformed, or past the limit. */
bool definitions_add(struct definitions *definitions, const struct trace_record *record);

const void *definitions_find(const struct definitions *definitions, enum trace_record_type type, uint32_t id);

#endif
