#include "analyzer/report/lines.h"

#include <stdbool.h>
#include <string.h>

static bool is_printable(gunichar character)
{
    GUnicodeType type = g_unichar_type(character);

    return type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT && type != G_UNICODE_LINE_SEPARATOR &&
           type != G_UNICODE_PARAGRAPH_SEPARATOR && (character & 0xfffe) != 0xfffe;
}

char *printable(const char *text)
{
    size_t plain = 0;

    /* Nearly all text is ASCII, and `dump` sends millions of lines through here. */
    while (g_ascii_isprint(text[plain]))
        plain++;

    g_autofree char *valid = g_utf8_make_valid(text + plain, -1);
    GString *shown = g_string_new_len(text, (gssize)plain);

    for (const char *at = valid; *at; at = g_utf8_next_char(at))
        g_string_append_unichar(shown, is_printable(g_utf8_get_char(at)) ? g_utf8_get_char(at) : '?');
    return g_string_free(shown, FALSE);
}

static void G_GNUC_PRINTF(3, 0)
    write_list(FILE *out, const char *style, const char *format, va_list arguments)
{
    g_autofree char *formatted = g_strdup_vprintf(format, arguments);
    g_autofree char *text = printable(formatted);

    if (style)
        fprintf(out, "\033[%sm%s\033[m", style, text);
    else
        fputs(text, out);
}

void write_styled(FILE *out, const char *style, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    write_list(out, style, format, arguments);
    va_end(arguments);
}

void write_line(FILE *out, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    write_list(out, NULL, format, arguments);
    va_end(arguments);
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
    write_labelled(out, NULL, label, text);
}

void write_labelled(FILE *out, const char *label_style, const char *label, const char *text)
{
    int indent = (int)strlen(label);

    do {
        size_t length = length_that_fits(text, LINE_WIDTH - indent);

        write_styled(out, *label ? label_style : NULL, "%-*s", indent, label);
        write_line(out, "%.*s", (int)length, text);
        text += length + strspn(text + length, " ");
        label = "";
    } while (*text);
}
