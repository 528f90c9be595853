/* Calls and their stacks, for people. */
#ifndef ANALYZER_REPORT_SITE_TEXT_H
#define ANALYZER_REPORT_SITE_TEXT_H

#include <glib.h>
#include <stdio.h>

/* Of struct reported_site *, in aligned columns. */
void write_sites(const GPtrArray *sites, FILE *out);

#endif
