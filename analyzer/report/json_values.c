#include "analyzer/report/json_values.h"

#include "analyzer/symbols/symbols.h"

json_t *text_value(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

    return valid ? json_string(valid) : json_null();
}

json_t *count_value(uint64_t count)
{
    return json_integer((json_int_t)MIN(count, INT64_MAX));
}

json_t *stack_value(const GArray *frames)
{
    json_t *list = json_array();

    for (guint i = 0; i < frames->len; i++) {
        const struct frame *frame = &g_array_index(frames, struct frame, i);

        json_array_append_new(list, json_pack("{so so so? so so sb}", "function", text_value(frame->function),
                                              "file", text_value(frame->file), "line",
                                              frame->line ? count_value(frame->line) : NULL, "module",
                                              text_value(frame->module), "offset", count_value(frame->offset),
                                              "library", frame->is_library));
    }
    return list;
}

void set_field(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value ? value : json_null());
}

const char *text_in(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}
