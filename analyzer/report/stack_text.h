/* Call stacks for people: the user's own frames, with the libraries between them folded. */
#ifndef ANALYZER_REPORT_STACK_TEXT_H
#define ANALYZER_REPORT_STACK_TEXT_H

#include <glib.h>
#include <stdio.h>

/* Stacks are arrays of struct frame. */
void write_stack(const GArray *stack, FILE *out);

/* The frame that write_stack puts first, for g_free(); NULL for an empty stack. */
char *describe_leading_frame(const GArray *stack);

#endif
