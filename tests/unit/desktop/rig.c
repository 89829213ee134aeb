/* The clock and the store of the desktop's tests. */
#include "rig.h"

#include "appwrite/envelope.h"
#include "store/database.h"

#include <ftw.h>
#include <stdio.h>

struct RelayTimer {
  Rig *rig;
  RelayTimerFunc func;
  gpointer user_data;
  gint64 due;
};

static gint64
get_time (RelayClock *clock)
{
  return ((Rig *) clock)->now;
}

static RelayTimer *
new_timer (RelayClock *clock, RelayTimerFunc func, gpointer user_data)
{
  RelayTimer *timer = g_new (RelayTimer, 1);

  *timer = (RelayTimer){(Rig *) clock, func, user_data, RELAY_NEVER};
  timer->rig->timers = g_list_append (timer->rig->timers, timer);
  return timer;
}

static void
set_timer (RelayTimer *timer, gint64 due)
{
  timer->due = due;
}

static void
free_timer (RelayTimer *timer)
{
  timer->rig->timers = g_list_remove (timer->rig->timers, timer);
  g_free (timer);
}

static RelayTimer *
find_next_timer (Rig *rig)
{
  RelayTimer *next = NULL;

  for (GList *link = rig->timers; link != NULL; link = link->next) {
    if (next == NULL || ((RelayTimer *) link->data)->due < next->due)
      next = link->data;
  }
  return next;
}

gint64
rig_next_deadline (Rig *rig)
{
  const RelayTimer *next = find_next_timer (rig);

  return next != NULL ? next->due : RELAY_NEVER;
}

void
rig_turn (Rig *rig)
{
  RelayTimer *next = find_next_timer (rig);

  if (next != NULL && next->due <= rig->now) {
    next->due = RELAY_NEVER;
    next->func (next->user_data);
  } else {
    g_main_context_iteration (NULL, TRUE);
  }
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
  *rig = (Rig){
      .clock = {get_time, get_time, NULL, new_timer, set_timer, free_timer},
      .now = SECOND,
      .store = relay_store_open (NULL, NULL),
  };
}

void
rig_clear (Rig *rig)
{
  g_assert_null (rig->timers);
  relay_store_free (rig->store);
}

static void
add (Rig *rig, const char *app, guint count, const RelayNotice *notice)
{
  RelayAppRecord record = {app, "ws://127.0.0.1/v1", "shop", "alice", "", .credential_key = ""};
  gint64 inbox;

  relay_store_begin (rig->store);
  inbox = relay_store_save_app (rig->store, &record);
  for (guint i = 0; i < count; i++)
    relay_store_add_notice (rig->store, inbox, notice);
  g_assert_true (relay_store_commit (rig->store, NULL));
}

void
rig_add (Rig *rig, const char *app, guint count, const char *members)
{
  g_autofree char *payload =
      g_strdelimit (g_strdup_printf ("{'notification':{%s}}", members), "'", '"');
  RelayMessage message = {"news", (const guint8 *) payload, strlen (payload), 1, rig->now};
  g_auto (AppwriteEnvelope) envelope = {0};

  appwrite_envelope_parse (message.payload, message.payload_length, &envelope);
  add (rig, app, count,
       &(RelayNotice){&message, envelope.tag, NULL, TRUE, envelope.critical, rig->now});
}

void
rig_add_sign_in (Rig *rig, const char *app)
{
  add (rig, app, 1, &(RelayNotice){.tag = RELAY_SIGN_IN_TAG, .created = rig->now});
}

void
rig_remove (Rig *rig, const char *app, const char *tag)
{
  relay_store_begin (rig->store);
  relay_store_remove_notices (rig->store, app, tag);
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
