#include "tests/analyzer/builder.h"

#include "analyzer/read/call.h"
#include "analyzer/read/packer.h"
#include "tests/analyzer/cuda_calls.h"
#include "tests/support/files.h"
#include "tests/support/test.h"
#include "trace/names.h"

#include <fcntl.h>
#include <unistd.h>

static struct program {
    struct trace_header header;
    GPtrArray *calls, *names, *definitions;
    GPtrArray *ranges_of_calls;
    const char *ranges;
    uint64_t stamp;
    enum test_thread thread;
    enum test_context context;
} program;

void new_program(void)
{
    program = (struct program){
        .header = {.magic = TRACE_MAGIC,
                   .version = TRACE_VERSION,
                   .flags = TRACE_FILE_EXITED,
                   .pid = MAIN_THREAD,
                   .device_count = 2,
                   .host = "test",
                   .program = "synthetic"},
        .calls = g_ptr_array_new(),
        .names = g_ptr_array_new(),
        .definitions = g_ptr_array_new(),
        .ranges_of_calls = g_ptr_array_new(),
        .thread = MAIN_THREAD,
    };
    retain_primary(FIRST_GPU);
    retain_primary(SECOND_GPU);
    in_context(FIRST_GPU);
    for (uint64_t stream = STREAM_A; stream <= BLOCKING_B; stream++)
        create_stream(stream, stream < BLOCKING_A ? CU_STREAM_NON_BLOCKING : 0);
    create_event(EVENT, 0);
    create_event(OTHER_EVENT, 0);
    allocate_at(BUFFER);
    allocate_at(OTHER_BUFFER);
    allocate_at(PINNED);
    allocate_at(OTHER_PINNED);
    allocate_at(MANAGED);
}

struct trace_header *program_header(void)
{
    return &program.header;
}

void on_thread(enum test_thread thread)
{
    program.thread = thread;
}

void in_context(enum test_context context)
{
    program.context = context;
}

void in_ranges(const char *path)
{
    program.ranges = path;
}

static void add_name(enum trace_name_kind kind, uint64_t object, const char *text)
{
    size_t size = trace_padded(sizeof(struct trace_name) + strlen(text) + 1);
    struct trace_name *name = g_malloc0(size);

    *name = (struct trace_name){{{size / 8, .type = TRACE_NAME}, 0}, program.stamp, object, .kind = kind};
    g_stpcpy(name->text, text);
    add_definition(&name->head);
}

void name_thread(enum test_thread thread, const char *name)
{
    add_name(TRACE_NAME_THREAD, thread, name);
}

void name_stream(uint64_t stream, const char *name)
{
    add_name(TRACE_NAME_STREAM, stream, name);
}

void wrap_here(void)
{
    program.header.horizon = program.stamp;
    program.header.lost_calls = program.calls->len;
}

static uint16_t api_named(const char *name)
{
    guint index;

    if (g_ptr_array_find_with_equal_func(program.names, name, g_str_equal, &index))
        return index + 1;
    g_ptr_array_add(program.names, g_strdup(name));
    return program.names->len;
}

struct call *add_call(const char *name, enum trace_op op, unsigned flags)
{
    struct call *call = g_new0(struct call, 1);

    g_ptr_array_add(program.calls, call);
    g_ptr_array_add(program.ranges_of_calls, g_strdup(program.ranges));
    call->head = (struct trace_call){.record = {.type = TRACE_CALL, .op = op},
                                     .api = api_named(name),
                                     .context = program.context,
                                     .flags = flags | TRACE_CALL_CALLBACKS,
                                     .thread = program.thread,
                                     .stack = program.calls->len,
                                     .entry = ++program.stamp};
    returns_here(call);
    return call;
}

void add_definition(struct trace_definition *definition)
{
    g_ptr_array_add(program.definitions, definition);
}

struct call *fails(struct call *call, int result)
{
    call->head.result = result;
    return call;
}

struct call *flagged(struct call *call, enum trace_call_flag flag)
{
    call->head.flags |= flag;
    return call;
}

struct call *from_line_of(struct call *call, const struct call *other)
{
    call->head.stack = other->head.stack;
    return call;
}

void returns_here(struct call *call)
{
    call->head.span = ++program.stamp - call->head.entry;
}

/* `fixed` starts with a struct trace_record, whose size is filled in. */
static void add_record(struct packer *packer, const void *fixed, size_t fixed_size, const void *tail,
                       size_t tail_size)
{
    size_t size = trace_padded(fixed_size + tail_size);
    struct trace_definition *record = g_malloc0(size);

    memcpy(record, fixed, fixed_size);
    if (tail_size)
        memcpy((char *)record + fixed_size, tail, tail_size);
    record->record.words = size / 8;
    packer_add_definition(packer, record);
    g_free(record);
}

static struct trace_definition head(enum trace_record_type type, uint32_t id)
{
    return (struct trace_definition){{.type = type}, id};
}

static void add_kernel(struct packer *packer, enum test_kernel id, const char *name)
{
    struct trace_kernel kernel = {head(TRACE_KERNEL, id), .code_hash = id == INFERRED, .parameter_count = 2};
    struct {
        struct trace_parameter parameters[2];
        char name[32];
    } tail = {.parameters = {{0, 8}, {8, 8}}};

    g_strlcpy(tail.name, name, sizeof tail.name);
    add_record(packer, &kernel, sizeof kernel, &tail, sizeof tail);
}

static void add_definitions(struct packer *packer)
{
    struct trace_module module = {.head = head(TRACE_MODULE, 1)};

    add_record(packer, &module, sizeof module, program.header.program, strlen(program.header.program) + 1);
    for (uint32_t id = 1; id <= program.names->len; id++) {
        struct trace_api api = {head(TRACE_API, id)};
        const char *name = program.names->pdata[id - 1];

        add_record(packer, &api, sizeof api, name, strlen(name) + 1);
    }
    for (uint32_t id = FIRST_GPU; id <= OWN_CONTEXT; id++) {
        struct trace_context context = {head(TRACE_CONTEXT, id), id, .device = id == SECOND_GPU};

        add_record(packer, &context, sizeof context, NULL, 0);
    }
    for (uint32_t id = 1; id <= program.calls->len; id++) {
        struct trace_stack stack = {head(TRACE_STACK, id)};
        uint64_t frame = trace_frame(module.head.id, id);

        add_record(packer, &stack, sizeof stack, &frame, sizeof frame);
    }
    add_kernel(packer, WRITER, "_Z6writerPfl");
    add_kernel(packer, READER, "_Z6readerPKfl");
    add_kernel(packer, OPAQUE, "opaque");
    add_kernel(packer, INFERRED, "inferred");
    for (guint i = 0; i < program.definitions->len; i++)
        packer_add_definition(packer, program.definitions->pdata[i]);
}

static void append_ranges(struct call *call, const char *path)
{
    size_t start = trace_padded(call->tail_size), size = trace_ranges_size(strlen(path) + 1);
    char *tail = g_malloc0(start + size);

    if (call->tail_size)
        memcpy(tail, call->tail, call->tail_size);
    g_stpcpy(tail + start, path);
    g_strdelimit(tail + start, ";", '\0');
    tail[start + size - 1] = (char)(size / 8);
    call->head.flags |= TRACE_CALL_IN_RANGES;
    call->tail = (unsigned char *)tail;
    call->tail_size = start + size;
}

/* A packed trace stores each stamp as the distance from the one before. */
static void add_calls(struct packer *packer)
{
    uint64_t previous = 0;

    for (guint i = 0; i < program.calls->len; i++) {
        const struct call *call = program.calls->pdata[i];
        struct call stored = *call;
        size_t payload = payload_size(call->head.record.op);

        stored.head.entry -= previous;
        previous = call->head.entry;
        if (program.ranges_of_calls->pdata[i])
            append_ranges(&stored, program.ranges_of_calls->pdata[i]);
        add_record(packer, &stored, offsetof(struct call, copy) + payload, stored.tail, stored.tail_size);
    }
}

char *write_program(void)
{
    g_autofree char *folder = scratch_folder();
    char *path = g_build_filename(folder, "synthetic.ctrace", NULL);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    struct packer *packer = packer_new(fd);

    add_definitions(packer);
    add_calls(packer);
    ck_assert_int_eq(packer_finish(packer, &program.header), 0);
    close(fd);
    return path;
}
