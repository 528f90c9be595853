/*
 * Takes out of launches' arguments all but the pointers that the analysis follows. Any other word that is not
 * 0 becomes a serial number, the same for the same value: the analysis only asks whether such words are
 * equal.
 */
#ifndef ANALYZER_CLI_SCRUBBER_H
#define ANALYZER_CLI_SCRUBBER_H

#include "analyzer/model/loaded_trace.h"
#include "analyzer/read/packer.h"

struct scrubber;

/* Reads the trace from its start to its end. */
struct scrubber *scrubber_new(const struct loaded_trace *loaded);
void scrubber_free(struct scrubber *scrubber);

/* Adds the footprints that are known, for the launches as they will be. False if one is too large. */
bool scrubber_add_footprints(struct scrubber *scrubber, struct packer *packer);

/* The record to pack for a call, in which a launch is whole and needs no pattern. Valid until the next one.
 */
const struct trace_record *scrubber_rewrite(void *scrubber, const struct call *call);

#endif
