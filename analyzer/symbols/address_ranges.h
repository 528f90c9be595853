/* Address ranges that do not overlap, in a GArray of struct range. */
#ifndef ANALYZER_SYMBOLS_ADDRESS_RANGES_H
#define ANALYZER_SYMBOLS_ADDRESS_RANGES_H

#include <glib.h>
#include <stdint.h>

struct range {
    uint64_t start, end;
    uint64_t owner; /* an offset into a section: a symbol's name, or a debugging entry */
};

GArray *ranges_new(void);
void ranges_add(GArray *ranges, uint64_t start, uint64_t end, uint64_t owner);
void ranges_sort(GArray *ranges);

/* Needs sorted ranges. NULL if none holds the address. */
const struct range *ranges_find(const GArray *ranges, uint64_t address);

#endif
