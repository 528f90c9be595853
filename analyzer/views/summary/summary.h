/* What one process used and did, for `cudatrace summary`. */
#ifndef ANALYZER_VIEWS_SUMMARY_SUMMARY_H
#define ANALYZER_VIEWS_SUMMARY_SUMMARY_H

#include "analyzer/kernel/reader.h"
#include "analyzer/report/contents.h"

#include <jansson.h>

struct inventory {
    json_t *figures;
    struct report *report; /* has the trace alone, and keeps the strings of `leak_sites` */
    GPtrArray *leak_sites; /* struct reported_site *, one for each of the figures' leaks */
};

/* Reads the whole trace. Finds source lines only for the `most_leaks` largest leaks. */
struct inventory take_inventory(struct trace *trace, struct symbols *symbols, struct kernel_reader *kernels,
                                uint64_t most_leaks);
void inventory_clear(struct inventory *inventory);

void write_inventory(const struct inventory *inventory, uint64_t most_rows, FILE *out);

#endif
