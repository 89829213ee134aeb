/* Makes the target and then its rows, with one back-off for all the calls of an app. */
#include "core/account/push-target.h"

#include "core/schedule.h"
#include "push-relay-error.h"

#define MAX_CALLS 8
#define REFUSED_INTERVAL (15 * G_TIME_SPAN_MINUTE)

struct RelayPushTarget {
  const RelayContext *context;
  const char *app;
  const RelayPushTargetEvents *events;
  gpointer user_data;
  RelaySchedule *schedule;   /* (owned) */
  RelaySubscriberRows *rows; /* (owned) */

  /* The sign-in. */
  char *endpoint;
  char *project;
  char *provider;
  RelayCredential *credential; /* (owned) (nullable) */

  /* As in RelayTargetRecord. */
  char *owner; /* (nullable): NULL without a provider */
  char *session;
  char *id;
  gboolean unsaved;

  RelayRestCall *call; /* (owned) (nullable): about the target itself */
  guint ids_taken;     /* by targets that are of no use to us */
  gboolean must_look;  /* the id exists, and the account's listing tells whether it is ours */
  RelayRetryDelay delay;
  gint64 rate_limit_end;
  GError *last_error; /* (nullable) */
};

static void
replace (char **field, const char *value)
{
  g_autofree char *old = *field;

  *field = g_strdup (value);
}

static void
set_record (RelayPushTarget *self, const RelayTargetRecord *record)
{
  gboolean id_changes = !g_str_equal (self->id, record->id);

  g_clear_pointer (&self->call, relay_rest_call_cancel);
  self->must_look = FALSE;
  replace (&self->owner, record->owner);
  replace (&self->session, record->session);
  replace (&self->id, record->id);
  self->unsaved = TRUE;
  relay_subscriber_rows_set_target (self->rows, self->owner, self->id);
  if (id_changes)
    self->events->status_changed (self->user_data);
}

static void
set_id (RelayPushTarget *self, const char *id)
{
  set_record (self, &(RelayTargetRecord){self->owner, self->session, id});
}

static void
set_last_error (RelayPushTarget *self, const GError *error)
{
  if (g_str_equal (relay_push_target_get_last_error (self), error != NULL ? error->message : ""))
    return;
  g_clear_error (&self->last_error);
  if (error != NULL) {
    g_message ("%s", error->message);
    self->last_error = g_error_copy (error);
  }
  self->events->status_changed (self->user_data);
}

static void
back_off (RelayPushTarget *self, const GError *error)
{
  gint64 now = relay_now (self->context);

  /* Calls that were under way together count as one failure. */
  if (relay_retry_delay_get_end (&self->delay, FALSE) <= now)
    relay_retry_delay_fail (&self->delay, self->context->clock);
  if (error->code == PUSH_RELAY_ERROR_NOT_AUTHORIZED)
    relay_retry_delay_set_end (&self->delay, now + REFUSED_INTERVAL);
  set_last_error (self, error);
  self->events->failed (error, self->user_data);
  relay_schedule_queue (self->schedule);
}

static void
take_failure (RelayPushTarget *self, const RelayRestResult *result)
{
  self->rate_limit_end = MAX (self->rate_limit_end, result->retry_at);
  back_off (self, result->error);
}

static void
on_row_call_ended (const RelayRestResult *failure, gpointer user_data)
{
  RelayPushTarget *self = user_data;

  if (failure == NULL) {
    relay_retry_delay_reset (&self->delay);
    set_last_error (self, NULL);
  } else if (failure->reply.outcome != APPWRITE_OUTCOME_NO_TARGET) {
    take_failure (self, failure);
  } else {
    /* Somebody has deleted the target. The delay keeps a confused server from causing a loop. */
    set_id (self, "");
    relay_retry_delay_fail (&self->delay, self->context->clock);
  }
  relay_schedule_queue (self->schedule);
}

static void
on_row_answered (const char *topic, gboolean is_new, gpointer user_data)
{
  RelayPushTarget *self = user_data;

  self->events->answered (topic, is_new, self->user_data);
}

static void
on_rows_need_reconcile (gpointer user_data)
{
  relay_schedule_queue (((RelayPushTarget *) user_data)->schedule);
}

/* It is derived, so that a repeat after a crash, or another app of the session, makes no second
 * target. */
static char *
propose_id (const RelayPushTarget *self)
{
  g_autofree char *attempt = g_strdup_printf ("%u", self->ids_taken);

  return appwrite_id_derive (
      (const char *const[]){self->context->install_id, self->session, attempt, NULL});
}

static void
on_target_result (const RelayRestResult *result, gpointer user_data)
{
  RelayPushTarget *self = user_data;
  const AppwriteReply *reply = &result->reply;
  g_autofree char *proposed = propose_id (self);
  gboolean done = reply->outcome == APPWRITE_OUTCOME_DONE;
  const char *id = self->must_look ? appwrite_reply_find_target (reply, proposed, self->provider)
                                   : appwrite_reply_get_target (reply);

  self->call = NULL;
  if (done && id != NULL) {
    set_id (self, id);
    set_last_error (self, NULL);
  } else if (done && self->must_look) {
    /* The target of an expired session lingers, and holds the id. */
    self->must_look = FALSE;
    self->ids_taken++;
    relay_retry_delay_fail (&self->delay, self->context->clock);
  } else if (reply->outcome == APPWRITE_OUTCOME_EXISTS && !self->must_look) {
    self->must_look = TRUE;
  } else {
    take_failure (self, result);
  }
  relay_schedule_queue (self->schedule);
}

static gboolean
save (RelayPushTarget *self)
{
  RelayStore *store = self->context->store;
  g_autoptr (GError) error = NULL;

  relay_store_begin (store);
  if (self->unsaved)
    relay_store_save_target (
        store, self->app,
        self->owner != NULL ? &(RelayTargetRecord){self->owner, self->session, self->id} : NULL);
  relay_subscriber_rows_save (self->rows, store);
  if (!relay_store_commit (store, &error)) {
    relay_subscriber_rows_cancel_calls (self->rows);
    if (relay_retry_delay_get_end (&self->delay, FALSE) <= self->schedule->now)
      back_off (self, error);
    return FALSE;
  }
  self->unsaved = FALSE;
  relay_subscriber_rows_saved (self->rows);
  if (g_error_matches (self->last_error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_STORAGE_FAILED))
    set_last_error (self, NULL);
  return TRUE;
}

static void
reconcile (gpointer user_data)
{
  RelayPushTarget *self = user_data;
  RelayRestCaller caller = {self->context, self->endpoint, self->project, self->credential};
  gint64 time = MAX (self->rate_limit_end, relay_retry_delay_get_end (&self->delay, FALSE));
  gboolean may_call =
      self->owner != NULL && self->credential != NULL && time <= self->schedule->now;
  guint started;

  relay_schedule_wake_at (self->schedule, time);
  if (may_call && *self->id != '\0')
    relay_subscriber_rows_prepare (self->rows, self->last_error != NULL ? 1 : MAX_CALLS);
  if (!save (self) || !may_call)
    return;

  started = relay_subscriber_rows_send (self->rows, &caller);
  if (*self->id == '\0' && self->call == NULL) {
    g_autofree char *id = propose_id (self);

    self->call = relay_rest_call_start (&caller,
                                        self->must_look
                                            ? appwrite_request_get_account ()
                                            : appwrite_request_create_target (id, self->provider),
                                        on_target_result, self);
    started++;
  }
  if (started > 0)
    relay_retry_delay_begin_attempt (&self->delay, self->schedule->now);
}

RelayPushTarget *
relay_push_target_new (const RelayContext *context, const char *app, GPtrArray *all_rows,
                       const RelayPushTargetEvents *events, gpointer user_data)
{
  static const RelaySubscriberRowEvents row_events = {on_row_answered, on_row_call_ended,
                                                      on_rows_need_reconcile};
  RelayPushTarget *self = g_new (RelayPushTarget, 1);

  *self = (RelayPushTarget){
      context,
      app,
      events,
      user_data,
      relay_schedule_new (context->clock, reconcile, self),
      relay_subscriber_rows_new (app, all_rows, &row_events, self),
      .session = g_strdup (""),
      .id = g_strdup (""),
  };
  return self;
}

void
relay_push_target_free (RelayPushTarget *self)
{
  g_clear_pointer (&self->call, relay_rest_call_cancel);
  relay_subscriber_rows_free (self->rows);
  relay_schedule_free (self->schedule);
  g_clear_pointer (&self->credential, relay_credential_unref);
  g_clear_error (&self->last_error);
  g_free (self->endpoint);
  g_free (self->project);
  g_free (self->provider);
  g_free (self->owner);
  g_free (self->session);
  g_free (self->id);
  g_free (self);
}

static void
load_record (const RelayTargetRecord *record, gpointer user_data)
{
  RelayPushTarget *self = user_data;

  replace (&self->owner, record->owner);
  replace (&self->session, record->session);
  replace (&self->id, record->id);
}

void
relay_push_target_load (RelayPushTarget *self)
{
  relay_store_load_target (self->context->store, self->app, load_record, self);
  relay_subscriber_rows_load (self->rows, self->context->store, self->owner, self->id);
}

static void
set_credential (RelayPushTarget *self, RelayCredential *credential)
{
  g_autoptr (RelayCredential) old = self->credential;

  self->credential = credential != NULL ? relay_credential_ref (credential) : NULL;
  /* The refusal of the old credential must not be taken for one of the new. */
  if (credential != old) {
    g_clear_pointer (&self->call, relay_rest_call_cancel);
    relay_subscriber_rows_cancel_calls (self->rows);
    relay_retry_delay_hurry (&self->delay);
  }
}

void
relay_push_target_set_sign_in (RelayPushTarget *self, const RelayAppRecord *record,
                               RelayCredential *credential)
{
  g_autofree char *owner = NULL;
  g_autofree char *session = NULL;

  if (*record->provider != '\0')
    owner = appwrite_id_derive (
        (const char *const[]){record->endpoint, record->project, record->user_id, NULL});
  if (owner != NULL && credential != NULL)
    session = appwrite_id_derive (
        (const char *const[]){owner, record->provider, credential->session_id, NULL});

  set_credential (self, credential);
  replace (&self->endpoint, record->endpoint);
  replace (&self->project, record->project);
  replace (&self->provider, record->provider);
  if (g_strcmp0 (owner, self->owner) != 0 ||
      (session != NULL && !g_str_equal (session, self->session))) {
    if (g_strcmp0 (owner, self->owner) != 0)
      self->rate_limit_end = 0;
    self->ids_taken = 0;
    set_record (self, &(RelayTargetRecord){owner, session != NULL ? session : "", ""});
    set_last_error (self, NULL);
    relay_retry_delay_reset (&self->delay);
  }
  relay_schedule_queue (self->schedule);
}

void
relay_push_target_set_joined (RelayPushTarget *self, const char *topic, gboolean joined)
{
  relay_subscriber_rows_set_joined (self->rows, topic, joined);
  if (self->owner != NULL)
    relay_schedule_queue (self->schedule);
}

void
relay_push_target_ask_again (RelayPushTarget *self, const char *topic)
{
  relay_subscriber_rows_ask_again (self->rows, topic);
  relay_retry_delay_hurry (&self->delay);
  relay_schedule_queue (self->schedule);
}

void
relay_push_target_network_changed (RelayPushTarget *self)
{
  if (g_error_matches (self->last_error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_UNREACHABLE)) {
    relay_retry_delay_reset (&self->delay);
    relay_schedule_queue (self->schedule);
  }
}

const char *
relay_push_target_get_id (const RelayPushTarget *self)
{
  return self->id;
}

const char *
relay_push_target_get_last_error (const RelayPushTarget *self)
{
  return self->last_error != NULL ? self->last_error->message : "";
}

const GError *
relay_push_target_get_rate_limit (const RelayPushTarget *self)
{
  return self->rate_limit_end > relay_now (self->context) ? self->last_error : NULL;
}

RelayGrant
relay_push_target_get_answer (const RelayPushTarget *self, const char *topic, const char **cause)
{
  return relay_subscriber_rows_get_answer (self->rows, topic, cause);
}

gboolean
relay_push_target_is_busy (const RelayPushTarget *self)
{
  return self->owner != NULL && self->credential != NULL &&
         (*self->id == '\0' || relay_subscriber_rows_have_work (self->rows)) &&
         !g_error_matches (self->last_error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_AUTHORIZED);
}
