/* Checks the definitions of trace/code.h. Each is at least as long as its fixed part. */
#ifndef ANALYZER_READ_CODE_RECORDS_H
#define ANALYZER_READ_CODE_RECORDS_H

#include "analyzer/base/access.h"
#include "trace/code.h"

bool code_is_sound(const struct trace_code *code);
bool footprint_is_sound(const struct trace_footprint *footprint);

/* False if it is malformed. */
bool access_decode(const struct trace_access *stored, struct access *access);

#endif
