/* The parts of the text report, which other formats carry too. */
#ifndef ANALYZER_REPORT_TEXT_H
#define ANALYZER_REPORT_TEXT_H

#include "analyzer/report/contents.h"
#include "analyzer/report/lines.h"

void write_finding(const struct report *report, const struct reported_finding *finding,
                   const struct look *look, FILE *out);

/* So that no two findings print alike. */
void mark_ambiguous_findings(struct report *report);

/* All that follows the findings. */
void write_closing(const struct report *report, const struct look *look, FILE *out);

/* Without colour, for g_free(). Without a finding, it is what follows the findings. */
char *plain_text(const struct report *report, const struct reported_finding *finding);

#endif
