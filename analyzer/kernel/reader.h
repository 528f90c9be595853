/* Footprints for a trace's launches: those that `pack` stored, else from the machine code. */
#ifndef ANALYZER_KERNEL_READER_H
#define ANALYZER_KERNEL_READER_H

#include "analyzer/base/footprint.h"
#include "analyzer/read/packer.h"

struct kernel_reader;

struct kernel_reader *kernel_reader_new(const struct trace *trace);
void kernel_reader_free(struct kernel_reader *reader);

/*
 * Valid until the next call. NULL if the code is not in the trace, or has not been disassembled:
 * starting the disassembler is slow, so that waits for the first kernel_reader_load_wanted.
 */
const struct footprint *kernel_reader_footprint(struct kernel_reader *reader, const struct call *launch);

/* The same if it was asked for before or is stored, without reading any code. */
const struct footprint *kernel_reader_recall(struct kernel_reader *reader, const struct call *launch);

/*
 * Disassembles, in one batch, all the code asked for in vain. True if that gave anything new.
 * From then on, code is disassembled when it is asked for.
 */
bool kernel_reader_load_wanted(struct kernel_reader *reader);

/* The same for all the code in the trace. */
void kernel_reader_load_all(struct kernel_reader *reader);

/* Any thread may ask. */
bool kernel_reader_is_disassembling(const struct kernel_reader *reader);

/* Why code that was asked for is not available, and how to get it; NULL if all was. */
const char *kernel_reader_problem(const struct kernel_reader *reader);

/* False if some of the footprints asked for are missing, so that a packed trace needs the code. */
bool kernel_reader_is_complete(const struct kernel_reader *reader);

/* Adds the footprints asked for that the trace lacks. False if one is too large. */
bool kernel_reader_pack(const struct kernel_reader *reader, struct packer *packer);

#endif
