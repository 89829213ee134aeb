/* The main loop, the folders and the store of the notifier's tests. */
#include "notifier-rig.h"

#include "store/database.h"

#include <ftw.h>
#include <stdio.h>

static GDBusConnection *session;

void
rig_turn (Rig *rig)
{
  if (!fake_clock_fire_next (rig->time, rig->time->now))
    g_main_context_iteration (NULL, TRUE);
}

static int
remove_file (const char *path, const struct stat *status, int type, struct FTW *position)
{
  return remove (path);
}

int
rig_run_tests (void)
{
  g_autofree char *folder = g_dir_make_tmp ("push-relay-XXXXXX", NULL);
  g_autoptr (GTestDBus) bus = g_test_dbus_new (G_TEST_DBUS_NONE);
  int status;

  g_setenv ("XDG_CACHE_HOME", folder, TRUE);
  g_setenv ("XDG_CONFIG_HOME", folder, TRUE);
  g_setenv ("XDG_DATA_HOME", folder, TRUE);
  g_setenv ("XDG_DATA_DIRS", folder, TRUE);
  g_setenv ("GIO_USE_PROXY_RESOLVER", "dummy", TRUE);
  g_test_dbus_up (bus);
  g_setenv ("DBUS_SYSTEM_BUS_ADDRESS", "disabled:", TRUE);
  g_unsetenv ("WAYLAND_DISPLAY");
  session = g_bus_get_sync (G_BUS_TYPE_SESSION, NULL, NULL);
  status = g_test_run ();
  g_object_unref (session);
  g_test_dbus_down (bus);
  g_assert_no_errno (nftw (folder, remove_file, 8, FTW_DEPTH | FTW_PHYS));
  return status;
}

void
rig_init (Rig *rig)
{
  RelayAppRecord record = {SHOP, "ws://127.0.0.1/v1", "shop", "alice", "", .credential_key = ""};

  *rig = (Rig){fake_clock_new (0), relay_store_open (NULL, NULL), session};
  relay_store_begin (rig->store);
  rig->inbox = relay_store_save_app (rig->store, &record);
  record.name = MAIL;
  relay_store_save_app (rig->store, &record);
  g_assert_true (relay_store_commit (rig->store, NULL));
}

void
rig_clear (Rig *rig)
{
  fake_clock_free (rig->time);
  relay_store_free (rig->store);
}

void
rig_message_init (RigMessage *self, Rig *rig, const char *members)
{
  char *payload = g_strdelimit (g_strdup_printf ("{'notification':{%s}}", members), "'", '"');

  *self = (RigMessage){
      .message = {"news", (const guint8 *) payload, strlen (payload), 1,
                  rig->time->now + rig->time->date},
      .arrival = {&self->message},
      .options = {RELAY_TOPIC_NOTIFY | RELAY_TOPIC_OPENED},
  };
}

void
rig_message_clear (RigMessage *self)
{
  g_free ((gpointer) self->message.payload);
  appwrite_envelope_clear (&self->arrival.envelope);
}

gint64
rig_query (Rig *rig, const char *sql)
{
  return relay_db_integer (rig->store, sql, NULL);
}

void
rig_fail_writes (Rig *rig, gboolean failing)
{
  relay_db_script (rig->store, failing ? "PRAGMA query_only = ON" : "PRAGMA query_only = OFF");
}
