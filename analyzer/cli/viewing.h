/* What dump, summary and timeline share: options, and output that a reader may leave early. */
#ifndef ANALYZER_CLI_VIEWING_H
#define ANALYZER_CLI_VIEWING_H

#include "analyzer/cli/command.h"

/* These exit on a bad value. The first is false for "text", the only format but `other`. */
bool chooses_format(const struct command *command, const char *value, const char *other);
uint64_t parse_count(const struct command *command, const char *option, const char *value, uint64_t least);

/* Standard output for NULL and "-". Never opens a trace. Says why if it gives NULL. */
FILE *open_view(const char *path);

enum view_end {
    VIEW_WRITTEN,
    VIEW_ABANDONED, /* a reader such as `head` has left, which is no failure */
    VIEW_FAILED,    /* and it has said why */
};

enum view_end close_view(FILE *out, const char *path);

void say_what_is_missing(const struct trace *trace);

#endif
