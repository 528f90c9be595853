#include "preload/state/thread.h"

THREAD_LOCAL struct thread self;
THREAD_LOCAL bool asked_for_device;
