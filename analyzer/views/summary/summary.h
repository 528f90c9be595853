/* What one process used and did, for `cudatrace summary`. */
#ifndef ANALYZER_VIEWS_SUMMARY_SUMMARY_H
#define ANALYZER_VIEWS_SUMMARY_SUMMARY_H

#include "analyzer/model/loaded_trace.h"
#include "analyzer/report/contents.h"

#include <jansson.h>

struct summary {
    json_t *figures;
    struct report *report; /* has the trace alone, and keeps the strings of `leak_sites` */
    GPtrArray *leak_sites; /* struct reported_site *, one for each of the figures' leaks */
};

/* Reads the whole trace. Finds source lines only for the `most_leaks` largest leaks. */
struct summary summarize_trace(const struct loaded_trace *loaded, uint64_t most_leaks);
void summary_clear(struct summary *summary);

void write_summary(const struct summary *summary, uint64_t most_rows, FILE *out);

#endif
