/* A disassembled kernel, and what it touches when launched. */
#ifndef ANALYZER_KERNEL_PROGRAM_H
#define ANALYZER_KERNEL_PROGRAM_H

#include "analyzer/kernel/sass/derivation.h"
#include "analyzer/read/trace.h"

struct program;

/*
 * `text` is what `nvdisasm -b` printed for one kernel. If it was part of a batch, its addresses
 * start above 0; the first instruction is the entry. NULL if there is no instruction in it.
 */
struct program *program_parse(const char *text, size_t length, unsigned architecture,
                              unsigned parameter_base);
void program_free(struct program *program);

/* Deterministic and bounded in time. `arguments` holds launch->argument_bytes bytes. */
struct footprint *program_footprint(struct program *program, const struct trace_kernel *kernel,
                                    const struct trace_launch *launch, const unsigned char *arguments);

/* The same with its grounds. All of the result is the caller's. */
struct derivation program_derive(struct program *program, const struct trace_kernel *kernel,
                                 const struct trace_launch *launch, const unsigned char *arguments);

#endif
