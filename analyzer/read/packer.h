/* Writes a packed trace. The caller chooses the definitions, so it can add, change and omit some. */
#ifndef ANALYZER_READ_PACKER_H
#define ANALYZER_READ_PACKER_H

#include "analyzer/read/trace.h"

struct packer;

/* `fd` is an empty file that can seek; it stays the caller's. */
struct packer *packer_new(int fd);

void packer_add_definition(struct packer *packer, const struct trace_definition *definition);

/* Gives the record to pack for a call. */
struct rewriter {
    const struct trace_record *(*rewrite)(void *data, const struct call *call);
    void *data;
};

/*
 * Follows the definitions. Reads the trace from its start to its end. With a `scrubber`, ranges that name
 * paths are dropped too.
 */
void packer_add_calls(struct packer *packer, struct trace *trace, const struct rewriter *scrubber);

/* Frees the packer. Gives 0, or the errno of the first write that failed. */
int packer_finish(struct packer *packer, const struct trace_header *header);

#endif
