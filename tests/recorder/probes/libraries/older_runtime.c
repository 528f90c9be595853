/* Enough of another major version of the runtime to tell which one a call reached. */
#include "tests/recorder/probes/libraries/plugin.h"

int cudaSetDevice(int device)
{
    (void)device;
    return OLDER_RUNTIME_ANSWER;
}
