/* Offers messages to a policy, and answers its posts. */
#include "queue-rig.h"

#include "notifications/tray.h"

static void
do_nothing (gpointer user_data)
{
}

void
set_up (Fixture *f, gconstpointer data)
{
  RelayClock *clock;

  rig_init (&f->rig);
  clock = &f->rig.time->clock;
  f->context = (RelayNotifierContext){f->rig.bus,
                                      f->rig.store,
                                      clock,
                                      NULL,
                                      clock->new_timer (clock, do_nothing, NULL),
                                      g_hash_table_new (g_str_hash, g_str_equal)};
  f->app = relay_app_policy_new (&f->context, SHOP);
  f->queue = relay_app_policy_get_queue (f->app);
  f->tray = relay_app_policy_get_tray (f->app);
  f->topic = "news";
  f->log = g_string_new (NULL);
}

void
tear_down (Fixture *f, gconstpointer data)
{
  g_string_free (f->log, TRUE);
  g_clear_pointer (&f->content, relay_content_unref);
  relay_app_policy_free (f->app);
  g_hash_table_unref (f->context.apps);
  f->context.clock->free_timer (f->context.reconcile);
  rig_clear (&f->rig);
}

gboolean
add (Fixture *f, guint count, const char *members)
{
  g_auto (RigMessage) sent = {0};
  RelayMessage *copy = NULL;
  gboolean stored;

  rig_message_init (&sent, &f->rig, members);
  sent.message.topic = f->topic;
  sent.arrival.id = f->id;
  sent.options.flags |= RELAY_TOPIC_SILENT_WITHDRAWS;
  relay_store_begin (f->rig.store);
  if (f->id != NULL)
    relay_store_note_message (f->rig.store, f->rig.inbox, f->id, &sent.message);
  for (guint i = 0; i < count; i++)
    relay_app_policy_offer (f->app, f->rig.inbox, &sent.options, &sent.arrival, &copy);
  relay_app_policy_write (f->app);
  stored = relay_store_commit (f->rig.store, NULL);
  relay_app_policy_end_write (f->app, stored);
  g_clear_pointer (&copy, relay_message_copy_unref);
  return stored;
}

void
save (Fixture *f)
{
  g_assert_true (add (f, 0, ""));
}

RelayNotification *
take (Fixture *f)
{
  RelayContent *content = NULL;
  RelayNotification *next;

  f->wake_at = RELAY_NEVER;
  next = relay_queue_next (f->queue, &content, &f->wake_at);
  if (next != NULL) {
    g_string_append_printf (f->log, "%s%s", f->log->len > 0 ? "," : "", content->body);
    relay_tray_begin_post (f->tray, next);
    g_clear_pointer (&f->content, relay_content_unref);
    f->content = relay_content_ref (content);
  }
  return next;
}

void
accept_post (Fixture *f, RelayNotification *posted)
{
  const RelayNotification *former =
      relay_tray_find_replaced (f->tray, &posted->record, RELAY_NOTIFICATION_SHOWN);
  RelayPlace place = {(char *) "server", former != NULL ? former->record.place.id : ++f->last_id};

  relay_queue_end_post (f->queue, posted, f->content, &(RelayPostResult){.place = place});
}

void
fail_post (Fixture *f, const char *name)
{
  g_autoptr (GError) error = g_dbus_error_new_for_dbus_error (name, "Not now");

  relay_queue_end_post (f->queue, take (f), NULL, &(RelayPostResult){.error = error});
}

void
refuse_post (Fixture *f)
{
  fail_post (f, "org.example.Busy");
  g_assert_null (take (f));
}

guint64
dismiss_all (Fixture *f)
{
  g_autoptr (GPtrArray) items = relay_tray_dup_items (f->tray);
  guint64 count = 0;

  for (guint i = 0; i < items->len; i++) {
    RelayNotification *item = items->pdata[i];

    if (item->record.state == RELAY_NOTIFICATION_SHOWN) {
      count += MAX (item->record.count, 1);
      relay_tray_mark_closed (f->tray, item);
    }
  }
  return count;
}

void
withdraw (Fixture *f, RelayMatchField field, const char *text)
{
  g_autoptr (RelayMatch) match = relay_match_new ();

  relay_match_add (match, field, text);
  relay_queue_withdraw (f->queue, match);
}

const char *
show_all (Fixture *f)
{
  RelayNotification *next;

  g_string_truncate (f->log, 0);
  while ((next = take (f)) != NULL)
    accept_post (f, next);
  return f->log->str;
}
