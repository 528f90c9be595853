/* Spares the execution of a launch that differs from an earlier one only in its pointers, or in unused bytes.
 */
#ifndef ANALYZER_KERNEL_REUSE_H
#define ANALYZER_KERNEL_REUSE_H

#include "analyzer/base/table.h"
#include "analyzer/kernel/program.h"

/* It starts afresh when it is full. */
struct reuse {
    struct table shapes, precedents;
    size_t bytes;
    uint64_t executions;
};

struct reuse reuse_new(void);
void reuse_clear(struct reuse *reuse);

/* As program_footprint. */
struct footprint *reuse_footprint(struct reuse *reuse, struct program *program,
                                  const struct trace_kernel *kernel, const struct trace_launch *launch,
                                  const unsigned char *arguments);

#endif
