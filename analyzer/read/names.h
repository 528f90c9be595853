/* Tells each call what its thread, stream and ranges are called. */
#ifndef ANALYZER_READ_NAMES_H
#define ANALYZER_READ_NAMES_H

#include "analyzer/read/definitions.h"

struct names;

struct names *names_new(const struct definitions *definitions);
void names_free(struct names *names);
void names_rewind(struct names *names);

/* Takes every call, in order, and fills in its `names`. */
void names_apply(struct names *names, struct call *call);

const char *names_text(const struct names *names, uint32_t id);
const char *const *names_ranges(struct names *names, uint32_t id);

#endif
