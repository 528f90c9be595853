#include "analyzer/base/freelist.h"

#include <glib.h>

/* A block that is kept would hide a use after its release. */
#ifdef __SANITIZE_ADDRESS__
#define MOST_SPARE_BYTES 0
#else
#define MOST_SPARE_BYTES (16 << 20)
#endif

struct spare {
    struct spare *next;
};

static size_t steps_in(size_t size)
{
    return (MAX(size, 1) + SPARE_SIZE_STEP - 1) / SPARE_SIZE_STEP;
}

void *freelist_take(struct freelist *freelist, size_t size)
{
    size_t steps = steps_in(size);
    struct spare *spare = steps < SPARE_SIZES ? freelist->of_size[steps] : NULL;

    if (!spare)
        return g_malloc(steps * SPARE_SIZE_STEP);
    freelist->of_size[steps] = spare->next;
    freelist->bytes -= steps * SPARE_SIZE_STEP;
    return spare;
}

void freelist_give(struct freelist *freelist, void *block, size_t size)
{
    size_t steps = steps_in(size);
    struct spare *spare = block;

    if (!spare || steps >= SPARE_SIZES || freelist->bytes + size > MOST_SPARE_BYTES) {
        g_free(block);
        return;
    }
    spare->next = freelist->of_size[steps];
    freelist->of_size[steps] = spare;
    freelist->bytes += steps * SPARE_SIZE_STEP;
}

void freelist_clear(struct freelist *freelist)
{
    for (size_t steps = 0; steps < SPARE_SIZES; steps++)
        while (freelist->of_size[steps])
            g_free(freelist_take(freelist, steps * SPARE_SIZE_STEP));
}
