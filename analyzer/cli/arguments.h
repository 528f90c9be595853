/* A call's arguments as text, for `dump`. */
#ifndef ANALYZER_CLI_ARGUMENTS_H
#define ANALYZER_CLI_ARGUMENTS_H

#include "analyzer/symbols/symbols.h"

/* Appends "name=value" pairs, with commas between them, after the '(' that ends `line`. */
void append_arguments(GString *line, const struct trace *trace, struct symbols *symbols,
                      const struct call *call);

#endif
