/* The picture of ranks against collectives, as html/grid.js takes it. */
#ifndef ANALYZER_REPORT_GRID_H
#define ANALYZER_REPORT_GRID_H

#include "analyzer/job/job.h"

#include <jansson.h>

json_t *grid_picture(const struct collective_grid *grid);

#endif
