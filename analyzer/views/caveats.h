/* What a view of a trace cannot show, in words. */
#ifndef ANALYZER_VIEWS_CAVEATS_H
#define ANALYZER_VIEWS_CAVEATS_H

#include "analyzer/read/trace.h"

/* Which calls the trace lacks: phrases that follow its name. Ask once it has been read to its end. */
GPtrArray *list_missing_calls(const struct trace_facts *facts);

#endif
