/* A timeline's streams: each operation from its enqueue to when the host saw it complete. */
#ifndef ANALYZER_VIEWS_TIMELINE_STREAM_TRACKS_H
#define ANALYZER_VIEWS_TIMELINE_STREAM_TRACKS_H

#include "analyzer/views/timeline/canvas.h"

struct stream_tracks;

enum outcome {
    SEEN_COMPLETE,
    NEVER_SEEN,
    NOT_FOLLOWED, /* the model had no room to keep it */
};

struct completion {
    enum outcome outcome;
    uint64_t time;       /* on the timeline */
    struct site witness; /* the call that saw it */
};

struct stream_tracks *stream_tracks_new(struct canvas *canvas);
void stream_tracks_free(struct stream_tracks *tracks);

/* `call` is where the step's slice begins on its thread. */
void note_enqueue(struct stream_tracks *tracks, const struct step *step, const struct operation *operation,
                  struct spot call);
void draw_operation(struct stream_tracks *tracks, const struct operation *operation,
                    struct completion completion);

/* For a call that takes a turn in its stream and is no operation, such as an event's record. */
struct spot draw_turn(struct stream_tracks *tracks, const struct step *step, struct spot call);

void end_stream_track(struct stream_tracks *tracks, const struct step *step);

#endif
