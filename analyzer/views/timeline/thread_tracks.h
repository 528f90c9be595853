/* A timeline's host threads: their calls, inside their NVTX ranges. */
#ifndef ANALYZER_VIEWS_TIMELINE_THREAD_TRACKS_H
#define ANALYZER_VIEWS_TIMELINE_THREAD_TRACKS_H

#include "analyzer/views/timeline/canvas.h"

struct thread_tracks;

struct thread_tracks *thread_tracks_new(struct canvas *canvas);
/* Writes the ranges that are still open. */
void thread_tracks_free(struct thread_tracks *tracks);

/* Takes the calls in order. Gives the time at which the slice ends. */
uint64_t draw_call(struct thread_tracks *tracks, const struct step *step);
void end_thread_track(struct thread_tracks *tracks, uint32_t thread);

/* Where the thread's latest call begins. */
struct spot latest_call_of(struct thread_tracks *tracks, uint32_t thread);

#endif
