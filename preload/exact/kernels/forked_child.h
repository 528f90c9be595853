/*
 * When a forked child calls exit, the Sanitizer API's exit handlers run there too, and the parent's next
 * kernel may then never start. A child that comes after cuInit cannot use CUDA, so the library's code is
 * taken from it.
 */
#ifndef PRELOAD_EXACT_KERNELS_FORKED_CHILD_H
#define PRELOAD_EXACT_KERNELS_FORKED_CHILD_H

/* `function` is any of the library's. */
void forked_child_spare_parent(const void *function);

#endif
