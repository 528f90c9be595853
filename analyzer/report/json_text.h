/* JSON that is safe to show: it is all printable ASCII, whatever its strings hold. */
#ifndef ANALYZER_REPORT_JSON_TEXT_H
#define ANALYZER_REPORT_JSON_TEXT_H

#include <jansson.h>

/* Indented, with a newline at its end. */
void write_json_document(const json_t *value, FILE *out);

/* Writes `before` as it is, then the value on one line. Takes the value. */
void write_json_member(const char *before, json_t *value, FILE *out);

/* For a script element, which no string in it can end. */
void write_json_in_html(const json_t *value, FILE *out);

#endif
