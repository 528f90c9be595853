#include "analyzer/views/dump/listing.h"

#include "analyzer/model/model.h"
#include "analyzer/model/objects/handles.h"
#include "analyzer/views/dump/filter.h"

struct held_call {
    struct call call; /* owns its tail */
    struct stream_label stream;
    bool has_stream, is_accepted;
};

struct listing {
    const struct listing_options *options;
    struct model *model;
    FILE *out;
    /* A stream gets its number when the call that makes it returns. Later calls queue up behind that one. */
    GQueue waiting;
    GHashTable *unnumbered; /* those of `waiting` that have not returned, by entry */
    GQueue last;
    uint64_t accepted;
};

static void free_held(void *data)
{
    struct held_call *held = data;

    g_free((void *)held->call.tail);
    g_free(held);
}

static const struct stream_label *stream_of(const struct held_call *held)
{
    return held->has_stream ? &held->stream : NULL;
}

static void set_stream(struct held_call *held, const struct stream *stream)
{
    held->has_stream = stream;
    if (stream)
        held->stream = stream->label;
}

static void write_held(const struct listing *listing, struct held_call *held)
{
    struct listed_call listed = {listing->model->trace, listing->model->symbols, &held->call,
                                 stream_of(held)};

    if (!ferror(listing->out))
        listing->options->write(&listed, listing->options->with_stacks, listing->out);
    free_held(held);
}

static void accept_held(struct listing *listing, struct held_call *held)
{
    listing->accepted++;
    if (!listing->options->last) {
        write_held(listing, held);
        return;
    }
    g_queue_push_tail(&listing->last, held);
    if (listing->last.length > listing->options->last)
        free_held(g_queue_pop_head(&listing->last));
}

static void release_numbered(struct listing *listing)
{
    for (struct held_call *held; (held = g_queue_peek_head(&listing->waiting));) {
        if (g_hash_table_contains(listing->unnumbered, (void *)held->call.head.entry))
            break;
        g_queue_pop_head(&listing->waiting);
        if (filter_accepts_stream(listing->options->filter, &held->call, stream_of(held)) &&
            held->is_accepted)
            accept_held(listing, held);
        else
            free_held(held);
    }
}

static void on_entered(void *data, const struct step *step)
{
    struct listing *listing = data;
    const struct call *call = step->call;
    struct held_call *held = g_new(struct held_call, 1);

    *held = (struct held_call){
        *call, .is_accepted = filter_accepts_call(listing->options->filter, listing->model, call)};
    held->call.tail = g_memdup2(call->tail, call->tail_size);
    held->call.record = NULL;
    set_stream(held, step->stream);
    if (step_op(step) == TRACE_OP_STREAM_CREATE && call_succeeded(call)) {
        if (call->head.span == 1)
            set_stream(held, find_stream(listing->model, call->handles.stream));
        else
            g_hash_table_insert(listing->unnumbered, (void *)call->head.entry, held);
    }
    g_queue_push_tail(&listing->waiting, held);
    release_numbered(listing);
}

static void on_made(void *data, const struct step *step)
{
    struct listing *listing = data;
    void *held;

    if (g_hash_table_steal_extended(listing->unnumbered, (void *)step->call->head.entry, NULL, &held))
        set_stream(held, find_stream(listing->model, step->call->handles.stream));
}

uint64_t list_calls(const struct loaded_trace *loaded, const struct listing_options *options, FILE *out)
{
    struct listing listing = {options, .out = out, .unnumbered = g_hash_table_new(NULL, NULL)};

    listing.model =
        loaded_trace_begin_pass(loaded, (struct observer){&listing, .entered = on_entered, .made = on_made});
    while (!ferror(out) && model_advance(listing.model, loaded->trace, 1))
        continue;
    g_hash_table_remove_all(listing.unnumbered);
    release_numbered(&listing);
    while (listing.last.length)
        write_held(&listing, g_queue_pop_head(&listing.last));
    model_free(listing.model);
    g_hash_table_unref(listing.unnumbered);
    return listing.accepted;
}
