/* Installed Python packages, and the frameworks and interpreters among a stack's frames. */
#ifndef ANALYZER_SYMBOLS_PACKAGES_H
#define ANALYZER_SYMBOLS_PACKAGES_H

#include "analyzer/symbols/symbols.h"

/* Those that make CUDA calls for their user, who never sees a cudaStream_t. */
enum framework {
    FRAMEWORK_NONE,
    FRAMEWORK_PYTORCH,
    FRAMEWORK_CUPY,
    FRAMEWORK_OTHER,
};

/* "torch" for a frame under site-packages/torch/, interned for ever. NULL outside a package. */
const char *frame_package(const struct frame *frame);

enum framework frame_framework(const struct frame *frame);
/* Of struct frame. The innermost, but PyTorch and CuPy come before any other. */
enum framework stack_framework(const GArray *stack);

/* The outermost PyTorch operator that the native frames show, such as "aten::linear". For g_free(). */
char *stack_operator(const GArray *stack);

bool trace_has_python_frames(const struct trace *trace);
/* Whether an interpreter made calls, and the recorder could not read its frames. */
bool trace_lacks_python_frames(const struct trace *trace);

#endif
