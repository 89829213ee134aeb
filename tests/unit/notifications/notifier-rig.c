/* The main loop, the folders and the store of the desktop's tests. */
#include "notifier-rig.h"

#include "appwrite/envelope.h"
#include "store/database.h"

#include <ftw.h>
#include <stdio.h>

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
  int status;

  g_setenv ("XDG_CACHE_HOME", folder, TRUE);
  g_setenv ("XDG_CONFIG_HOME", folder, TRUE);
  g_setenv ("XDG_DATA_HOME", folder, TRUE);
  g_setenv ("XDG_DATA_DIRS", folder, TRUE);
  status = g_test_run ();
  g_assert_no_errno (nftw (folder, remove_file, 8, FTW_DEPTH | FTW_PHYS));
  return status;
}

void
rig_init (Rig *rig)
{
  *rig = (Rig){fake_clock_new (0), relay_store_open (NULL, NULL)};
}

void
rig_clear (Rig *rig)
{
  fake_clock_free (rig->time);
  relay_store_free (rig->store);
}

static gint64
today (Rig *rig)
{
  return rig->time->now + rig->time->date;
}

static void
add (Rig *rig, const char *app, guint count, const RelayNotification *notice)
{
  RelayAppRecord record = {app, "ws://127.0.0.1/v1", "shop", "alice", "", .credential_key = ""};
  gint64 inbox;

  relay_store_begin (rig->store);
  inbox = relay_store_save_app (rig->store, &record);
  for (guint i = 0; i < count; i++)
    relay_store_add_notification (rig->store, inbox, notice);
  g_assert_true (relay_store_commit (rig->store, NULL));
}

void
rig_add (Rig *rig, const char *app, guint count, const char *members)
{
  g_autofree char *payload =
      g_strdelimit (g_strdup_printf ("{'notification':{%s}}", members), "'", '"');
  RelayMessage message = {"news", (const guint8 *) payload, strlen (payload), 1, today (rig)};
  g_auto (AppwriteEnvelope) envelope = {0};

  appwrite_envelope_parse (message.payload, message.payload_length, &envelope);
  add (rig, app, count,
       &(RelayNotification){&message, envelope.tag, NULL, TRUE, envelope.critical, today (rig)});
}

void
rig_add_sign_in (Rig *rig, const char *app)
{
  add (rig, app, 1, &(RelayNotification){.tag = RELAY_SIGN_IN_TAG, .created = today (rig)});
}

void
rig_remove (Rig *rig, const char *app, const char *tag)
{
  relay_store_begin (rig->store);
  relay_store_remove_notifications (rig->store, app, tag);
  g_assert_true (relay_store_commit (rig->store, NULL));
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
