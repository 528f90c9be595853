/* Asynchronous copies between global and shared memory: by threads, in bulk, and through tensor maps. */
#include "analyzer/kernel/sass/machine.h"
#include "analyzer/kernel/sass/tensor_map.h"

enum {
    BULK_UNIT = 16
};

static void async_load(struct machine *machine)
{
    struct touch touch = machine_touch(machine, 1, ACCESS_READ);

    /* With zero fill, the low bits of the address say how many bytes to leave out. */
    if (machine_has(machine, TRAIT_ZERO_FILL)) {
        struct value left_out =
            value_pinned(touch.box, value_mask(touch.box, &touch.window_offset, touch.width - 1));

        doubt_add(&touch.address.doubt, left_out.doubt);
        touch.address.base -= left_out.base;
        touch.width -= left_out.base;
    }
    machine_record(machine, &touch, machine_load_condition(machine));
}

static enum access_mode copy_mode(const struct machine *machine)
{
    return machine_has(machine, TRAIT_REDUCES)  ? ACCESS_ATOMIC
           : machine_has(machine, TRAIT_STORES) ? ACCESS_WRITE
                                                : ACCESS_READ;
}

static void bulk_copy(struct machine *machine)
{
    struct touch touch =
        machine_touch(machine, machine_has(machine, TRAIT_STORES) ? 0 : 1, copy_mode(machine));
    struct value units = value_pinned(touch.box, machine_source(machine, 2));

    doubt_add(&touch.address.doubt, units.doubt);
    touch.width = (units.base & 0xffff) * BULK_UNIT;
    if (touch.width || !value_is_known(&units))
        machine_record(machine, &touch, value_constant(1));
}

/* They follow the tile's place in shared memory and, for a load, that of its barrier. */
static struct value coordinate(const struct machine *machine, unsigned dimension)
{
    unsigned first = machine_instruction(machine)->sources[0].uniform;

    if (first == ZERO_REGISTER)
        return value_unknown();
    return machine_register(machine, FILE_UNIFORM,
                            first + (machine_has(machine, TRAIT_STORES | TRAIT_REDUCES) ? 1 : 2) + dimension);
}

/* Cuts a tile to the tensor along one dimension. Gives the number of elements that are left. */
static struct value clip(const struct box *box, struct value *first, const struct dimension *dimension)
{
    integer size = dimension->size;
    struct sum start;

    sum_set(box, &start, first, true);

    struct value outside = predicate_or(sum_is_below(box, &start, 1 - (integer)dimension->box),
                                        predicate_not(sum_is_below(box, &start, size)));
    struct value inside = predicate_and(predicate_not(sum_is_below(box, &start, 0)),
                                        sum_is_below(box, &start, size - dimension->box + 1));
    if (!value_equals(&outside, 0))
        return value_with_doubt(value_constant(0), outside.doubt);
    if (!value_equals(&inside, 0))
        return value_with_doubt(value_constant(dimension->box), inside.doubt);

    struct doubt doubt = value_pinned(box, *first).doubt;
    *first = value_constant(MAX(start.base, 0));
    return value_with_doubt(value_constant(MIN(start.base + dimension->box, size) - first->base), doubt);
}

/* Moves the touch to its tile. False if that lies outside the tensor, so that nothing is touched. */
static bool find_tile(struct machine *machine, const struct tensor_map *map, struct touch *touch,
                      struct lattice *tile)
{
    uint64_t counts[MOST_DIMENSIONS] = {0};

    for (unsigned i = 0; i < map->rank; i++) {
        struct value first = coordinate(machine, i);
        struct sum offset;

        machine_pin(machine, &first);

        struct value count = clip(touch->box, &first, &map->dimensions[i]);
        if (value_equals(&count, 0))
            return false;
        sum_set(touch->box, &offset, &first, true);
        sum_add(touch->box, &touch->address, &offset, map->dimensions[i].stride);
        doubt_add(&touch->address.doubt, count.doubt);
        counts[i] = count.base;
    }
    *tile = tensor_map_part(map, 0, counts);
    touch->tile = tile;
    return true;
}

static void copy_through_map(struct machine *machine, struct touch touch, const unsigned char *bytes)
{
    struct tensor_map map;
    struct lattice tensor, tile;
    bool is_decoded = tensor_map_decode(bytes, &map);

    touch.address = (struct sum){.base = map.address};
    if (is_decoded) {
        tensor = tensor_map_extent(&map);
        touch.bound = &tensor;
    }
    if (!is_decoded || !map.has_plain_tiles || machine_instruction(machine)->tile_rank != map.rank)
        touch.address.doubt = value_unknown().doubt;
    else if (!find_tile(machine, &map, &touch, &tile))
        return;
    machine_record(machine, &touch, value_constant(1));
}

static void tensor_copy(struct machine *machine)
{
    struct touch touch = machine_touch(machine, 1, copy_mode(machine));
    struct value offset = value_pinned(touch.box, touch.window_offset);
    struct outcome *outcome = &machine->ledger->run;

    if (!touch_is_only_from(&touch, ORIGIN_ARGUMENTS)) {
        outcome->flags |= FOOTPRINT_DEVICE_MAP;
        outcome->coverage |= COVERAGE_UNTRACED;
        return;
    }
    machine_want_split(machine, offset.doubt);

    const unsigned char *bytes = value_is_known(&offset)
                                     ? arguments_read_map(machine->arguments, offset.base, TENSOR_MAP_BYTES)
                                     : NULL;
    offset.base += machine->arguments->base + 4;
    touch.origin = arguments_load(machine->arguments, 0, offset, 4).origin;
    if (bytes && touch.origin.words[0])
        copy_through_map(machine, touch, bytes);
    else if (touch.origin.flags != ORIGIN_NULL) /* a kernel that works does not use an empty map */
        outcome->coverage |= COVERAGE_LOST;
}

/* A warp copies once for all its lanes, so the lane whose vote brings that about accounts for it. */
static bool is_for_other_lane(const struct machine *machine)
{
    const struct operand *guard = &machine_instruction(machine)->guard;

    return !machine->guard.base && machine_register(machine, guard->file, guard->index).role == ROLE_OWN_VOTE;
}

void execute_copy(struct machine *machine)
{
    enum operation operation = machine_instruction(machine)->operation;

    if (operation == OP_ASYNC_LOAD)
        async_load(machine);
    else if (!is_for_other_lane(machine))
        (operation == OP_BULK_COPY ? bulk_copy : tensor_copy)(machine);
}
