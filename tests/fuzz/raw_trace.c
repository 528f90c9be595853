/* The input is a raw trace without its padding, on which mutations would be wasted. */
#include "tests/fuzz/analyze_file.h"
#include "tests/fuzz/target.h"
#include "trace/format.h"

#include <glib.h>
#include <string.h>

static const uint8_t *next_chunk(const uint8_t *piece, const uint8_t *end)
{
    static const uint32_t magic = TRACE_CHUNK_MAGIC;
    const uint8_t *found = memmem(piece + 1, end - piece - 1, &magic, sizeof magic);

    return found ? found : end;
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    g_autoptr(GArray) file = g_array_new(FALSE, TRUE, 1);
    const uint8_t *end = input + size;
    guint boundary = TRACE_HEADER_SIZE;

    for (const uint8_t *piece = input, *next; piece < end; piece = next, boundary += TRACE_CHUNK_SIZE) {
        next = next_chunk(piece, end);
        g_array_append_vals(file, piece, next - piece);
        /* An input of odd length stands for a file that is cut there. */
        if (next < end || size % 2 == 0)
            g_array_set_size(file, boundary);
    }
    analyze_file(file->data, file->len);
    return 0;
}
