/* A handle has the same hash where it is made, by pointer, and where it is opened, by value. */
#include "tests/recorder/recording.h"
#include "tests/support/test.h"

TEST(both_ends_of_a_handle_have_its_hash)
{
    struct recording recording = record((struct probe){"shared", "shares_memory_and_an_event", NULL});
    uint64_t other_memory = next_call_of(&recording, TRACE_OP_MEMORY_EXPORT)->memory.owner;
    uint64_t memory = next_call_of(&recording, TRACE_OP_MEMORY_EXPORT)->memory.owner;

    ck_assert_uint_ne(memory, other_memory);
    ck_assert_uint_eq(next_call_of(&recording, TRACE_OP_ALLOCATE)->memory.owner, memory);

    uint64_t event = next_call_of(&recording, TRACE_OP_EVENT_EXPORT)->handles.object;
    ck_assert_uint_ne(event, 0);
    ck_assert_uint_eq(next_call_of(&recording, TRACE_OP_EVENT_CREATE)->handles.object, event);
}
