/* File descriptors belong to the program: it may use them all, or close any. */
#ifndef PRELOAD_UTIL_DESCRIPTORS_H
#define PRELOAD_UTIL_DESCRIPTORS_H

/*
 * Runs `work`, which returns 0 or an errno value. If that is EMFILE, runs it again with a private table
 * that has room; what it leaves open is then closed.
 */
int with_spare_descriptor(int (*work)(void *), void *data);

/* Renumbers a descriptor, out of the way of the program's. Closes it and gives -1 if there is no room. */
int move_descriptor_aside(int fd);

#endif
