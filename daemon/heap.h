/* Gives freed memory back to the system, which malloc does not do by itself. */
#pragma once

#include <glib.h>

/* Before any thread starts. */
void relay_heap_setup (void);

/* Starts as all zeros. */
typedef struct {
  long faults_at_trim;
  guint timer;
  guint turns; /* since the timer was set */
} RelayHeapTrimmer;

/* For each turn of the main loop. Only work that has taken new memory sets a timer, so an idle
 * daemon is never woken. */
void relay_heap_trimmer_note_turn (RelayHeapTrimmer *self);
void relay_heap_trimmer_clear (RelayHeapTrimmer *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RelayHeapTrimmer, relay_heap_trimmer_clear)
