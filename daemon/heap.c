/* Calls malloc_trim() once the daemon is quiet after work that took memory. */
#include "heap.h"

#include "net/trust-store.h"

#include <malloc.h>
#include <sys/resource.h>

/* Each page that is touched for the first time is one fault. */
#define MIN_NEW_PAGES 64
#define QUIET_MS 1000
/* A trickle of messages must not put it off for ever. */
#define MAX_QUIET_TURNS 50

static long
count_faults (void)
{
  struct rusage usage = {0};

  getrusage (RUSAGE_SELF, &usage);
  return usage.ru_minflt;
}

void
relay_heap_setup (void)
{
#ifdef __GLIBC__
  /* malloc_trim() would leave the top of each other thread's arena alone. */
  mallopt (M_ARENA_MAX, 1);
#endif
}

static gboolean
on_timer (gpointer data)
{
  RelayHeapTrimmer *self = data;
  gboolean busy = self->turns > MAX_QUIET_TURNS || relay_trust_store_is_held ();

  self->turns = 0;
  if (busy)
    return G_SOURCE_CONTINUE;
#ifdef __GLIBC__
  malloc_trim (0);
#endif
  self->faults_at_trim = count_faults ();
  self->timer = 0;
  return G_SOURCE_REMOVE;
}

void
relay_heap_trimmer_note_turn (RelayHeapTrimmer *self)
{
  if (self->timer != 0)
    self->turns++;
  else if (count_faults () - self->faults_at_trim >= MIN_NEW_PAGES)
    self->timer = g_timeout_add (QUIET_MS, on_timer, self);
}

void
relay_heap_trimmer_clear (RelayHeapTrimmer *self)
{
  g_clear_handle_id (&self->timer, g_source_remove);
}
