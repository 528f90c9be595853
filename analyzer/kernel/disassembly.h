/* The machine code in a trace, and its way through the disassembler. */
#ifndef ANALYZER_KERNEL_DISASSEMBLY_H
#define ANALYZER_KERNEL_DISASSEMBLY_H

#include "analyzer/read/trace.h"

struct code {
    uint64_t hash;
    unsigned architecture, parameter_base;
    size_t size;
    GPtrArray *pieces; /* const struct trace_code * */
    bool wanted;
    struct program *program; /* NULL until it is disassembled */
};

/* From a pointer to a hash to its struct code. Code that lacks a piece is left out. */
GHashTable *code_index(const struct trace *trace);

/* Gives as many of `codes` a program as it can, and sorts them. The error tells of the first that got none.
 */
void code_disassemble(const char *nvdisasm, GPtrArray *codes, GError **error);

#endif
