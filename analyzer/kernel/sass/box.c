#include "analyzer/kernel/sass/box.h"

static void add_variable(struct box *box, struct variable variable)
{
    if (variable.count > 1)
        box->variables[box->count++] = variable;
}

struct box box_of_launch(const uint32_t block[3], const uint32_t grid[3])
{
    struct box box = {0};

    for (unsigned axis = 0; axis < AXES; axis++)
        add_variable(&box, (struct variable){axis < 3 ? block[axis] : grid[axis - 3], 1, axis});
    return box;
}

static struct box slice(const struct box *box, unsigned index, uint32_t first, uint32_t count)
{
    struct box part = *box;
    struct variable *variable = &part.variables[index];

    part.first[variable->axis] += first * variable->stride;
    variable->count = count;
    if (count == 1)
        *variable = part.variables[--part.count];
    return part;
}

unsigned box_split(const struct box *box, struct split split, struct box parts[2])
{
    struct variable variable = box->variables[split.variable];
    uint32_t at = split.at;

    if (split.kind == SPLIT_INTO_DIGITS && variable.count % at == 0) {
        parts[0] = slice(box, split.variable, 0, at);
        add_variable(&parts[0], (struct variable){variable.count / at, variable.stride * at, variable.axis});
        return 1;
    }
    if (split.kind == SPLIT_INTO_DIGITS)
        at = variable.count - variable.count % at;
    parts[0] = slice(box, split.variable, 0, at);
    parts[1] = slice(box, split.variable, at, variable.count - at);
    return 2;
}

double box_volume(const struct box *box)
{
    double volume = 1;

    for (unsigned i = 0; i < box->count; i++)
        volume *= box->variables[i].count;
    return volume;
}
