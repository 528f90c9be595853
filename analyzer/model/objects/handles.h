/* Gives raw handles their lifetimes. */
#ifndef ANALYZER_MODEL_OBJECTS_HANDLES_H
#define ANALYZER_MODEL_OBJECTS_HANDLES_H

#include "analyzer/model/objects/state.h"

enum {
    MOST_ENDED_HANDLES = 1 << 15 /* of streams, and of events */
};

void handles_init(struct model *model);
void handles_clear(struct model *model);

void resolve_step(struct model *model, const struct call *call, struct step *step);

/* A call that succeeded on an unknown or ended handle shows that it was made unseen. */
void adopt_unknown_handles(struct model *model, struct step *step);

struct lifetime lifetime_from(const struct step *step);

struct context *find_context(const struct model *model, uint64_t handle);
struct stream *find_stream(const struct model *model, uint64_t handle);
struct event *find_event(const struct model *model, uint64_t handle);

struct context *add_context(struct model *model, uint64_t handle, int device, bool is_primary);
struct context *add_primary_context(struct model *model, uint64_t handle, int device);
struct stream *add_stream(struct model *model, uint64_t handle, struct lifetime lifetime,
                          enum stream_kind kind);
struct event *add_event(struct model *model, uint64_t handle, struct lifetime lifetime);

/* Both keep the object, to recognize its use, until the handle comes back or many more have ended. */
void destroy_stream_of(struct model *model, const struct step *step);
void destroy_event_of(struct model *model, const struct step *step);

/* Gives back what the ended context held. Its record stays, since whatever it owned points there. */
void shrink_context(struct model *model, struct context *context);
void end_thread(struct model *model, struct thread *thread);

#endif
