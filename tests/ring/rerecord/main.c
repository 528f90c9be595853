/*
 * rerecord TRACE FOLDER SIZE: writes a synthetic trace again, through a ring of that size. Each call
 * of TRACE_OP_OTHER stands for a long while, in which its thread fills some chunks of either lane.
 */
#include "analyzer/read/trace.h"
#include "preload/state/compact.h"
#include "preload/state/liveness.h"
#include "tests/ring/writer.h"
#include "trace/size.h"

enum {
    ROUNDS_PER_WHILE = 1000,
    BRIEF_EVENT = 0xe0000
};

static void copy_definitions(const struct trace *trace)
{
    struct lane lane = {.kind = TRACE_LANE_DEFINITIONS};

    for (enum trace_record_type type = TRACE_API; type <= TRACE_KERNEL; type++) {
        const GPtrArray *definitions = trace_definitions(trace, type);

        for (guint i = 0; i < definitions->len; i++) {
            const struct trace_definition *definition = definitions->pdata[i];
            size_t size = trace_record_size(&definition->record);

            memcpy(lane_reserve(&lane, size), definition, size);
            lane_commit(&lane, size);
            if (type == TRACE_CONTEXT)
                liveness_note_context(definition->id, (const void *)definition);
        }
    }
}

static void pass_a_while(struct writer *writer, struct trace_call head)
{
    static const enum trace_op ops[] = {TRACE_OP_EVENT_CREATE, TRACE_OP_OTHER, TRACE_OP_EVENT_DESTROY};
    struct trace_handles handles = {.event = BRIEF_EVENT};

    for (size_t i = 0; i < ROUNDS_PER_WHILE * G_N_ELEMENTS(ops); i++) {
        head.record.op = ops[i % G_N_ELEMENTS(ops)];
        begin_op(writer, head, &handles, sizeof handles);
        end_call(writer);
    }
}

int main(int argc, char **argv)
{
    g_autoptr(GHashTable) writers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct trace *trace = argc == 4 ? trace_open(argv[1], NULL) : NULL;
    uint64_t size;

    if (!trace || !trace_parse_size(argv[3], &size) || !ring_open(argv[2], size, compact_state))
        return 1;
    ring_header()->device_count = trace_facts(trace)->header.device_count;
    copy_definitions(trace);
    for (const struct call *call; (call = trace_next(trace));) {
        void *thread = GUINT_TO_POINTER(call->head.thread);

        if (!g_hash_table_contains(writers, thread))
            g_hash_table_insert(writers, thread, writer_new());

        struct writer *writer = g_hash_table_lookup(writers, thread);
        begin_call(writer, (const void *)call->record);
        end_call(writer);
        if (call->head.record.op == TRACE_OP_OTHER)
            pass_a_while(writer, call->head);
    }
    ring_set_flag(TRACE_FILE_EXITED);
    trace_close(trace);
    return !ring_is_open();
}
