/* Keeps freed blocks by size for the next request. A wait frees more at once than malloc's own cache holds.
 */
#ifndef ANALYZER_BASE_FREELIST_H
#define ANALYZER_BASE_FREELIST_H

#include <stddef.h>

enum {
    SPARE_SIZE_STEP = 32,
    SPARE_SIZES = 128
};

/* Starts as zeros. */
struct freelist {
    struct spare *of_size[SPARE_SIZES];
    size_t bytes;
};

void *freelist_take(struct freelist *freelist, size_t size);
/* With the size that it was taken with. `block` may be NULL. */
void freelist_give(struct freelist *freelist, void *block, size_t size);
void freelist_clear(struct freelist *freelist);

#endif
