#include "analyzer/report/grid.h"

#include "analyzer/report/json_values.h"

json_t *grid_picture(const struct collective_grid *grid)
{
    json_t *numbers = json_array(), *rows = json_array();

    for (unsigned i = 0; i < GRID_COLUMNS; i++)
        json_array_append_new(numbers, count_value(grid->first + i));
    for (unsigned i = 0; i < grid->rows->len; i++) {
        const struct grid_row *row = &g_array_index(grid->rows, struct grid_row, i);
        json_t *cells = json_array();

        for (unsigned j = 0; j < GRID_COLUMNS; j++)
            json_array_append_new(cells, row->cells[j] ? json_string(row->cells[j]) : json_null());
        json_array_append_new(
            rows, json_pack("{ss so sb}", "ranks", row->ranks, "cells", cells, "odd", row->is_odd));
    }
    return json_pack("{ss so si so}", "title", grid->title, "numbers", numbers, "marked",
                     (int)(grid->marked - grid->first), "rows", rows);
}
