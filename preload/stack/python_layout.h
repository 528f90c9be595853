/* Where 64-bit CPython keeps what a stack needs, in bytes. The tests compare it with CPython's headers. */
#ifndef PRELOAD_STACK_PYTHON_LAYOUT_H
#define PRELOAD_STACK_PYTHON_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The same in every supported version. These five move by a layout's `header_growth`. */
enum {
    PYTHON_OBJECT_TYPE = 8,
    PYTHON_OBJECT_LENGTH = 16,
    PYTHON_TYPE_INSTANCE_SIZE = 32,
    PYTHON_BYTES_CONTENT = 32,
    PYTHON_STRING_STATE = 32,
};

enum {
    PYTHON_OWNED_BY_GENERATOR = 1,
    PYTHON_FIRST_SHIM_OWNER = 3,
    PYTHON_REFERENCE_TAGS = 3, /* from 3.14 on, low bits of a frame's pointer to its code */
    PYTHON_BYTECODE_COPIES = 8,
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
    uint8_t string_width_bit; /* in its state; the bits for "compact" and "ASCII" follow the width's three */
    /* Free-threaded builds have larger object headers, and from 3.14 on a copy of the bytecode per thread. */
    uint8_t header_growth, frame_copy_index, code_copies;
};

/* NULL for a version that is not supported. */
static inline const struct python_layout *python_layout_of(unsigned minor_version, bool is_free_threaded)
{
    static const struct python_layout layouts[] = {
        {10, 176, 0, 24, 24, 32, 96, 0, 176, 104, 112, 40, 120, 0, 0, 48, 72, 2, 0, 0, 0},
        {11, 152, 56, 8, 48, 32, 56, 69, 184, 112, 128, 72, 136, 168, 0, 48, 72, 2, 0, 0, 0},
        {12, 136, 56, 0, 8, 0, 56, 70, 192, 112, 128, 68, 136, 176, 92, 40, 56, 2, 0, 0, 0},
        {13, 152, 0, 72, 8, 0, 56, 70, 200, 112, 128, 68, 136, 184, 92, 40, 56, 2, 0, 0, 0},
        {14, 152, 0, 72, 8, 0, 56, 74, 208, 112, 128, 68, 136, 192, 92, 40, 56, 2, 0, 0, 0},
        {15, 176, 0, 72, 8, 0, 56, 74, 208, 112, 128, 68, 136, 192, 92, 40, 56, 2, 0, 0, 0},
        {13, 152, 0, 72, 8, 0, 56, 70, 216, 128, 144, 84, 152, 200, 108, 56, 72, 2, 16, 0, 0},
        {14, 152, 0, 72, 8, 0, 56, 78, 232, 128, 144, 84, 152, 208, 108, 56, 72, 8, 16, 72, 224},
    };

    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
        if (layouts[i].minor_version == minor_version && (layouts[i].header_growth > 0) == is_free_threaded)
            return &layouts[i];
    return NULL;
}

#endif
