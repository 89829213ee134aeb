/* Waiting Subscribe calls, and how each of them ends. */
#include "config.h"

#include "core/claims.h"

#include "core/account.h"
#include "core/app.h"
#include "push-relay-error.h"

#include <glib/gi18n-lib.h>

/* The interface promises 20 s, from the caller's side. */
#define CLAIM_TIME (19 * G_TIME_SPAN_SECOND)
#define MAX_TOPICS_NAMED 20

static gboolean
is_stored (RelayApp *app, const char *topic, const RelayTopicOptions *options)
{
  const RelayTopicOptions *stored = g_hash_table_lookup (app->subscriptions, topic);

  return stored != NULL && stored->flags == options->flags &&
         g_strcmp0 (stored->title, options->title) == 0;
}

static gboolean
store_claim (RelayApp *app, const RelayClaim *claim, GError **error)
{
  RelayStore *store = app->account->relay->context.store;
  g_autoptr (GPtrArray) changed = g_ptr_array_new ();

  relay_store_begin (store);
  for (guint i = 0; i < claim->topics->len; i++) {
    char *topic = claim->topics->pdata[i];
    RelayTopicOptions options = relay_app_merge_claim (app, topic, claim);

    if (!is_stored (app, topic, &options)) {
      relay_store_save_subscription (store, app->name, topic, &options);
      g_ptr_array_add (changed, topic);
    }
  }
  if (!relay_store_commit (store, error))
    return FALSE;

  for (guint i = 0; i < changed->len; i++) {
    RelayTopicOptions options = relay_app_merge_claim (app, changed->pdata[i], claim);

    relay_app_put_subscription (app, changed->pdata[i], &options);
    app->subscriptions_changed = TRUE;
  }
  return TRUE;
}

/* Without an error, stores it first. */
static void
finish (RelayApp *app, guint index, const GError *error)
{
  RelayClaim *claim = g_ptr_array_steal_index (app->claims, index);
  g_autoptr (GError) storage_failure = NULL;

  relay_app_wants_changed (app);
  if (error == NULL && !store_claim (app, claim, &storage_failure))
    error = storage_failure;

  claim->done (error == NULL ? (const char *const *) claim->topics->pdata : NULL, error,
               claim->user_data);
  g_ptr_array_unref (claim->topics);
  g_free (claim->title);
  g_free (claim);
}

static gboolean
check_credential (const RelayApp *app, GError **error)
{
  const char *refusal = relay_app_explain_credential (app);

  if (refusal != NULL)
    g_set_error_literal (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_AUTHORIZED, refusal);
  return refusal == NULL;
}

void
relay_claims_add (RelayApp *app, GPtrArray *topics, const RelayTopicChange *change, gboolean wait,
                  RelaySubscribeFunc done, gpointer user_data)
{
  RelayAccount *account = app->account;
  RelayClaim *claim = g_new (RelayClaim, 1);
  g_autoptr (GError) error = NULL;

  *claim = (RelayClaim){topics,
                        change->given,
                        change->flags,
                        g_strdup (change->title),
                        relay_now (account->relay) + CLAIM_TIME,
                        done,
                        user_data};
  g_ptr_array_add (app->claims, claim);
  relay_app_wants_changed (app);

  /* The user may have been added to the topic, or have made room, since we last tried. */
  for (guint i = 0; account->link != NULL && relay_app_is_proven (app) && i < topics->len; i++)
    relay_filters_forget_denial (account->link->filters, topics->pdata[i]);
  account->next_storage_trial = 0;

  if (!wait || !check_credential (app, &error))
    finish (app, app->claims->len - 1, error);
}

static GError *
explain_denial (RelayApp *app, GPtrArray *denied)
{
  g_autoptr (GString) names = g_string_new (denied->pdata[0]);

  for (guint i = 1; i < MIN (denied->len, MAX_TOPICS_NAMED); i++)
    g_string_append_printf (names, ", %s", (const char *) denied->pdata[i]);
  if (denied->len > MAX_TOPICS_NAMED)
    g_string_append_printf (names, ", … (%u)", denied->len);

  if (app->account->by_password)
    return g_error_new (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_TOPIC_DENIED,
                        _ ("The broker denied %s. Check what this user may subscribe to."),
                        names->str);
  return g_error_new (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_TOPIC_DENIED,
                      _ ("The broker denied %s. Appwrite takes the id of a Messaging topic that "
                         "the user subscribes to, without wildcards."),
                      names->str);
}

static gboolean
is_answered (RelayApp *app, const RelayClaim *claim, GError **error)
{
  g_autoptr (GPtrArray) denied = g_ptr_array_new ();

  if (!relay_account_is_connected (app->account) || !relay_app_is_proven (app) ||
      !relay_app_has_verdict (app, RELAY_VERDICT_ACCEPTED))
    return FALSE;

  for (guint i = 0; i < claim->topics->len; i++) {
    char *topic = claim->topics->pdata[i];
    RelayTopicOptions options = relay_app_merge_claim (app, topic, claim);
    RelayGrant answer = relay_filters_get_answer (app->account->link->filters, topic,
                                                  relay_topic_options_qos (&options));

    if (answer == RELAY_GRANT_PENDING)
      return FALSE;
    if (answer == RELAY_GRANT_DENIED)
      g_ptr_array_add (denied, topic);
  }
  if (denied->len > 0)
    g_propagate_error (error, explain_denial (app, denied));
  return TRUE;
}

/* Whether the claim ends now; with an error if it fails. */
static gboolean
decide (RelayApp *app, const RelayClaim *claim, GError **error)
{
  RelayAccount *account = app->account;

  if (!check_credential (app, error) || is_answered (app, claim, error))
    return TRUE;

  if (account->storage_failure != NULL)
    g_propagate_error (error, g_error_copy (account->storage_failure));
  else if (relay_account_is_due (account, claim->deadline))
    g_set_error (
        error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_TIMED_OUT,
        _ ("%s did not confirm the subscription in time. Try again, or subscribe without waiting."),
        account->url);
  else
    return FALSE;
  return TRUE;
}

void
relay_claims_settle (RelayApp *app)
{
  for (guint i = 0; i < app->claims->len;) {
    g_autoptr (GError) error = NULL;

    if (decide (app, app->claims->pdata[i], &error))
      finish (app, i, error);
    else
      i++;
  }
}

void
relay_claims_fail_all (RelayApp *app, const GError *error)
{
  while (app->claims->len > 0)
    finish (app, 0, error);
}

static const char *
find_in_set (const RelayClaim *claim, GHashTable *topics)
{
  for (guint i = 0; i < claim->topics->len; i++) {
    if (g_hash_table_contains (topics, claim->topics->pdata[i]))
      return claim->topics->pdata[i];
  }
  return NULL;
}

void
relay_claims_cancel (RelayApp *app, GHashTable *topics)
{
  for (guint i = 0; i < app->claims->len;) {
    const char *topic = find_in_set (app->claims->pdata[i], topics);

    if (topic != NULL) {
      g_autoptr (GError) error = g_error_new (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_CANCELLED,
                                              _ ("The app unsubscribed from %s meanwhile."), topic);

      finish (app, i, error);
    } else {
      i++;
    }
  }
}

void
relay_claims_rename_topic (RelayApp *app, const char *from, const char *to)
{
  relay_app_wants_changed (app);
  for (guint i = 0; i < app->claims->len; i++) {
    GPtrArray *topics = ((RelayClaim *) app->claims->pdata[i])->topics;
    guint index;

    if (!g_ptr_array_find_with_equal_func (topics, from, g_str_equal, &index))
      continue;
    g_ptr_array_remove_index (topics, index);
    if (!g_ptr_array_find_with_equal_func (topics, to, g_str_equal, NULL))
      g_ptr_array_insert (topics, (gint) index, g_strdup (to));
  }
}
