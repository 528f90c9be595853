/* Findings on a timeline: a mark on each slice that one names, and a track that lists them. */
#ifndef ANALYZER_VIEWS_TIMELINE_FINDING_MARKS_H
#define ANALYZER_VIEWS_TIMELINE_FINDING_MARKS_H

#include "analyzer/checks/analysis.h"
#include "analyzer/views/timeline/canvas.h"

struct finding_marks *finding_marks_new(const GPtrArray *findings);
void finding_marks_free(struct finding_marks *marks);

/* For each slice that stands for the call or graph node at `site`. */
void mark_findings(struct canvas *canvas, const struct site *site, struct spot start);

/* After all slices. */
void write_findings_track(struct canvas *canvas);

#endif
