/* Receive and Acknowledge. */
#include "core/readers.h"

#include "core/account.h"
#include "core/app.h"
#include "core/checks.h"
#include "core/reminders.h"

typedef struct {
  RelayReader *reader;
  GPtrArray *entries;
} Answer;

static void
finish (RelayReader *reader, GPtrArray *entries, const GError *error)
{
  reader->done (error == NULL ? entries : NULL, error, reader->user_data);
  g_free (reader->caller);
  g_free (reader);
}

static void
acknowledge_entries (RelayApp *app, GPtrArray *entries)
{
  g_autofree guint64 *ids = g_new (guint64, entries->len);

  for (guint i = 0; i < entries->len; i++)
    ids[i] = ((const RelayEntry *) entries->pdata[i])->id;
  relay_store_acknowledge (app->account->relay->context.store, app->name, ids, entries->len);
}

/* Answers the readers from `first` on that have entries or are out of time. All read before any
 * acknowledges, so that each of them gets an entry that they were waiting for. */
static void
serve (RelayApp *app, guint first, gint64 now)
{
  RelayStore *store = app->account->relay->context.store;
  g_autoptr (GArray) answers = g_array_new (FALSE, FALSE, sizeof (Answer));
  g_autoptr (GError) error = NULL;

  relay_store_begin (store);
  for (guint i = first; i < app->readers->len;) {
    RelayReader *reader = app->readers->pdata[i];
    Answer answer = {reader,
                     relay_store_read (store, app->inbox, reader->options.after,
                                       relay_app_is_proven (app) ? reader->options.limit : 0)};

    if (answer.entries->len > 0 || reader->deadline <= now) {
      g_array_append_val (answers, answer);
      g_ptr_array_remove_index (app->readers, i);
    } else {
      g_ptr_array_unref (answer.entries);
      i++;
    }
  }
  for (guint i = 0; i < answers->len; i++) {
    const Answer *answer = &g_array_index (answers, Answer, i);

    if (answer->reader->options.acknowledge)
      acknowledge_entries (app, answer->entries);
  }
  relay_store_commit (store, &error);

  for (guint i = 0; i < answers->len; i++) {
    const Answer *answer = &g_array_index (answers, Answer, i);

    finish (answer->reader, answer->entries, error);
    g_ptr_array_unref (answer->entries);
  }
  if (error != NULL)
    relay_readers_fail (app, NULL, error);
}

void
relay_readers_note_entries (RelayApp *app)
{
  Relay *relay = app->account->relay;

  app->readable = TRUE;
  if (app->readers->len == 0)
    relay->listener->messages_available (app->name, relay->user_data);
}

void
relay_readers_settle (RelayApp *app)
{
  gboolean ready = app->readable;

  app->readable = FALSE;
  for (guint i = 0; i < app->readers->len; i++)
    ready |=
        relay_account_is_due (app->account, ((RelayReader *) app->readers->pdata[i])->deadline);
  if (ready && app->readers->len > 0)
    serve (app, 0, app->account->now);
}

void
relay_readers_fail (RelayApp *app, const char *caller, const GError *error)
{
  for (guint i = 0; i < app->readers->len;) {
    const RelayReader *reader = app->readers->pdata[i];

    if (caller == NULL || g_str_equal (reader->caller, caller))
      finish (g_ptr_array_steal_index (app->readers, i), NULL, error);
    else
      i++;
  }
}

void
relay_receive (Relay *self, const char *name, const char *caller, const RelayReadOptions *options,
               RelayReceiveFunc done, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  RelayApp *app = relay_app_find (self, name, &error);
  gint64 now = relay_now (self);
  RelayReader *reader;

  if (app == NULL || (options->timeout != 0 &&
                      !relay_check_waiting_calls ("Receive", app->readers->len, &error))) {
    done (NULL, error, user_data);
    return;
  }

  reader = g_new (RelayReader, 1);
  *reader = (RelayReader){g_strdup (caller), *options,
                          now + MIN (options->timeout, RELAY_NEVER - now), done, user_data};
  g_ptr_array_add (app->readers, reader);
  relay_reminders_note_presence (app);
  /* Earlier readers whose turn has not come yet go first, or this one could take their entry. */
  serve (app, app->readable ? 0 : app->readers->len - 1, now);
  relay_account_poke (app->account);
}

gboolean
relay_acknowledge (Relay *self, const char *name, const guint64 *ids, gsize count, GError **error)
{
  if (relay_app_find (self, name, error) == NULL)
    return FALSE;
  relay_store_begin (self->context.store);
  relay_store_acknowledge (self->context.store, name, ids, count);
  return relay_store_commit (self->context.store, error);
}
