/* JSON values that only the views need. */
#ifndef ANALYZER_VIEWS_VALUES_H
#define ANALYZER_VIEWS_VALUES_H

#include "analyzer/model/objects/objects.h"
#include "analyzer/report/json_values.h"

#include <jansson.h>
#include <stdio.h>

json_t *hex_value(uint64_t value);
json_t *seconds_value(uint64_t nanoseconds);
/* Null if it is negative. */
json_t *device_value(int device);
json_t *stream_value(const struct stream_label *stream);

/* On one line, without its end. Takes the value. */
void write_compact(json_t *value, FILE *out);

#endif
