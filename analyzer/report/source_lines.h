/* The user's source lines, for quoting. The trace chooses the path, so only source files are ever read. */
#ifndef ANALYZER_REPORT_SOURCE_LINES_H
#define ANALYZER_REPORT_SOURCE_LINES_H

#include "analyzer/report/source_tree.h"

struct source_lines;
struct reported_site;

struct source_lines *source_lines_new(struct source_tree *tree);
void source_lines_free(struct source_lines *lines);

/* A file that was changed after a trace began may be stale. In nanoseconds since the epoch. */
void source_lines_add_start(struct source_lines *lines, uint64_t start_time);

/*
 * The line `offset` below that of `frame`, which is in the site's stack: printable, of bounded length and
 * with its indentation, for g_free(). NULL if there is none to be trusted, or if `lines` is NULL.
 */
char *source_line(struct source_lines *lines, const struct reported_site *site, const struct frame *frame,
                  int offset);

#endif
