#include "bus/callers.h"
