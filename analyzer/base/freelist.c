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

void *spares_take(struct spares *spares, size_t size)
{
    size_t steps = steps_in(size);
    struct spare *spare = steps < SPARE_SIZES ? spares->of_size[steps] : NULL;

    if (!spare)
        return g_malloc(steps * SPARE_SIZE_STEP);
    spares->of_size[steps] = spare->next;
    spares->bytes -= steps * SPARE_SIZE_STEP;
    return spare;
}

void spares_give(struct spares *spares, void *block, size_t size)
{
    size_t steps = steps_in(size);
    struct spare *spare = block;

    if (!spare || steps >= SPARE_SIZES || spares->bytes + size > MOST_SPARE_BYTES) {
        g_free(block);
        return;
    }
    spare->next = spares->of_size[steps];
    spares->of_size[steps] = spare;
    spares->bytes += steps * SPARE_SIZE_STEP;
}

void spares_clear(struct spares *spares)
{
    for (size_t steps = 0; steps < SPARE_SIZES; steps++)
        while (spares->of_size[steps])
            g_free(spares_take(spares, steps * SPARE_SIZE_STEP));
}
