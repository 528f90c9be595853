/* Gives raw handles their lifetimes. */
#ifndef ANALYZER_MODEL_HANDLES_H
#define ANALYZER_MODEL_HANDLES_H

#include "analyzer/model/model.h"

void handles_init(struct model *model);
void handles_clear(struct model *model);

struct step resolve_step(struct model *model, const struct call *call);

/* A call that succeeded on an unknown or ended handle shows that it was made unseen. */
void adopt_unknown_handles(struct model *model, struct step *step);

struct life life_from(const struct step *step);

struct context *find_context(const struct model *model, uint64_t handle);
struct event *find_event(const struct model *model, uint64_t handle);

struct context *add_context(struct model *model, uint64_t handle, int device);
struct context *add_primary_context(struct model *model, uint64_t handle, int device);
struct stream *add_stream(struct model *model, uint64_t handle, struct life life, enum stream_kind kind);
struct event *add_event(struct model *model, uint64_t handle, struct life life);

void end_stream(struct model *model, struct stream *stream, struct site site);
void end_thread(struct model *model, struct thread *thread);

struct timeline *open_timeline(struct model *model);
void close_timeline(struct model *model, struct timeline *timeline);
/* Makes a closed timeline available again if its work is done. */
void recycle_timeline(struct model *model, struct timeline *timeline);

#endif
