#include "analyzer/views/values.h"

#include "analyzer/findings/messages.h"
#include "analyzer/views/amounts.h"

#include <inttypes.h>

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
    if (!stream)
        return json_null();
    return json_pack("{so? ss so}", "number", stream->number ? count_value(stream->number) : NULL, "kind",
                     stream_kind_names[stream->kind], "name", text_value(stream->name));
}

void write_compact(json_t *value, FILE *out)
{
    g_autofree char *text = json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(16));

    fputs(text, out);
    json_decref(value);
}
