/* Frames and sites as SARIF's locations. */
#ifndef ANALYZER_REPORT_SARIF_LOCATIONS_H
#define ANALYZER_REPORT_SARIF_LOCATIONS_H

#include "analyzer/report/contents.h"

#include <jansson.h>

/* A message object whose text is printable. */
json_t *sarif_message(const char *text);
/* The same text for a message that has links, for g_free(). */
char *sarif_literal(const char *text);

/* A run's originalUriBaseIds. */
json_t *sarif_uri_bases(const struct report *report);

/* Where the finding is shown: in the repository if it can be, and always in some file. */
json_t *sarif_finding_location(const struct report *report, const struct reported_finding *finding);
json_t *sarif_site_location(const struct report *report, const struct reported_site *site);
json_t *sarif_stack_frames(const struct report *report, const struct reported_site *site);

#endif
