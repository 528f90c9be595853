/* Host functions, from when they are queued until they are known to have returned. */
#ifndef ANALYZER_MODEL_ORDER_HOST_FUNCTIONS_H
#define ANALYZER_MODEL_ORDER_HOST_FUNCTIONS_H

#include "analyzer/model/objects/state.h"

struct host_function {
    GList link; /* in its timeline's list */
    uint64_t number;
    struct site site;
    struct stream_label stream;
    struct clock_entry place;
    struct clock earlier; /* the work that it waits for, until it starts */
    bool is_unknown_call; /* may be a wait, which holds its stream back as a function that never starts */
    bool has_started;
    uint64_t start_time;
};

void host_functions_init(struct model *model);
void host_functions_clear(struct model *model);

/* For a stream that has caught up. */
void queue_host_function(struct model *model, const struct step *step);
void queue_unknown_wait(struct model *model, struct stream *stream, struct site site);
void start_host_function(struct model *model, const struct call *call);
void end_host_function(struct model *model, const struct call *call);

/* Drops those that are done. */
void retire_host_functions(struct model *model, struct timeline *timeline);

/* One that may still hold back work after `clock` and not after `except`, a running one if any; or NULL. */
const struct host_function *host_function_before(const struct model *model, const struct clock *clock,
                                                 const struct clock *except);

#endif
