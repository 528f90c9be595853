#include "analyzer/report/json_text.h"

#include <string.h>

/* The one control character that Jansson lets through in ASCII. */
#define DELETE "\x7f"

struct sink {
    FILE *out;
    const char *escaped; /* characters that JSON has only inside strings */
};

static int write_piece(const char *text, size_t size, void *data)
{
    const struct sink *sink = data;

    for (size_t i = 0; i < size; i++) {
        if (strchr(sink->escaped, text[i]))
            fprintf(sink->out, "\\u%04x", text[i]);
        else
            putc_unlocked(text[i], sink->out);
    }
    return 0;
}

static void write_value(const json_t *value, size_t layout, struct sink sink)
{
    json_dump_callback(value, write_piece, &sink, layout | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
}

void write_json_document(const json_t *value, FILE *out)
{
    write_value(value, JSON_INDENT(2), (struct sink){out, DELETE});
    fputc('\n', out);
}

void write_json_member(const char *before, json_t *value, FILE *out)
{
    fputs(before, out);
    write_value(value, 0, (struct sink){out, DELETE});
    json_decref(value);
}

void write_json_in_html(const json_t *value, FILE *out)
{
    write_value(value, JSON_COMPACT, (struct sink){out, DELETE "<"});
}
