/* Call stacks for people: the user's own frames, with the libraries between them folded. */
#ifndef ANALYZER_REPORT_STACK_TEXT_H
#define ANALYZER_REPORT_STACK_TEXT_H

#include "analyzer/report/contents.h"
#include "analyzer/report/lines.h"

void write_stack(const struct reported_site *site, const struct look *look, FILE *out);

/* Short enough for a line, for g_free(). */
char *frame_function_name(const struct frame *frame);

/* The frame that write_stack puts first, for g_free(); NULL for an empty stack. */
char *describe_leading_frame(const GArray *stack);

#endif
