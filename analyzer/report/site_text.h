/* Calls and their stacks, for people. */
#ifndef ANALYZER_REPORT_SITE_TEXT_H
#define ANALYZER_REPORT_SITE_TEXT_H

#include "analyzer/report/lines.h"

/* Of struct reported_site *, in aligned columns. */
void write_sites(const GPtrArray *sites, const struct look *look, FILE *out);

struct reported_site;

/* "kernel fill(int*), argument 1", for g_free(). */
char *describe_action(const struct reported_site *site);

/* 'thread 4712 "loader"', for g_free(). */
char *describe_thread(const struct reported_site *site);

/* 'range "step 3" > "forward"', for g_free(); NULL outside any. */
char *describe_ranges(const struct reported_site *site);

#endif
