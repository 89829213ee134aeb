/* An account's step: read what the broker said, compare what is wanted with what the connection
 * has, answer the calls that can be answered, and sleep until the next deadline. */
#include "core/step.h"

#include "core/account.h"
#include "core/app-status.h"
#include "core/app.h"
#include "core/claims.h"
#include "core/connection.h"
#include "core/events.h"
#include "core/readers.h"
#include "core/reminders.h"

/* The topics of an app without proof are left out: it may learn nothing through the connection. */
static GHashTable *
collect_wanted (RelayAccount *self)
{
  GHashTable *wanted = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < self->apps->len; i++) {
    GHashTableIter iter;
    gpointer topic, options;

    if (!relay_app_is_proven (self->apps->pdata[i]))
      continue;
    g_hash_table_iter_init (&iter, relay_app_get_wants (self->apps->pdata[i]));
    while (g_hash_table_iter_next (&iter, &topic, &options)) {
      guint qos = MAX (relay_topic_options_qos (options),
                       GPOINTER_TO_UINT (g_hash_table_lookup (wanted, topic)));

      g_hash_table_insert (wanted, g_strdup (topic), GUINT_TO_POINTER (qos));
    }
  }
  return wanted;
}

static void
note_answered_topics (RelayAccount *self)
{
  g_autoptr (GPtrArray) topics = relay_filters_take_news (self->link->filters);

  for (guint i = 0; topics != NULL && i < self->apps->len; i++) {
    RelayApp *app = self->apps->pdata[i];

    for (guint j = 0; j < topics->len && relay_app_is_proven (app) && !app->subscriptions_changed;
         j++)
      app->subscriptions_changed = g_hash_table_contains (app->subscriptions, topics->pdata[j]);
  }
}

static void
reconcile_topics (RelayAccount *self)
{
  RelayLink *link = self->link;

  if (!relay_account_is_connected (self))
    return;
  if (self->wants_changed)
    relay_filters_set_wanted (link->filters, collect_wanted (self));
  self->wants_changed = FALSE;

  /* During an AUTH, nobody could tell which credential an answer is about. */
  if (link->next_credential == NULL)
    relay_account_is_due (self, relay_filters_reconcile (link->filters, link->session, self->now));
  note_answered_topics (self);
}

void
relay_step (gpointer account)
{
  RelayAccount *self = account;
  Relay *relay = self->relay;

  self->now = relay_now (relay);
  self->next_step = RELAY_NEVER;

  relay_events_read (self);
  relay_connection_reconcile (self);
  reconcile_topics (self);
  for (guint i = 0; i < self->apps->len; i++) {
    RelayApp *app = self->apps->pdata[i];

    relay_claims_settle (app);
    relay_readers_settle (app);
    relay_reminders_settle (app);
    relay_status_announce (app);
  }
  relay_connection_flush (self);
  relay_status_announce_connections (relay);

  if (self->apps->len == 0)
    g_ptr_array_remove (relay->accounts, self);
  else
    relay->context.clock->set_timer (self->step, self->next_step);
}
