/* Stored push targets and subscriber rows. */
#include "store/schema.h"

const char relay_target_format_2[] = "";
