/*
 * Compares the footprints of tests/kernels/samples.cu with what the same source touches on the host.
 *
 * An expectation names a buffer and a mode (Read, Atomic, Write, Unknown) for each access, then the flags.
 * "a=W" is every written byte of a, for certain; "a=W~" some of them; "a=W*" SOMEWHERE; "a=W?" POSSIBLE;
 * "[]" that a bound is known; and "+28" a distance from the pointer.
 */
#include "analyzer/kernel/reuse.h"
#include "tests/analyzer/kernel/sass_cubin.h"
#include "tests/kernels/kernels.h"
#include "tests/support/test.h"

enum {
    BUFFERS = 3,
    BEFORE = 1 << 16, /* bytes of a buffer in front of its pointer */
    BUFFER_SIZE = 5 << 20,
    MOST_SAMPLES = 256,
    CLAIMED = 4, /* shifts a mode's bit in `touched` */
    BOUNDED = 8,
};

/* The first two make addresses carry into their upper half, or borrow from it. */
static const uint64_t pointers[BUFFERS] = {0x7f12ffffff00, 0x7f3400000100, 0x302000000};
/* Earlier launches had these, with another alignment and with another order. */
static const uint64_t decoys[][BUFFERS] = {{0x7f12ffffff04, 0x7f3400000100, 0x302000000},
                                           {0x7f5610000200, 0x7f2020000300, 0x7f0030000400}};
static const char *const pinning_samples[] = {"page_offset_decides", "order_of_pointers_decides",
                                              "distance_of_pointers_decides", NULL};
static const int parameters_holding[BUFFERS] = {0, 1, 5};

static const struct shape {
    uint32_t grid[3], block[3];
    int n, m;
    long long k;
} shapes[] = {
    {{5, 3, 2}, {32, 4, 2}, 150, 7, 1000},
    {{41, 1, 1}, {256, 1, 1}, 10000, 100, 4097},
    {{3, 2, 1}, {7, 5, 1}, 17, 3, -5},
    {{1, 1, 1}, {1, 1, 1}, 0, 1, 0},
};

static const unsigned architectures[] = {75, 80, 86, 89, 90, 100, 120};

struct sample_thread sample_thread;
static struct sample samples[MOST_SAMPLES];
static unsigned sample_count;

static struct buffer {
    uint16_t touched[BUFFER_SIZE]; /* a bit for each mode */
    size_t end;
    size_t true_bytes[ACCESS_WRITE + 1], claimed_bytes[ACCESS_WRITE + 1];
    const struct access *estimates[ACCESS_WRITE + 1];
    size_t bounded_bytes[ACCESS_WRITE + 1]; /* touched, and either claimed or within a bound */
    bool is_unbounded[ACCESS_WRITE + 1];
} buffers[BUFFERS];

void sample_register(struct sample sample)
{
    g_assert(sample_count < MOST_SAMPLES);
    samples[sample_count++] = sample;
}

static unsigned buffer_of(uint64_t address, size_t *offset)
{
    unsigned index = 0;

    while (index < BUFFERS && (*offset = address - (pointers[index] - BEFORE)) >= BUFFER_SIZE)
        index++;
    if (index == BUFFERS)
        g_error("%#" G_GINT64_MODIFIER "x is in no buffer", address);
    return index;
}

int sample_touch(const volatile void *address, size_t size, enum sample_access access)
{
    size_t offset;
    struct buffer *buffer = &buffers[buffer_of((uintptr_t)address, &offset)];

    buffer->end = MAX(buffer->end, offset + size);
    for (size_t i = offset; i < offset + size; i++) {
        buffer->true_bytes[access] += !(buffer->touched[i] >> access & 1);
        buffer->touched[i] |= 1 << access;
    }
    return (int)(offset / 4 * 2654435761U >> 13 & 7);
}

static struct triple position(unsigned index, const uint32_t size[3])
{
    return (struct triple){index % size[0], index / size[0] % size[1], index / size[0] / size[1]};
}

static void run_on_host(const struct sample *sample, const struct shape *shape,
                        const struct sample_arguments *arguments)
{
    const uint32_t *grid = shape->grid, *block = shape->block;

    for (struct buffer *buffer = buffers; buffer < buffers + BUFFERS; buffer++) {
        memset(buffer->touched, 0, buffer->end * sizeof *buffer->touched);
        memset(&buffer->end, 0, sizeof *buffer - offsetof(struct buffer, end));
    }
    for (unsigned i = 0; i < grid[0] * grid[1] * grid[2]; i++)
        for (unsigned j = 0; j < block[0] * block[1] * block[2]; j++) {
            sample_thread = (struct sample_thread){position(j, block),
                                                   position(i, grid),
                                                   {block[0], block[1], block[2]},
                                                   {grid[0], grid[1], grid[2]}};
            sample->run(arguments->a, arguments->b, arguments->n, arguments->m, arguments->k, arguments->s);
        }
}

static bool is_new(uint16_t *marks, unsigned bit)
{
    bool was_marked = *marks >> bit & 1;

    *marks |= 1 << bit;
    return !was_marked;
}

/* False if the access claims a byte that the host did not touch in that way. */
static bool claim(const struct access *access)
{
    const struct extent *extent = &access->extent;
    size_t first;
    unsigned index = buffer_of(extent->start, &first);
    struct buffer *buffer = &buffers[index];

    if (access->parameter != parameters_holding[index] &&
        access->parameter != parameters_holding[BUFFERS - 1])
        return false;
    if (access->certainty != CERTAIN) {
        if (!buffer->estimates[access->mode] || extent->start < buffer->estimates[access->mode]->extent.start)
            buffer->estimates[access->mode] = access;
        buffer->is_unbounded[access->mode] |= !access->is_bound;
        if (access->certainty == SOMEWHERE && !buffer->true_bytes[access->mode])
            return false;
        if (!access->is_bound)
            return extent->width == 1 && extent_is_linear(extent);
    }
    for (uint64_t row = 0; row < extent->rows * extent->slices; row++) {
        size_t start = first + row % extent->rows * extent->pitch + row / extent->rows * extent->slice_pitch;

        for (size_t i = start; i < start + extent->width; i++) {
            if (i < BUFFER_SIZE && buffer->touched[i] >> access->mode & 1) {
                buffer->bounded_bytes[access->mode] += is_new(&buffer->touched[i], access->mode + BOUNDED);
                buffer->claimed_bytes[access->mode] +=
                    !access->is_bound && is_new(&buffer->touched[i], access->mode + CLAIMED);
            } else if (!access->is_bound) {
                return false;
            }
        }
    }
    return true;
}

static bool names_mode(const struct buffer *buffer, enum access_mode mode)
{
    return buffer->claimed_bytes[mode] || buffer->estimates[mode];
}

static const char *find_falsehood(const struct footprint *footprint)
{
    for (unsigned i = 0; i < footprint->count; i++)
        if (!claim(&footprint->accesses[i]))
            return "an access that does not happen";
    for (const struct buffer *buffer = buffers; buffer < buffers + BUFFERS; buffer++)
        for (enum access_mode mode = ACCESS_READ; mode <= ACCESS_WRITE; mode++) {
            bool is_named =
                names_mode(buffer, mode) || (mode == ACCESS_READ && names_mode(buffer, ACCESS_ATOMIC));

            if (footprint->flags & FOOTPRINT_EXHAUSTIVE &&
                buffer->claimed_bytes[mode] != buffer->true_bytes[mode])
                return "exhaustive, but bytes are missing";
            if (footprint->flags & FOOTPRINT_ATTRIBUTED && buffer->true_bytes[mode] && !is_named)
                return "attributed, but a direction is missing";
            if (footprint->flags & FOOTPRINT_ATTRIBUTED && names_mode(buffer, mode) &&
                !buffer->is_unbounded[mode] && buffer->bounded_bytes[mode] != buffer->true_bytes[mode])
                return "bytes that are neither certain nor within a bound";
        }
    return NULL;
}

static char *describe(const struct footprint *footprint)
{
    GString *text = g_string_new(NULL);

    for (unsigned index = 0; index < BUFFERS; index++)
        for (enum access_mode mode = ACCESS_UNKNOWN; mode <= ACCESS_WRITE; mode++) {
            const struct buffer *buffer = &buffers[index];
            const struct access *estimate = buffer->estimates[mode];

            if (!names_mode(buffer, mode))
                continue;
            g_string_append_printf(text, " %c=%c", "abc"[index], "URAW"[mode]);
            if (buffer->claimed_bytes[mode] && buffer->claimed_bytes[mode] < buffer->true_bytes[mode])
                g_string_append_c(text, '~');
            if (estimate)
                g_string_append_printf(text, "%c%s", estimate->certainty == SOMEWHERE ? '*' : '?',
                                       buffer->is_unbounded[mode] ? "" : "[]");
            if (estimate && !buffer->claimed_bytes[mode] && estimate->extent.start != pointers[index])
                g_string_append_printf(text, "%+d", (int)(estimate->extent.start - pointers[index]));
        }
    if (footprint->flags & FOOTPRINT_ATTRIBUTED)
        g_string_append(text, footprint->flags & FOOTPRINT_EXHAUSTIVE ? " exhaustive" : " attributed");
    g_string_append(text, footprint->flags & FOOTPRINT_POLLS ? " polls" : "");
    g_string_append(text, footprint->flags & FOOTPRINT_SIGNALS ? " signals" : "");
    return g_strchug(g_string_free(text, FALSE));
}

static struct sample_arguments arguments_with(const uint64_t addresses[BUFFERS], const struct shape *shape)
{
    int *a = (int *)addresses[0], *b = (int *)addresses[1];

    return (struct sample_arguments){
        a, b, shape->n, shape->m, shape->k, {2, 9, (int *)addresses[2], {0, 500, 300, 900}, {a, b}}};
}

static void check_launch(struct program *program, const struct sample *sample, const struct shape *shape,
                         GString *problems)
{
#define PARAMETER(name)                                                                                      \
    {                                                                                                        \
        offsetof(struct sample_arguments, name), sizeof((struct sample_arguments){0}.name)                   \
    }
    const struct trace_parameter parameters[] = {PARAMETER(a), PARAMETER(b), PARAMETER(n),
                                                 PARAMETER(m), PARAMETER(k), PARAMETER(s)};
    g_autofree struct trace_kernel *kernel = kernel_with(parameters, G_N_ELEMENTS(parameters));
    struct sample_arguments arguments = arguments_with(pointers, shape);
    struct trace_launch launch = {.argument_bytes = sizeof arguments};

    memcpy(launch.grid, shape->grid, sizeof launch.grid);
    memcpy(launch.block, shape->block, sizeof launch.block);
    run_on_host(sample, shape, &arguments);

    /* Half of the launches are executed, and half may get their footprint from a decoy's. */
    struct reuse reuse = reuse_new();
    bool has_decoys = (shape - shapes) % 2;
    for (size_t i = 0; has_decoys && i < G_N_ELEMENTS(decoys); i++)
        g_free(reuse_footprint(&reuse, program, kernel, &launch,
                               (const void *)(struct sample_arguments[]){arguments_with(decoys[i], shape)}));

    uint64_t executions = reuse.executions;
    g_autofree struct footprint *footprint =
        reuse_footprint(&reuse, program, kernel, &launch, (const void *)&arguments);
    bool is_reused = reuse.executions == executions;
    reuse_clear(&reuse);
    if (has_decoys && !is_reused && !g_strv_contains(pinning_samples, sample->name))
        g_string_append_printf(problems, "\n%s, launch %d: executed again", sample->name,
                               (int)(shape - shapes));

    const char *falsehood = find_falsehood(footprint);
    g_autofree char *found = describe(footprint);
    if (falsehood)
        g_string_append_printf(problems, "\n%s, launch %d: %s", sample->name, (int)(shape - shapes),
                               falsehood);
    else if (shape == shapes && strcmp(found, sample->expected) != 0)
        g_string_append_printf(problems, "\n%s: \"%s\", not \"%s\"", sample->name, found, sample->expected);
}

TABLE_TEST(footprints_match_what_the_host_touches, architectures)
{
    g_autoptr(GHashTable) programs = programs_in("samples", architectures[row]);
    g_autoptr(GString) problems = g_string_new(NULL);

    ck_assert_uint_eq(g_hash_table_size(programs), sample_count);
    for (const struct sample *sample = samples; sample < samples + sample_count; sample++)
        for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
            check_launch(g_hash_table_lookup(programs, sample->name), sample, &shapes[i], problems);
    ck_assert_msg(!problems->len, "sm_%u:%.2000s", architectures[row], problems->str);
}
