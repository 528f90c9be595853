#include "tests/analyzer/stacks.h"

#include <stdlib.h>
#include <string.h>

/* Above the builder's own. */
static uint32_t last_id = 5000;

/* `fixed` starts with the head, which is filled in. Gives the id. */
static uint32_t define(enum trace_record_type type, void *fixed, size_t fixed_size, const void *tail,
                       size_t tail_size)
{
    size_t size = trace_padded(fixed_size + tail_size);
    struct trace_definition *definition = g_malloc0(size);

    memcpy(definition, fixed, fixed_size);
    if (tail_size)
        memcpy((char *)definition + fixed_size, tail, tail_size);
    *definition = (struct trace_definition){{size / 8, .type = type}, ++last_id};
    add_definition(definition);
    return last_id;
}

static uint32_t define_with_names(enum trace_record_type type, void *fixed, size_t fixed_size,
                                  const char *function, const char *file)
{
    g_autoptr(GString) names = g_string_new(function);

    g_string_append(g_string_append_c(names, '\0'), file);
    return define(type, fixed, fixed_size, names->str, names->len + 1);
}

static uint64_t define_frame(const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", 3);
    uint32_t number = strtoul(words[2], NULL, 10);

    if (g_str_has_suffix(words[0], ".py")) {
        struct trace_script_frame script = {.line = number};

        return trace_frame(TRACE_SCRIPT_MODULE,
                           define_with_names(TRACE_SCRIPT_FRAME, &script, sizeof script, words[1], words[0]));
    }

    struct trace_module module = {0};
    struct trace_symbol symbol = {
        .frame = trace_frame(define(TRACE_MODULE, &module, sizeof module, words[0], strlen(words[0]) + 1),
                             number)};

    if (!g_str_equal(words[1], "?"))
        define_with_names(TRACE_SYMBOL, &symbol, sizeof symbol, words[1], "");
    return symbol.frame;
}

struct call *with_stack(struct call *call, const char *const *frames)
{
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(uint64_t));

    for (; *frames; frames++)
        g_array_append_vals(stack, (uint64_t[]){define_frame(*frames)}, 1);
    call->head.stack = define(TRACE_STACK, &(struct trace_stack){0}, sizeof(struct trace_stack), stack->data,
                              stack->len * sizeof(uint64_t));
    return call;
}

struct call *of_kernel(struct call *launch, const char *name)
{
    struct {
        struct trace_parameter parameters[2];
        char name[128];
    } tail = {.parameters = {{0, 8}, {8, 8}}};

    g_strlcpy(tail.name, name, sizeof tail.name);
    launch->launch.kernel = define(TRACE_KERNEL, &(struct trace_kernel){.parameter_count = 2},
                                   sizeof(struct trace_kernel), &tail, sizeof tail);
    return launch;
}
