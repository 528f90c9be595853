/* Footprints as a packed trace holds them. */
#ifndef ANALYZER_KERNEL_STORED_H
#define ANALYZER_KERNEL_STORED_H

#include "analyzer/base/footprint.h"
#include "analyzer/read/packer.h"
#include "trace/code.h"

/* Covers all that a footprint depends on. Packed traces hold these keys, so the hash must never change. */
uint64_t footprint_key(const struct trace_kernel *kernel, const struct call *launch);

/* NULL if the footprint is too large for a record. The result is the caller's to g_free(). */
struct trace_footprint *footprint_encode(const struct footprint *footprint, uint64_t key);

/* Adds it as the definition `id`. False if it is too large. */
bool footprint_pack(const struct footprint *footprint, uint64_t key, uint32_t id, struct packer *packer);

/* The result is the caller's to g_free(). */
struct footprint *footprint_decode(const struct trace_footprint *stored, const struct trace_kernel *kernel);

#endif
