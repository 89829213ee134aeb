/* The notifications' part of each step between formats. */
#include "store/schema.h"

const char relay_notification_format_2[] = "";
