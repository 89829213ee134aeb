/* Gets the last acknowledgements out of a process that exits. */
#include "exit-flush.h"

#include <stdlib.h>
#include <unistd.h>

G_LOCK_DEFINE_STATIC (buses);
static GSList *buses;     /* of GWeakRef */
static GHashTable *hooks; /* from data to GFunc */
static pid_t process;

static void
run_hook (gpointer data, gpointer send, gpointer user_data)
{
  ((GFunc) send) (data, NULL);
}

static void
flush_buses (void)
{
  /* A forked child has no thread that would do the writing. */
  if (getpid () != process)
    return;

  G_LOCK (buses);
  if (hooks)
    g_hash_table_foreach (hooks, run_hook, NULL);
  for (GSList *each = buses; each; each = each->next) {
    g_autoptr (GDBusConnection) bus = g_weak_ref_get (each->data);

    if (bus)
      g_dbus_connection_flush_sync (bus, NULL, NULL);
  }
  G_UNLOCK (buses);
}

/* Returns the reference that holds `bus`, or else one that is empty. */
static GWeakRef *
find_slot (GDBusConnection *bus)
{
  GWeakRef *empty = NULL;

  for (GSList *each = buses; each; each = each->next) {
    g_autoptr (GDBusConnection) known = g_weak_ref_get (each->data);

    if (known == bus)
      return each->data;
    if (!known)
      empty = each->data;
  }
  if (!empty) {
    empty = g_new0 (GWeakRef, 1);
    buses = g_slist_prepend (buses, empty);
  }
  return empty;
}

void
client_flush_at_exit (GDBusConnection *bus)
{
  G_LOCK (buses);
  if (!buses) {
    process = getpid ();
    atexit (flush_buses);
  }
  g_weak_ref_set (find_slot (bus), bus);
  G_UNLOCK (buses);
}

void
client_add_exit_hook (GFunc send, gpointer data)
{
  G_LOCK (buses);
  if (!hooks)
    hooks = g_hash_table_new (NULL, NULL);
  g_hash_table_insert (hooks, data, (gpointer) send);
  G_UNLOCK (buses);
}

void
client_remove_exit_hook (gpointer data)
{
  G_LOCK (buses);
  g_hash_table_remove (hooks, data);
  G_UNLOCK (buses);
}
