/* Writes a packed trace. The caller chooses the definitions, so it can add, change and omit some. */
#ifndef ANALYZER_READ_PACKER_H
#define ANALYZER_READ_PACKER_H

#include "analyzer/read/trace.h"

struct packer;

/* `fd` is an empty file that can seek; it stays the caller's. */
struct packer *packer_new(int fd);

void packer_add_definition(struct packer *packer, const struct trace_definition *definition);

/* Follows the definitions. Reads the trace from its start to its end. */
void packer_add_calls(struct packer *packer, struct trace *trace, bool scrub);

/* Frees the packer. Gives 0, or the errno of the first write that failed. */
int packer_finish(struct packer *packer, const struct trace_header *header);

#endif
