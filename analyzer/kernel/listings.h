/* Remembers nvdisasm's listings for the whole process: the ranks of one job all ask for the same. */
#ifndef ANALYZER_KERNEL_LISTINGS_H
#define ANALYZER_KERNEL_LISTINGS_H

#include <glib.h>

/* As nvdisasm_run. A thread waits for another that is at the same code. Failures are not remembered. */
char *listing_of(const char *nvdisasm, unsigned architecture, const GByteArray *code, GError **error);

#endif
