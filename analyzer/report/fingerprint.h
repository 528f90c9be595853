/*
 * A finding's key: its rule and its first two calls. Findings with one key merge. The part of it that stays
 * the same when a rebuild moves lines, addresses and folders is the fingerprint.
 */
#ifndef ANALYZER_REPORT_FINGERPRINT_H
#define ANALYZER_REPORT_FINGERPRINT_H

#include "analyzer/report/contents.h"

/* Both are for g_free(). The second needs each site's `key` to hold the first. */
char *site_key(const struct reported_site *site);
char *finding_key(const struct reported_finding *finding);

/* Gives each of the report's findings its fingerprint. */
void take_fingerprints(struct report *report);

/* For g_free(). Of two threads either may come first, so the order of the two sites makes no difference. */
char *join_telling_sites(const struct reported_finding *finding, char *(*text)(const struct reported_site *));

#endif
