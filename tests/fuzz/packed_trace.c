/* The input is a packed trace. Its records may be uncompressed, so that mutations get past the checksum. */
#include "tests/fuzz/analyze_file.h"
#include "tests/fuzz/target.h"
#include "trace/format.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>
#include <zstd.h>

enum {
    HEADER = sizeof(struct trace_header),
    FASTEST_LEVEL = -100
};

static bool has_bare_records(const uint8_t *input, size_t size)
{
    static const uint32_t magic = ZSTD_MAGICNUMBER;

    return size >= HEADER + sizeof magic && memcmp(input + HEADER, &magic, sizeof magic) != 0;
}

static void compress_and_analyze(const uint8_t *input, size_t size)
{
    size_t room = ZSTD_compressBound(size - HEADER);
    g_autofree uint8_t *file = g_malloc(HEADER + room);
    size_t compressed = ZSTD_compress(file + HEADER, room, input + HEADER, size - HEADER, FASTEST_LEVEL);

    g_assert(!ZSTD_isError(compressed));
    memcpy(file, input, HEADER);
    analyze_file(file, HEADER + compressed);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    if (has_bare_records(input, size))
        compress_and_analyze(input, size);
    else
        analyze_file(input, size);
    return 0;
}
