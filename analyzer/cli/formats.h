/* The forms in which a report can be written. */
#ifndef ANALYZER_CLI_FORMATS_H
#define ANALYZER_CLI_FORMATS_H

#include "analyzer/report/report.h"

struct report_format {
    const char *name;
    void (*write)(const struct report *report, FILE *out);
    bool needs_diagrams;
};

/* NULL if there is none. */
const struct report_format *report_format_named(const char *name);

/* "text, json", for g_free(). */
char *report_format_names(void);

#endif
