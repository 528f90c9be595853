#include "analyzer/report/lines.h"

#include <string.h>

void write_line(FILE *out, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *formatted = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *line = g_utf8_make_valid(formatted, -1);
    for (const char *at = line; *at; at = g_utf8_next_char(at)) {
        GUnicodeType type = g_unichar_type(g_utf8_get_char(at));

        if (type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT)
            fputc('?', out);
        else
            fwrite(at, 1, g_utf8_next_char(at) - at, out);
    }
    fputc('\n', out);
}

/* As many whole words as fit, and at least one. */
static size_t length_that_fits(const char *text, size_t room)
{
    if (strnlen(text, room + 1) <= room)
        return strlen(text);

    const char *space = memrchr(text, ' ', room + 1);
    return space ? (size_t)(space - text) : strcspn(text, " ");
}

void write_wrapped(FILE *out, const char *label, const char *text)
{
    int indent = (int)strlen(label);

    do {
        size_t length = length_that_fits(text, LINE_WIDTH - indent);

        write_line(out, "%-*s%.*s", indent, label, (int)length, text);
        text += length + strspn(text + length, " ");
        label = "";
    } while (*text);
}
