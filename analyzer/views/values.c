#include "analyzer/views/values.h"

#include "analyzer/views/amounts.h"

#include <inttypes.h>

json_t *text_value(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

    return valid ? json_string(valid) : json_null();
}

json_t *count_value(uint64_t count)
{
    return json_integer((json_int_t)MIN(count, INT64_MAX));
}

json_t *hex_value(uint64_t value)
{
    char text[sizeof "0x" + 2 * sizeof value];

    snprintf(text, sizeof text, "0x%" PRIx64, value);
    return json_string(text);
}

json_t *seconds_value(uint64_t nanoseconds)
{
    return json_real((double)nanoseconds / NS_PER_SECOND);
}

json_t *device_value(int device)
{
    return device < 0 ? json_null() : json_integer(device);
}

json_t *stream_value(const struct stream_label *stream)
{
    static const char *const kinds[] = {[STREAM_BLOCKING] = "blocking",
                                        [STREAM_NON_BLOCKING] = "non-blocking",
                                        [STREAM_LEGACY] = "legacy",
                                        [STREAM_PER_THREAD] = "per-thread"};

    if (!stream)
        return json_null();
    return json_pack("{so? ss so}", "number", stream->number ? count_value(stream->number) : NULL, "kind",
                     kinds[stream->kind], "name", text_value(stream->name));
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

void write_compact(json_t *value, FILE *out)
{
    g_autofree char *text = json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(16));

    fputs(text, out);
    json_decref(value);
}
