#include "analyzer/views/timeline/canvas.h"

#include "analyzer/report/stack_text.h"
#include "analyzer/views/arguments.h"
#include "analyzer/views/values.h"

static json_t *source_of(struct canvas *canvas, uint32_t stack)
{
    json_t *source = g_hash_table_lookup(canvas->sources, GUINT_TO_POINTER(stack));

    if (!source) {
        g_autofree char *line = describe_leading_frame(symbols_stack(canvas->model->symbols, stack));

        source = text_value(line);
        g_hash_table_insert(canvas->sources, GUINT_TO_POINTER(stack), source);
    }
    return json_incref(source);
}

json_t *describe_call(struct canvas *canvas, const struct call *call, const struct site *site)
{
    json_t *details = convert_arguments(&(struct listed_call){
        .trace = canvas->model->trace, .symbols = canvas->model->symbols, .call = call});

    /* They can take kilobytes, and `order` finds them in `dump`. */
    json_object_del(details, "arguments");
    set_field(details, "order", count_value(site->stamp));
    set_field(details, "location", source_of(canvas, site->stack));
    return details;
}
