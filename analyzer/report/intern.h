/* Copies into a report what must outlive its trace. */
#ifndef ANALYZER_REPORT_INTERN_H
#define ANALYZER_REPORT_INTERN_H

#include "analyzer/report/contents.h"

/* Equal strings get one address. */
char *keep(struct report *report, const char *text);

/* Adds it to the report, once. */
void keep_hint(struct report *report, const char *text);

struct reported_site *copy_site(struct report *report, struct symbols *symbols,
                                const struct finding_site *from);
void free_site(void *value);

/* `from` holds struct finding_site, or is NULL. */
GPtrArray *copy_sites(struct report *report, struct symbols *symbols, const GArray *from);

#endif
