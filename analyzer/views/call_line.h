/* One call as `dump` prints it. */
#ifndef ANALYZER_VIEWS_CALL_LINE_H
#define ANALYZER_VIEWS_CALL_LINE_H

#include "analyzer/views/arguments.h"

#include <stdio.h>

void write_call_text(const struct listed_call *listed, bool with_stack, FILE *out);
void write_call_json(const struct listed_call *listed, bool with_stack, FILE *out);

/* In the terms of the API that the program called; NULL if the call has no recorded result. */
const char *call_result_name(const struct call *call);

#endif
