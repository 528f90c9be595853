/* A call's arguments by name, as text or as JSON. */
#ifndef ANALYZER_VIEWS_ARGUMENTS_H
#define ANALYZER_VIEWS_ARGUMENTS_H

#include "analyzer/model/objects/objects.h"

#include <jansson.h>

struct listed_call {
    const struct trace *trace;
    struct symbols *symbols;
    const struct call *call;
    const struct stream_label *stream; /* NULL if the call names none that the model knows */
};

extern const char *const memory_kind_names[TRACE_MEMORY_KIND_COUNT];

/* Appends "name=value" pairs, with commas between them, after the '(' that ends `line`. */
void append_arguments(GString *line, const struct listed_call *listed);

/* An object with the same names. Handles and addresses are strings, since doubles cannot hold them. */
json_t *convert_arguments(const struct listed_call *listed);

#endif
