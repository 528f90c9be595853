/* How much memory a program holds as its calls go by: the most at once, and what it never frees. */
#ifndef ANALYZER_VIEWS_SUMMARY_MEMORY_USAGE_H
#define ANALYZER_VIEWS_SUMMARY_MEMORY_USAGE_H

#include "analyzer/model/model.h"

#include <jansson.h>

struct memory_usage;

/* What one call stack allocated and never freed. */
struct leak {
    struct site site;
    const char *kind;
    int device; /* -1 for none */
    uint64_t allocations, bytes;
};

struct memory_usage *memory_usage_new(void);
void memory_usage_free(struct memory_usage *memory_usage);

/* For the observer's callbacks of these names. */
void memory_usage_made(struct memory_usage *memory_usage, struct model *model, const struct step *step);
void memory_usage_entered(struct memory_usage *memory_usage, const struct step *step);
void memory_usage_operation(struct memory_usage *memory_usage, const struct step *step);

/* A row for each kind and device. */
json_t *memory_usage_rows(const struct memory_usage *memory_usage);
/* Of all kinds together. */
uint64_t memory_usage_peak_on(const struct memory_usage *memory_usage, int device);
/* struct leak *, largest first. */
GPtrArray *memory_usage_leaks(const struct memory_usage *memory_usage);

#endif
