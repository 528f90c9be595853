#include "preload/state/thread.h"

THREAD_LOCAL struct thread self;
