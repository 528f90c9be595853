/* A trace's calls in order, filtered, with their streams numbered as in reports. */
#ifndef ANALYZER_VIEWS_DUMP_LISTING_H
#define ANALYZER_VIEWS_DUMP_LISTING_H

#include "analyzer/model/loaded_trace.h"
#include "analyzer/views/call_line.h"

struct listing_options {
    GArray *filter; /* struct filter_value */
    uint64_t last;  /* 0 for all */
    bool with_stacks;
    void (*write)(const struct listed_call *listed, bool with_stack, FILE *out);
};

/* Gives the number of calls that the filter accepted. Stops when the output fails. */
uint64_t list_calls(const struct loaded_trace *loaded, const struct listing_options *options, FILE *out);

#endif
