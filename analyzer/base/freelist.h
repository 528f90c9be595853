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
struct spares {
    struct spare *of_size[SPARE_SIZES];
    size_t bytes;
};

void *spares_take(struct spares *spares, size_t size);
/* With the size that it was taken with. `block` may be NULL. */
void spares_give(struct spares *spares, void *block, size_t size);
void spares_clear(struct spares *spares);

#endif
