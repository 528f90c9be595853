/* JSON values that reports and views share. */
#ifndef ANALYZER_REPORT_JSON_VALUES_H
#define ANALYZER_REPORT_JSON_VALUES_H

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

/* Any bytes; null for NULL. */
json_t *text_value(const char *text);
json_t *count_value(uint64_t count);
/* `frames` holds struct frame. */
json_t *stack_value(const GArray *frames);

/* Jansson makes nothing of a NULL string, and here an unknown value is null. */
void set_field(json_t *object, const char *key, json_t *value);

/* NULL unless the field is a string. */
const char *text_in(const json_t *object, const char *key);

#endif
