/* Handles that would go to another process, and come back. */
#include "tests/recorder/probes/linked/fixture.h"

SCENARIO(shares_memory_and_an_event)
{
    CUipcMemHandle memory_handles[2];
    CUipcEventHandle event_handle;
    CUdeviceptr opened_memory;
    CUevent opened_event;

    set_up();
    OK(cuIpcGetMemHandle(&memory_handles[0], first));
    OK(cuIpcGetMemHandle(&memory_handles[1], second));
    OK(cuIpcOpenMemHandle(&opened_memory, memory_handles[1], CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    OK(cuIpcGetEventHandle(&event_handle, event));
    OK(cuIpcOpenEventHandle(&opened_event, event_handle));
}
