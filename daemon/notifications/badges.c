/* Announces badges with Unity's LauncherEntry signal, which Plasma and several docks follow. */
#include "notifications/badges.h"

#include "relay-names.h"
#include "util/app-name.h"

/* A dock that shows badges owns this name. */
#define DOCK_NAME "com.canonical.Unity"

struct RelayBadges {
  GDBusConnection *bus; /* (owned) */
  GHashTable *counts;   /* (owned): app → its count, which is not 0 */
  guint dock_watch;     /* while there are counts */
};

static void
announce (RelayBadges *self, const char *app)
{
  g_autofree char *id = relay_app_name_dup_id (app);
  g_autofree char *uri = g_strdup_printf ("application://%s.desktop", id);
  GHashTableIter iter;
  gpointer name, count;
  gint64 sum = 0;

  g_hash_table_iter_init (&iter, self->counts);
  while (g_hash_table_iter_next (&iter, &name, &count)) {
    if (relay_app_name_has_id (name, id))
      sum += GPOINTER_TO_UINT (count);
  }
  g_dbus_connection_emit_signal (
      self->bus, NULL, RELAY_OBJECT_PATH, DOCK_NAME ".LauncherEntry", "Update",
      g_variant_new_parsed ("(%s, {'count': <%x>, 'count-visible': <%b>})", uri, sum, sum > 0),
      NULL);
}

static void
on_dock_appeared (GDBusConnection *bus, const char *name, const char *owner, gpointer user_data)
{
  RelayBadges *self = user_data;
  GHashTableIter iter;
  gpointer app;

  g_hash_table_iter_init (&iter, self->counts);
  while (g_hash_table_iter_next (&iter, &app, NULL))
    announce (self, app);
}

void
relay_badges_set (RelayBadges *self, const char *app, guint32 count)
{
  if (count == GPOINTER_TO_UINT (g_hash_table_lookup (self->counts, app)))
    return;
  if (count > 0)
    g_hash_table_insert (self->counts, g_strdup (app), GUINT_TO_POINTER (count));
  else
    g_hash_table_remove (self->counts, app);
  announce (self, app);

  if (relay_badges_is_empty (self))
    g_clear_handle_id (&self->dock_watch, g_bus_unwatch_name);
  else if (self->dock_watch == 0)
    self->dock_watch = g_bus_watch_name_on_connection (
        self->bus, DOCK_NAME, G_BUS_NAME_WATCHER_FLAGS_NONE, on_dock_appeared, NULL, self, NULL);
}

gboolean
relay_badges_is_empty (const RelayBadges *self)
{
  return g_hash_table_size (self->counts) == 0;
}

RelayBadges *
relay_badges_new (GDBusConnection *bus)
{
  RelayBadges *self = g_new0 (RelayBadges, 1);

  self->bus = g_object_ref (bus);
  self->counts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return self;
}

void
relay_badges_free (RelayBadges *self)
{
  g_clear_handle_id (&self->dock_watch, g_bus_unwatch_name);
  g_hash_table_unref (self->counts);
  g_object_unref (self->bus);
  g_free (self);
}
