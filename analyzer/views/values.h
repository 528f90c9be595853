/* JSON values that only the views need. */
#ifndef ANALYZER_VIEWS_VALUES_H
#define ANALYZER_VIEWS_VALUES_H

#include "analyzer/model/objects.h"

#include <jansson.h>
#include <stdio.h>

/* Any bytes; null for NULL. */
json_t *text_value(const char *text);
json_t *count_value(uint64_t count);
json_t *hex_value(uint64_t value);
json_t *seconds_value(uint64_t nanoseconds);
/* Null if it is negative. */
json_t *device_value(int device);
json_t *stream_value(const struct stream_label *stream);
/* `frames` holds struct frame. */
json_t *stack_value(const GArray *frames);
void set_field(json_t *object, const char *key, json_t *value);

/* On one line, without its end. Takes the value. */
void write_compact(json_t *value, FILE *out);

#endif
