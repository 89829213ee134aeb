/* Runs a main context from an event loop that cannot poll, as a Dart isolate's cannot.
 *
 * The loop calls push_relay_iterate_and_wake() once, and again each time that it is woken. That
 * runs what is ready, without blocking, and leaves a thread to poll for what the context waits for.
 * The thread calls `wake (port, message)` and ends. Once `cancellable` is cancelled it just ends.
 *
 * The context needs G_MAIN_CONTEXT_FLAGS_OWNERLESS_POLLING, so that a new source ends the poll. */
#include "push-relay.h"

typedef struct {
  GMainContext *context;     /* (owned) */
  GCancellable *cancellable; /* (owned) */
  PushRelayWakeFunc wake;
  gint64 port;
  gpointer message;

  GPollFD *fds; /* (owned) with room for the cancellable's after the context's */
  int n_fds;
  int timeout_ms;
} Poll;

static gpointer
poll_and_wake (gpointer data)
{
  g_autofree Poll *poll = data;
  gboolean has_fd = g_cancellable_make_pollfd (poll->cancellable, &poll->fds[poll->n_fds]);

  /* An interrupted poll only wakes the loop early. */
  g_poll (poll->fds, poll->n_fds + has_fd, poll->timeout_ms);
  if (!g_cancellable_is_cancelled (poll->cancellable))
    poll->wake (poll->port, poll->message);

  if (has_fd)
    g_cancellable_release_fd (poll->cancellable);
  g_object_unref (poll->cancellable);
  g_main_context_unref (poll->context);
  g_free (poll->fds);
  return NULL;
}

void
push_relay_iterate_and_wake (GMainContext *context, GCancellable *cancellable,
                             PushRelayWakeFunc wake, gint64 port, gpointer message)
{
  G_GNUC_UNUSED g_autoptr (GMainContextPusher) pusher = g_main_context_pusher_new (context);
  Poll *poll = g_new (Poll, 1);
  int priority;

  *poll = (Poll){g_main_context_ref (context), g_object_ref (cancellable), wake, port, message};
  g_main_context_iteration (context, FALSE);
  g_main_context_prepare (context, &priority);
  poll->n_fds = g_main_context_query (context, priority, NULL, NULL, 0);
  poll->fds = g_new0 (GPollFD, poll->n_fds + 1);
  g_main_context_query (context, priority, &poll->timeout_ms, poll->fds, poll->n_fds);
  g_thread_unref (g_thread_new ("push-relay", poll_and_wake, poll));
}
