/* Where 64-bit CPython keeps what a stack needs, in bytes. The tests compare it with CPython's headers. */
#ifndef PRELOAD_STACK_PYTHON_LAYOUT_H
#define PRELOAD_STACK_PYTHON_LAYOUT_H

#include <stddef.h>
#include <stdint.h>

/* The same in every supported version. */
enum {
    PYTHON_OBJECT_TYPE = 8,
    PYTHON_OBJECT_LENGTH = 16,
    PYTHON_TYPE_INSTANCE_SIZE = 32,
    PYTHON_BYTES_CONTENT = 32,
    PYTHON_STRING_STATE = 32,
    PYTHON_OWNED_BY_GENERATOR = 1,
    PYTHON_OWNED_BY_C_STACK = 3,
};

/* A field that a version lacks is 0. */
struct python_layout {
    uint8_t minor_version;
    uint8_t thread_id, thread_c_frame;
    uint8_t current_frame; /* in the C frame if there is one, else in the thread */
    uint8_t frame_caller, frame_code, frame_instruction, frame_owner;
    uint8_t code_size; /* from 3.11 on, the instructions follow */
    uint8_t code_file, code_name, code_first_line, code_lines, code_first_traceable, code_version;
    uint8_t ascii_content, unicode_content;
};

/* NULL for a version that is not supported. */
static inline const struct python_layout *python_layout_of(unsigned minor_version)
{
    static const struct python_layout layouts[] = {
        {10, 176, 0, 24, 24, 32, 96, 0, 176, 104, 112, 40, 120, 0, 0, 48, 72},
        {11, 152, 56, 8, 48, 32, 56, 69, 184, 112, 128, 72, 136, 168, 0, 48, 72},
        {12, 136, 56, 0, 8, 0, 56, 70, 192, 112, 128, 68, 136, 176, 92, 40, 56},
        {13, 152, 0, 72, 8, 0, 56, 70, 200, 112, 128, 68, 136, 184, 92, 40, 56},
    };

    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
        if (layouts[i].minor_version == minor_version)
            return &layouts[i];
    return NULL;
}

#endif
