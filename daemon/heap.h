/* Gives freed memory back to the system, which malloc does not do by itself. */
#pragma once

#include <glib.h>

/* Before any thread starts. It may execute the program again, with `argv`. */
void relay_heap_setup (char **argv);

/* Adds a source that calls `release_caches` and trims the heap when it is quiet after work. It
 * never wakes an idle daemon. Returns the source's id. */
guint relay_heap_add_trimmer (GSourceOnceFunc release_caches, gpointer user_data);
