#include "analyzer/read/trace.h"

#include "analyzer/read/call.h"
#include "analyzer/read/launch_delta.h"
#include "analyzer/read/names.h"
#include "analyzer/read/source.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

struct trace {
    struct trace_file file;
    const struct source *source;
    void *reader;
    struct names *names;
    struct test_log *tests; /* may be NULL */
    struct call call;
    union whole_launch launch;
};

/* Each step of opening gives NULL, or why the file is of no use. */
static const char *open_file(struct trace_file *file)
{
    struct stat status;

    /* Opening a FIFO would otherwise wait for a writer. */
    file->fd = open(file->facts.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->fd < 0 || fstat(file->fd, &status) != 0)
        return g_strerror(errno);
    if (S_ISDIR(status.st_mode))
        return "is a directory, not a trace";
    if (!S_ISREG(status.st_mode))
        return "not a regular file";
    file->size = status.st_size;
    return status.st_size ? NULL
                          : "the file is empty, as when its process could not record for lack of space";
}

static const char *read_header(struct trace_file *file)
{
    struct trace_header *header = &file->facts.header;
    size_t size = read_at(file, 0, header, sizeof *header);

    if (memcmp(header->magic, TRACE_MAGIC, sizeof header->magic) != 0)
        return "not a cudatrace trace";
    if (header->version > TRACE_VERSION)
        return "written in a newer version of the trace format; upgrade cudatrace to read it";
    if (size < sizeof *header || !header->version)
        return "the trace's header is cut or damaged";
    /* Older recorders did not look out for textures. */
    if (header->version < 3)
        header->flags |= TRACE_FILE_TEXTURES;
    header->host[sizeof header->host - 1] = '\0';
    header->program[sizeof header->program - 1] = '\0';
    return NULL;
}

static const char *open_source(struct trace *trace)
{
    struct trace_facts *facts = &trace->file.facts;

    facts->ending = ending_find(trace->file.fd, facts->path, &facts->header);
    trace->tests = test_log_open(facts->path);
    /* A test runner asks for its verdict while it still runs, and so may the servers that it started. */
    if (facts->ending.state == PROCESS_RUNNING && trace->tests && test_log_has_ended(trace->tests))
        facts->ending.state = PROCESS_EXITED;
    trace->source = facts->header.flags & TRACE_FILE_PACKED ? &packed_source : &raw_source;
    definitions_limit(&trace->file.definitions, trace->file.size);
    trace->reader = trace->source->open(&trace->file);
    if (trace->file.definitions.too_large)
        return "the trace is damaged: its definitions need more memory than a file of its size may take";
    if (!trace->reader)
        return "the trace is damaged: its compressed data is corrupt";
    if (facts->damaged && facts->header.horizon)
        return "the trace is cut or damaged, and had wrapped, so no part of it is known to be whole";
    trace->names = names_new(&trace->file.definitions);
    trace_rewind(trace);
    if (facts->damaged && !trace_next(trace))
        return "the trace is cut or damaged before its first call";
    trace_rewind(trace);
    if (facts->header.flags & TRACE_FILE_DAMAGED)
        facts->damaged = true;
    return NULL;
}

struct trace *trace_open(const char *path, GError **error)
{
    struct trace *trace = g_new0(struct trace, 1);
    const char *problem;

    trace->file.facts.path = g_strdup(path);
    definitions_init(&trace->file.definitions);
    if ((problem = open_file(&trace->file)) || (problem = read_header(&trace->file)) ||
        (problem = open_source(trace))) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "%s: %s", path, problem);
        trace_close(trace);
        return NULL;
    }
    return trace;
}

void trace_close(struct trace *trace)
{
    if (!trace)
        return;
    if (trace->reader)
        trace->source->close(trace->reader);
    if (trace->file.fd >= 0)
        close(trace->file.fd);
    names_free(trace->names);
    test_log_close(trace->tests);
    definitions_clear(&trace->file.definitions);
    g_free(trace->file.facts.path);
    g_free(trace);
}

const struct trace_facts *trace_facts(const struct trace *trace)
{
    return &trace->file.facts;
}

const struct call *trace_next(struct trace *trace)
{
    const struct trace_record *record = trace->source->next(trace->reader);

    if (!record)
        return NULL;
    call_decode(record, &trace->call);
    if (record->op == TRACE_OP_PATCHED_LAUNCH)
        restore_launch(&trace->file.definitions, &trace->call, &trace->launch);
    names_apply(trace->names, &trace->call);
    if (trace->tests)
        trace->call.names.test = test_log_find(trace->tests, trace->call.head.time);
    trace->file.facts.calls++;
    return &trace->call;
}

void trace_rewind(struct trace *trace)
{
    trace->source->rewind(trace->reader);
    names_rewind(trace->names);
    trace->file.facts.calls = 0;
    trace->file.fraction_read = 0;
}

float trace_fraction_read(const struct trace *trace)
{
    return trace->file.fraction_read;
}

const char *trace_api_name(const struct trace *trace, uint32_t id)
{
    const struct trace_api *api = definitions_find(&trace->file.definitions, TRACE_API, id);

    return api ? api->name : NULL;
}

const struct trace_context *trace_context(const struct trace *trace, uint32_t id)
{
    return definitions_find(&trace->file.definitions, TRACE_CONTEXT, id);
}

const struct trace_communicator *trace_communicator(const struct trace *trace, uint32_t id)
{
    return definitions_find(&trace->file.definitions, TRACE_COMMUNICATOR, id);
}

const struct trace_module *trace_module(const struct trace *trace, uint32_t id)
{
    return definitions_find(&trace->file.definitions, TRACE_MODULE, id);
}

const struct kernel *trace_kernel(const struct trace *trace, uint32_t id)
{
    return definitions_find(&trace->file.definitions, TRACE_KERNEL, id);
}

const struct trace_measurement *trace_measurement(const struct trace *trace, uint32_t id)
{
    return definitions_find(&trace->file.definitions, TRACE_MEASUREMENT, id);
}

const uint64_t *trace_stack(const struct trace *trace, uint32_t id, size_t *frame_count)
{
    const struct trace_stack *stack = definitions_find(&trace->file.definitions, TRACE_STACK, id);

    *frame_count =
        stack ? (trace_record_size(&stack->head.record) - sizeof *stack) / sizeof *stack->frames : 0;
    return stack ? stack->frames : NULL;
}

const char *trace_name(const struct trace *trace, uint32_t id)
{
    return names_text(trace->names, id);
}

const char *const *trace_ranges(const struct trace *trace, uint32_t id)
{
    return names_ranges(trace->names, id);
}

const struct test *trace_test(const struct trace *trace, uint32_t id)
{
    return id ? test_log_get(trace->tests, id) : NULL;
}

const GPtrArray *trace_definitions(const struct trace *trace, enum trace_record_type type)
{
    return trace->file.definitions.of_type[(uint8_t)type];
}
