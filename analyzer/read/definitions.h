/* A trace's definitions, checked and held in memory. */
#ifndef ANALYZER_READ_DEFINITIONS_H
#define ANALYZER_READ_DEFINITIONS_H

#include "analyzer/read/trace.h"

struct definitions {
    GPtrArray *of_type[UINT8_MAX + 1]; /* in file order */
    GHashTable *by_id[UINT8_MAX + 1];  /* a struct kernel for kernels, else the record */
};

void definitions_init(struct definitions *definitions);
void definitions_clear(struct definitions *definitions);

/* Copies a whole record. False if it is malformed. */
bool definitions_add(struct definitions *definitions, const struct trace_record *record);

const void *definitions_find(const struct definitions *definitions, enum trace_record_type type, uint32_t id);

#endif
