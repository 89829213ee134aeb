/* Joins an app's parts, and takes what its account and push target report. */
#include "config.h"

#include "core/app/app.h"

#include "core/app/status-report.h"
#include "push-relay-error.h"

#include <glib/gi18n-lib.h>

/* Appwrite replays for this long, and a standard broker is asked to keep the session as long. */
#define REPLAY_TIME (7 * G_TIME_SPAN_DAY)
#define LAST_CONNECTED_INTERVAL G_TIME_SPAN_HOUR

enum {
  BATCH_CHECKED = 1 << 0, /* for BATCH_ORPHANED */
  BATCH_ORPHANED = 1 << 1,
  BATCH_ENTRIES = 1 << 2,
  BATCH_WAKE = 1 << 3,
  BATCH_MISSED = 1 << 4,
};

void
relay_app_note_status_change (RelayApp *self)
{
  self->status_changed = TRUE;
  relay_registration_queue_reconcile (self->registration);
}

gboolean
relay_app_note_entries (RelayApp *self)
{
  const RelayAppEnvironment *environment = self->registration->environment;
  gboolean is_awaited = relay_pending_receives_are_waiting (self->receives);

  relay_pending_receives_note_entries (self->receives);
  if (!is_awaited)
    environment->listener->messages_available (self->registration->name, environment->user_data);
  return is_awaited;
}

static gboolean
on_store_proof (gpointer user_data, GError **error)
{
  RelayApp *self = user_data;

  if (!relay_registration_store_proof (self->registration, error))
    return FALSE;
  relay_pending_receives_note_entries (self->receives);
  relay_subscriptions_note_answer (self->subscriptions, NULL);
  self->status_changed |= relay_app_get_counters (self->registration).missed != 0;
  return TRUE;
}

static void
on_topic_answered (const char *topic, gpointer user_data)
{
  relay_subscriptions_note_answer (((RelayApp *) user_data)->subscriptions, topic);
}

static void
on_unreachable (const GError *error, gpointer user_data)
{
  RelayApp *self = user_data;

  /* The calls of an app that needs a credential are about to fail with that. */
  if (relay_registration_explain_credential (self->registration) == NULL)
    relay_pending_subscribes_fail (self->subscribes, error);
}

static gboolean
on_deliver (const RelayTopicOptions *options, RelayArrival *arrival, gpointer user_data)
{
  RelayApp *self = user_data;
  const RelayRegistration *app = self->registration;
  RelayStore *store = app->context->store;

  if (!(self->batch_news & BATCH_CHECKED))
    self->batch_news |= BATCH_CHECKED | (relay_registration_is_orphaned (app) ? BATCH_ORPHANED : 0);
  if ((self->batch_news & BATCH_ORPHANED) ||
      (arrival->id != NULL &&
       !relay_store_note_message (store, app->inbox, arrival->id, arrival->message)))
    return FALSE;

  if (options->flags & RELAY_TOPIC_WAKE)
    self->batch_news |= BATCH_WAKE;
  if (options->flags & RELAY_TOPIC_INBOX) {
    relay_store_add_entry (store, app->inbox, arrival->message, NULL);
    self->batch_news |= BATCH_ENTRIES;
  } else {
    relay_store_set_last_received (store, app->inbox, arrival->message->received);
  }
  app->context->desktop->offer (app->context->desktop, app->name, app->inbox, options, arrival);
  return TRUE;
}

static void
on_missed (gpointer user_data)
{
  RelayApp *self = user_data;
  const RelayRegistration *app = self->registration;

  relay_store_set_missed (app->context->store, app->inbox, relay_date (app->context));
  self->batch_news |= BATCH_MISSED;
}

static void
on_end_batch (gboolean stored, gpointer user_data)
{
  RelayApp *self = user_data;
  guint news = stored ? self->batch_news : 0;

  self->batch_news = 0;
  self->status_changed |= (news & BATCH_MISSED) != 0;
  if ((news & BATCH_WAKE) && !relay_pending_receives_are_waiting (self->receives))
    relay_wake_up_add_cause (&self->wake_up, RELAY_WAKE_FOR_MESSAGE);
  if ((news & BATCH_ENTRIES) && relay_app_note_entries (self))
    relay_pending_receives_complete (self->receives);
}

/* Records now and then that the app is connected, and notices when it was away for too long. */
static void
track_absence (RelayApp *self)
{
  const RelayRegistration *app = self->registration;
  RelayStore *store = app->context->store;
  gint64 date = app->member->account->schedule->date;
  gboolean has_missed;

  if (date - self->last_connected < LAST_CONNECTED_INTERVAL || !app->member->proven ||
      !relay_member_is_active (app->member) || !relay_account_is_connected (app->account))
    return;

  /* Losing this to a power cut only has it worked out again. */
  relay_store_begin_unflushed (store);
  self->last_connected = relay_store_get_counters (store, app->inbox).last_connected;
  has_missed = self->last_connected != 0 && date - self->last_connected > REPLAY_TIME;
  if (has_missed)
    relay_store_set_missed (store, app->inbox, date);
  relay_store_set_last_connected (store, app->inbox, date);
  if (relay_store_commit (store, NULL)) {
    self->last_connected = date;
    self->status_changed |= has_missed;
  }
}

static void
announce (RelayApp *self)
{
  const RelayRegistration *app = self->registration;
  const RelayAppEnvironment *environment = app->environment;
  const char *reason;
  RelayState state = relay_app_get_state (app, &reason);

  relay_subscriptions_announce (self->subscriptions);
  if (state != self->announced_state)
    environment->listener->state_changed (app->name, state, environment->user_data);
  if (self->status_changed)
    environment->listener->status_changed (app->name, environment->user_data);
  self->announced_state = state;
  self->status_changed = FALSE;
}

static void
on_reconcile (gpointer user_data)
{
  RelayApp *self = user_data;
  RelayRegistration *app = self->registration;
  RelayDesktop *desktop = app->context->desktop;
  gboolean is_orphaned = relay_registration_is_orphaned (app);

  track_absence (self);
  relay_pending_subscribes_complete (self->subscribes);
  relay_pending_receives_complete (self->receives);
  relay_end_session_reconcile (self->end_session);
  if (!is_orphaned) {
    relay_credential_expiry_reconcile (&self->expiry, app, &self->wake_up,
                                       g_hash_table_size (self->subscriptions->stored) > 0,
                                       relay_pending_receives_are_waiting (self->receives) ||
                                           desktop->is_focused (desktop, app->name));
    relay_wake_up_reconcile (&self->wake_up, app);
  }
  announce (self);
  if (is_orphaned)
    relay_schedule_queue (app->environment->orphan_check);
}

static void
on_target_status_changed (gpointer self)
{
  relay_app_note_status_change (self);
}

static void
on_row_answered (const char *topic, gboolean is_new, gpointer user_data)
{
  RelayApp *self = user_data;

  relay_subscriptions_note_answer (self->subscriptions, topic);
  relay_account_retry_topic (self->registration->account, topic,
                             is_new ? RELAY_RETRY_ALWAYS : RELAY_RETRY_ANY_DENIAL);
}

static void
on_target_failed (const GError *error, gpointer user_data)
{
  relay_pending_subscribes_fail_joining (((RelayApp *) user_data)->subscribes, error);
}

RelayApp *
relay_app_new (const RelayAppEnvironment *environment, const char *name)
{
  static const RelayMemberEvents member_events = {
      on_store_proof, on_topic_answered, on_unreachable, on_deliver,
      on_missed,      on_end_batch,      on_reconcile,
  };
  static const RelayPushTargetEvents target_events = {on_target_status_changed, on_row_answered,
                                                      on_target_failed};
  RelayApp *self = g_new0 (RelayApp, 1);
  RelayRegistration *app = relay_registration_new (environment, name, &member_events, self);

  self->registration = app;
  self->target = relay_push_target_new (app->context, app->name, environment->subscriber_rows,
                                        &target_events, self);
  self->subscriptions = relay_subscriptions_new (app, self->target);
  self->subscribes = relay_pending_subscribes_new (self->subscriptions);
  self->receives = relay_pending_receives_new (app);
  self->end_session = relay_end_session_new (app);
  return self;
}

void
relay_app_free (RelayApp *self, const GError *error)
{
  relay_pending_subscribes_fail (self->subscribes, error);
  relay_pending_receives_fail (self->receives, NULL, error);
  relay_end_session_fail (self->end_session, error);

  relay_end_session_free (self->end_session);
  relay_pending_receives_free (self->receives);
  relay_pending_subscribes_free (self->subscribes);
  relay_subscriptions_free (self->subscriptions);
  relay_push_target_free (self->target);
  relay_registration_free (self->registration);
  g_free (self);
}

static void
update_target (RelayApp *self)
{
  relay_push_target_set_sign_in (self->target, &self->registration->record,
                                 self->registration->member->credential);
}

void
relay_app_load (RelayApp *self, const RelayAppRecord *record, gint64 inbox, RelayAccount *account)
{
  relay_registration_set_record (self->registration, record, inbox, account, NULL);
  relay_push_target_load (self->target);
  update_target (self);
}

void
relay_app_apply_sign_in (RelayApp *self, const RelayAppRecord *record, gint64 inbox,
                         RelayAccount *account, RelayCredential *credential,
                         const RelayUserChange *user_change)
{
  RelayRegistration *app = self->registration;
  gboolean is_new = app->account == NULL;
  gboolean moves = !is_new && app->account != account;
  gboolean renews = is_new || app->member->credential != credential;
  gboolean was_awaiting = !is_new && app->member->awaiting;
  gint64 missed = relay_app_get_counters (app).missed;

  relay_registration_set_record (app, record, inbox, account, credential);
  relay_member_set_awaiting (app->member, was_awaiting);
  relay_subscriptions_apply_user_change (self->subscriptions, user_change, moves);
  update_target (self);
  relay_pending_receives_note_entries (self->receives);
  self->status_changed |= relay_app_get_counters (app).missed != missed;
  if (moves)
    self->last_connected = 0;

  if (renews) {
    g_autoptr (GError) error = g_error_new_literal (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_CANCELLED,
                                                    _ ("The app signed in again meanwhile."));

    relay_end_session_fail (self->end_session, error);
    relay_credential_expiry_note_new_credential (&self->expiry, &self->wake_up);
  }
  if (relay_member_is_active (app->member) && (renews || credential->state == RELAY_AUTH_REFUSED))
    relay_account_hurry (account);
  if (credential->state == RELAY_AUTH_REFUSED)
    relay_credential_invalidate (credential);
  app->context->desktop->signed_in (app->context->desktop, app->name, moves);
}

void
relay_app_fetch_credential (RelayApp *self)
{
  relay_registration_fetch_credential (self->registration);
  update_target (self);
}

void
relay_app_receive (RelayApp *self, const char *caller, const RelayReadOptions *options,
                   RelayReceiveFunc done, gpointer user_data)
{
  /* A call that neither waits nor takes may be somebody else's look at the inbox. */
  if (options->timeout != 0 || options->acknowledge) {
    relay_wake_up_remove_cause (&self->wake_up, RELAY_WAKE_FOR_MESSAGE);
    relay_credential_expiry_note_call (&self->expiry);
  }
  relay_pending_receives_add (self->receives, caller, options, done, user_data);
}

gboolean
relay_app_is_busy (const RelayApp *self)
{
  return relay_member_is_active (self->registration->member) ||
         relay_pending_receives_are_waiting (self->receives) ||
         relay_push_target_is_busy (self->target);
}
