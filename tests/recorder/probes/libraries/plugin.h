/* A library that brings its own runtime, as a Python extension does. */
#ifndef TESTS_RECORDER_PROBES_LIBRARIES_PLUGIN_H
#define TESTS_RECORDER_PROBES_LIBRARIES_PLUGIN_H

/* What every call of the older runtime returns. */
enum {
    OLDER_RUNTIME_ANSWER = 12
};

int plugin_set_device(int device);
int plugin_synchronize(void);
void *plugin_dlsym(void *handle, const char *name);

#endif
