#include "analyzer/base/table.h"

enum {
    FIRST_BITS = 4
};

struct table table_new(GDestroyNotify free_value)
{
    return (struct table){g_new0(struct table_slot, 1 << FIRST_BITS), FIRST_BITS, 0, free_value};
}

void table_clear(struct table *table)
{
    for (size_t i = 0; table->free_value && i < table_capacity(table); i++)
        if (table->slots[i].value)
            table->free_value(table->slots[i].value);
    g_free(table->slots);
}

static void grow(struct table *table)
{
    g_autofree struct table_slot *old = table->slots;
    size_t capacity = table_capacity(table);

    table->bits++;
    table->slots = g_new0(struct table_slot, table_capacity(table));
    for (size_t i = 0; i < capacity; i++)
        if (old[i].value)
            *table_slot_for(table, old[i].key) = old[i];
}

/* Later entries move into the hole, unless that would put them before their own first slot. */
void *table_take(struct table *table, uint64_t key)
{
    size_t mask = table_capacity(table) - 1, hole = table_slot_for(table, key) - table->slots;
    void *value = table->slots[hole].value;

    if (!value)
        return NULL;
    for (size_t at = (hole + 1) & mask; table->slots[at].value; at = (at + 1) & mask) {
        if (((at - hash_to_bits(table->slots[at].key, table->bits)) & mask) >= ((at - hole) & mask)) {
            table->slots[hole] = table->slots[at];
            hole = at;
        }
    }
    table->slots[hole].value = NULL;
    table->count--;
    return value;
}

void table_set(struct table *table, uint64_t key, void *value)
{
    void *old = table_take(table, key);

    if (old && table->free_value)
        table->free_value(old);
    if (!value)
        return;
    if (++table->count > table_capacity(table) / 2)
        grow(table);
    *table_slot_for(table, key) = (struct table_slot){key, value};
}
