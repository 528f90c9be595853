#ifndef TESTS_FUZZ_ANALYZE_FILE_H
#define TESTS_FUZZ_ANALYZE_FILE_H

#include <stddef.h>

/* Does what `cudatrace analyze` does with a file of these bytes. Aborts if the JSON report is not JSON. */
void analyze_file(const void *bytes, size_t size);

#endif
