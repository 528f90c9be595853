/* What stays the same about a finding when a rebuild moves its lines, addresses and folders. */
#ifndef ANALYZER_REPORT_FINGERPRINT_H
#define ANALYZER_REPORT_FINGERPRINT_H

#include "analyzer/report/contents.h"

/* The sites that tell one finding from another; later ones only explain it. */
enum {
    TELLING_SITES = 2
};

/* Every result is for g_free(). These two leave out signatures, template arguments and clones' suffixes. */
char *stable_function_name(const struct frame *frame);
/* The kernel, or else the call. */
char *stable_action_name(const struct reported_site *site);

/* Of const struct frame *, innermost first: the user's own frames, or all if there are none. */
GPtrArray *telling_frames(const struct reported_site *site);

/* "cudaMemcpy in upload in main", with at most `depth` functions. A module stands in for an unknown one. */
char *describe_call_path(const struct reported_site *site, size_t depth);

/* Gives each of the report's findings its fingerprint. */
void take_fingerprints(struct report *report);

#endif
