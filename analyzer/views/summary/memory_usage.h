/* How much memory a program holds as its calls go by: the most at once, and what it never frees. */
#ifndef ANALYZER_VIEWS_SUMMARY_MEMORY_USAGE_H
#define ANALYZER_VIEWS_SUMMARY_MEMORY_USAGE_H

#include "analyzer/model/model.h"

#include <jansson.h>

struct holdings;

/* What one call stack allocated and never freed. */
struct leak {
    struct site site;
    const char *kind;
    int device; /* -1 for none */
    uint64_t allocations, bytes;
};

struct holdings *holdings_new(void);
void holdings_free(struct holdings *holdings);

/* For the observer's callbacks of these names. */
void holdings_made(struct holdings *holdings, struct model *model, const struct step *step);
void holdings_entered(struct holdings *holdings, const struct step *step);
void holdings_operation(struct holdings *holdings, const struct step *step);

/* A row for each kind and device. */
json_t *holdings_rows(const struct holdings *holdings);
/* Of all kinds together. */
uint64_t holdings_peak_on(const struct holdings *holdings, int device);
/* struct leak *, largest first. */
GPtrArray *holdings_leaks(const struct holdings *holdings);

#endif
