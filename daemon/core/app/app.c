/* A signed-in app.
 *
 * Its record is what the store has of its sign-in, and its member is its place in the record's
 * account. Calls edit those and queue the account's reconcile, which ends in on_reconcile() here:
 * that answers the calls that wait, asks for a new credential, starts the app and sends the
 * signals. The state and the status are not kept, but worked out when they are needed. */
#include "config.h"

#include "core/app/app.h"

#include "core/checks.h"
#include "push-relay-error.h"
#include "util/backoff.h"
#include "util/log.h"

#include <glib/gi18n-lib.h>

#define USUAL_RECORD_SIZE 256
#define WAKE_INTERVAL (10 * G_TIME_SPAN_SECOND)
#define EXPIRY_WARNING G_TIME_SPAN_MINUTE
/* For a JWT that looks expired when it is new: well within Appwrite's default of 15 minutes. */
#define BLIND_RENEWAL (10 * G_TIME_SPAN_MINUTE)
/* How long an app has to renew a refused credential before the person is asked. */
#define GRACE_PERIOD (15 * G_TIME_SPAN_SECOND)
/* A session that is refused this soon after the app's last call was ended by a logout in the app.
 */
#define LOGOUT_TIME G_TIME_SPAN_MINUTE
/* A disk that is nearly full takes some writes and not others. That is one spell, and one alert. */
#define DISK_ALERT_TIME (10 * G_TIME_SPAN_SECOND)
/* Appwrite replays for this long, and a standard broker is asked to keep the session as long. */
#define REPLAY_TIME (7 * G_TIME_SPAN_DAY)
#define LAST_CONNECTED_INTERVAL G_TIME_SPAN_HOUR

enum {
  BATCH_BEGUN = 1 << 0,
  BATCH_ORPHANED = 1 << 1,
  BATCH_ENTRIES = 1 << 2,
  BATCH_WAKE = 1 << 3,
  BATCH_MISSED = 1 << 4,
};

enum {
  WAKE_FOR_MESSAGE = 1 << 0,
  WAKE_FOR_CREDENTIAL = 1 << 1,
};

typedef struct {
  RelayDoneFunc done;
  gpointer user_data;
} Call;

struct RelayApp {
  const RelayAppEnvironment *environment;
  const RelayContext *context;
  char *name;

  RelayAppRecord record; /* its strings are in `strings` */
  GStringChunk *strings;
  gint64 inbox;
  RelayAccount *account; /* (unowned) */
  RelayMember *member;
  RelaySecretState secret_state;

  RelayPushTarget *target;
  RelaySubscriptions *subscriptions;
  RelayInboxCalls *inbox_calls;
  GSList *end_calls; /* Call (owned): those of EndSession, which share one request */

  /* The connections (owned) that have named it in a call → whether they have read its inbox. */
  GHashTable *callers;
  gint64 last_call; /* by the wall clock, which also counts a suspend */

  guint wake_causes;
  gint64 next_wake;
  gboolean woken_for_refusal;
  gboolean session_had_ended; /* at the last reconcile */
  gboolean expiry_unheard;    /* it was announced while the app had no caller */
  gint64 next_expiry_signal;
  gint64 expiry_signal_spacing;
  gint64 alert_at;        /* 0 while the person is not needed */
  gint64 disk_alert_ends; /* RELAY_NEVER while messages cannot be stored */

  gboolean is_newly_readable;
  guint batch_news;      /* what the open batch has done for it */
  guint64 batch_start;   /* the log's position before it */
  gint64 last_connected; /* as stored */
  RelayState announced_state;
  gboolean status_changed;
};

/* The record */

/* `record` may borrow from the present one. */
static void
copy_record (RelayApp *self, RelayAppRecord record)
{
  GStringChunk *strings = g_string_chunk_new (USUAL_RECORD_SIZE);
  const char **fields[] = {
      &record.url,         &record.project,        &record.user_id,
      &record.client_id,   &record.credential_key, &record.endpoint,
      &record.provider,    &record.dial_url,       &record.client_id_suffix,
      &record.data_marker,
  };

  for (gsize i = 0; i < G_N_ELEMENTS (fields); i++)
    *fields[i] = g_string_chunk_insert (strings, *fields[i]);
  record.name = self->name;
  g_clear_pointer (&self->strings, g_string_chunk_free);
  self->strings = strings;
  self->record = record;
}

/* They hold in this run even if the disk does not take them. */
static gboolean
set_flags (RelayApp *self, guint flags, GError **error)
{
  RelayStore *store = self->context->store;

  self->record.flags = flags;
  relay_store_begin (store);
  relay_store_set_app_flags (store, self->name, flags);
  return relay_store_commit (store, error);
}

/* For what can be worked out again, so that a failure is ignored. */
static void
store_record (RelayApp *self, const RelayAppRecord *record)
{
  relay_store_begin (self->context->store);
  relay_store_save_app (self->context->store, record);
  if (relay_store_commit (self->context->store, NULL))
    copy_record (self, *record);
}

void
relay_app_set_data_marker (RelayApp *self, const char *marker)
{
  RelayAppRecord record = self->record;

  record.data_marker = marker;
  store_record (self, &record);
}

void
relay_app_store_suffix (RelayApp *self)
{
  if (*self->record.client_id_suffix != '\0')
    store_record (self, &self->record);
}

void
relay_app_adopt_dial_url (RelayApp *self)
{
  RelayAppRecord record = self->record;

  record.dial_url = self->member->account->dial_url;
  if (*self->record.dial_url != '\0' && !g_str_equal (self->record.dial_url, record.dial_url))
    store_record (self, &record);
}

gboolean
relay_app_is_orphaned (const RelayApp *self)
{
  return *self->record.data_marker != '\0' &&
         self->context->is_data_deleted (self->record.data_marker);
}

void
relay_app_queue_reconcile (const RelayApp *self)
{
  relay_schedule_queue (self->member->account->schedule);
}

const RelayAppRecord *
relay_app_get_record (const RelayApp *self)
{
  return &self->record;
}

RelaySubscriptions *
relay_app_get_subscriptions (RelayApp *self)
{
  return self->subscriptions;
}

/* The state and the status */

/* Why the state is needs-credential, or NULL when it is not. */
static const char *
explain_credential (const RelayApp *self)
{
  const RelayCredential *credential = self->member->credential;

  if (credential != NULL)
    return credential->state == RELAY_AUTH_REFUSED ? credential->last_error : NULL;

  switch (self->secret_state) {
  case RELAY_SECRET_LOCKED:
    return _ ("The credential is in a locked keyring. Unlock the keyring.");
  case RELAY_SECRET_NO_KEYRING:
    return _ (
        "The credential is in the keyring, which is not running. Start it, or sign in again.");
  case RELAY_SECRET_MISSING:
    return _ ("The stored credential is gone. Sign in again.");
  default:
    return NULL;
  }
}

static gboolean
secret_is (const RelayApp *self, RelaySecretState state)
{
  return (self->member->credential != NULL ? RELAY_SECRET_FOUND : self->secret_state) == state;
}

/* `reason` may be set to NULL. */
static RelayState
get_state (const RelayApp *self, const char **reason)
{
  const GError *storage_failure = relay_account_get_storage_failure (self->account);

  *reason = explain_credential (self);
  if (*reason != NULL)
    return RELAY_STATE_NEEDS_CREDENTIAL;
  if (!relay_member_is_active (self->member))
    return RELAY_STATE_IDLE;

  if (storage_failure != NULL)
    *reason = storage_failure->message;
  else if (!relay_account_is_connected (self->account))
    *reason = relay_account_get_last_error (self->account);
  else if (self->member->proven)
    return RELAY_STATE_CONNECTED;
  else if (self->member->credential != NULL)
    *reason = self->member->credential->last_error;
  return *reason != NULL ? RELAY_STATE_OFFLINE : RELAY_STATE_CONNECTING;
}

/* All zero while it has no proof. */
static RelayCounters
get_counters (const RelayApp *self)
{
  RelayCounters counters = {0};

  if (self->record.flags & RELAY_APP_PROVEN) {
    relay_store_begin_unflushed (self->context->store);
    counters = relay_store_get_counters (self->context->store, self->inbox);
    relay_store_commit (self->context->store, NULL);
  }
  return counters;
}

void
relay_app_get_status (const RelayApp *self, RelayStatus *status)
{
  const RelayContext *context = self->context;
  const char *reason;
  RelayState state = get_state (self, &reason);
  const RelayCredential *credential = self->member->credential;

  *status = (RelayStatus){
      .state = state,
      .reason = reason != NULL ? reason : "",
      .record = &self->record,
      .client_id = self->member->account->client_id,
      .session_id =
          credential != NULL && credential->session_id != NULL ? credential->session_id : "",
      .credential_store = context->secrets->locate (context->secrets, self->record.credential_key),
      .keyring_locked = secret_is (self, RELAY_SECRET_LOCKED),
      .target = relay_push_target_get_id (self->target),
      .target_error = relay_push_target_get_last_error (self->target),
      .counters = get_counters (self),
      .subscriptions = relay_subscriptions_list (self->subscriptions),
  };
  /* The clock was wrong when a date in the future was stored. */
  status->counters.missed = MIN (status->counters.missed, relay_date (context));
  status->counters.last_received = MIN (status->counters.last_received, relay_date (context));
  context->desktop->read_status (context->desktop, self->name, &status->desktop);
}

void
relay_app_note_status_change (RelayApp *self)
{
  self->status_changed = TRUE;
  relay_app_queue_reconcile (self);
}

gboolean
relay_app_is_busy (const RelayApp *self)
{
  return relay_member_is_active (self->member) ||
         relay_inbox_calls_are_waiting (self->inbox_calls) ||
         relay_push_target_is_busy (self->target);
}

static void
announce (RelayApp *self)
{
  const RelayAppEnvironment *environment = self->environment;
  const char *reason;
  RelayState state = get_state (self, &reason);

  if (relay_subscriptions_take_change (self->subscriptions))
    environment->listener->subscriptions_changed (self->name, environment->user_data);
  if (state != self->announced_state)
    environment->listener->state_changed (self->name, state, environment->user_data);
  if (self->status_changed)
    environment->listener->status_changed (self->name, environment->user_data);
  self->announced_state = state;
  self->status_changed = FALSE;
}

/* Asking for help: first the app, then the person */

static void
reconcile_wake (RelayApp *self)
{
  RelaySchedule *schedule = self->member->account->schedule;

  if (self->wake_causes == 0)
    return;
  /* One that comes too soon is put off, not dropped: the app may have quit since the last. */
  relay_schedule_wake_at (schedule, self->next_wake);
  if (self->next_wake <= schedule->now) {
    self->wake_causes = 0;
    self->next_wake = schedule->now + WAKE_INTERVAL;
    self->context->desktop->wake (self->context->desktop, self->name);
  }
}

static void
wake_for_credential (RelayApp *self)
{
  if (self->record.flags & RELAY_APP_WAKE_FOR_CREDENTIAL)
    self->wake_causes |= WAKE_FOR_CREDENTIAL;
}

static gint64
get_renewal_date (const RelayAppRecord *record)
{
  gint64 expires = record->expires * G_USEC_PER_SEC;

  if (record->expires == 0 || (record->flags & RELAY_APP_EXPIRY_TOLD))
    return RELAY_NEVER;
  if (expires <= record->signed_in)
    return record->signed_in + BLIND_RENEWAL;
  return MAX (expires - EXPIRY_WARNING, record->signed_in + (expires - record->signed_in) / 2);
}

static void
announce_expiry (RelayApp *self)
{
  RelaySchedule *schedule = self->member->account->schedule;
  gint64 date = get_renewal_date (&self->record);
  gboolean has_callers = g_hash_table_size (self->callers) > 0;
  gboolean soon_again;

  if (self->expiry_unheard && !has_callers)
    return;
  if (date > schedule->date) {
    relay_schedule_wake_on_date (schedule, date);
    return;
  }
  if (self->next_expiry_signal > schedule->now) {
    relay_schedule_wake_at (schedule, self->next_expiry_signal);
    return;
  }

  /* With a clock that is ahead, each new JWT looks about to expire; that must not become a loop. */
  soon_again =
      self->next_expiry_signal != 0 && schedule->now - self->next_expiry_signal < EXPIRY_WARNING;
  self->expiry_signal_spacing =
      soon_again
          ? relay_backoff_double (self->expiry_signal_spacing, G_TIME_SPAN_SECOND, EXPIRY_WARNING)
          : 0;
  self->next_expiry_signal = schedule->now + self->expiry_signal_spacing;

  /* If this cannot be stored, the worst is a second signal after a restart. */
  if (has_callers)
    set_flags (self, self->record.flags | RELAY_APP_EXPIRY_TOLD, NULL);
  self->environment->listener->credential_expiring (self->name, self->record.expires,
                                                    self->environment->user_data);
  if (!self->expiry_unheard)
    wake_for_credential (self);
  self->expiry_unheard = !has_callers;
}

/* Whether the person has logged out in the app, and so needs no reminder to sign in. */
static gboolean
reconcile_logout (RelayApp *self)
{
  gboolean has_ended = relay_credential_is_ended_session (self->member->credential);
  gint64 quiet_time = relay_date (self->context) - self->last_call;
  guint flags = self->record.flags;

  if (has_ended && !self->session_had_ended &&
      (ABS (quiet_time) <= LOGOUT_TIME || relay_inbox_calls_are_waiting (self->inbox_calls)))
    flags |= RELAY_APP_LOGGED_OUT;
  else if (relay_credential_is (self->member->credential, RELAY_AUTH_ACCEPTED))
    flags &= ~(guint) RELAY_APP_LOGGED_OUT;
  if (flags != self->record.flags)
    set_flags (self, flags, NULL);
  self->session_had_ended = has_ended;
  return (flags & RELAY_APP_LOGGED_OUT) != 0;
}

static void
reconcile_credential (RelayApp *self)
{
  RelaySchedule *schedule = self->member->account->schedule;
  RelayDesktop *desktop = self->context->desktop;
  gboolean is_locked = secret_is (self, RELAY_SECRET_LOCKED);
  gboolean is_logged_out = reconcile_logout (self);
  gboolean needs_credential = explain_credential (self) != NULL;
  gboolean has_stopped = needs_credential && !relay_subscriptions_are_empty (self->subscriptions) &&
                         !(self->member->proven && relay_account_can_connect (self->account));

  announce_expiry (self);
  desktop->set_alert (desktop, self->name, RELAY_ALERT_KEYRING_LOCKED, has_stopped && is_locked);

  if (relay_credential_is (self->member->credential, RELAY_AUTH_ACCEPTED)) {
    self->woken_for_refusal = FALSE;
    desktop->set_alert (desktop, self->name, RELAY_ALERT_SIGN_IN, FALSE);
  } else if (!self->woken_for_refusal &&
             (relay_credential_is (self->member->credential, RELAY_AUTH_REFUSED) ||
              secret_is (self, RELAY_SECRET_MISSING))) {
    self->woken_for_refusal = TRUE;
    wake_for_credential (self);
  }

  if (is_logged_out)
    desktop->set_alert (desktop, self->name, RELAY_ALERT_SIGN_IN, FALSE);
  /* An app that runs can deal with a refusal itself. */
  if (!has_stopped || is_locked || is_logged_out ||
      relay_inbox_calls_are_waiting (self->inbox_calls) ||
      desktop->is_focused (desktop, self->name)) {
    self->alert_at = 0;
    return;
  }
  if (self->alert_at == 0)
    self->alert_at = schedule->now + GRACE_PERIOD;
  relay_schedule_wake_at (schedule, self->alert_at);
  if (self->alert_at <= schedule->now)
    desktop->set_alert (desktop, self->name, RELAY_ALERT_SIGN_IN, TRUE);
}

static void
reconcile_disk_alert (RelayApp *self)
{
  RelaySchedule *schedule = self->member->account->schedule;
  RelayDesktop *desktop = self->context->desktop;

  if (relay_account_get_storage_failure (self->account) != NULL &&
      relay_member_is_active (self->member))
    self->disk_alert_ends = RELAY_NEVER;
  else
    self->disk_alert_ends = MIN (self->disk_alert_ends, schedule->now + DISK_ALERT_TIME);
  relay_schedule_wake_at (schedule, self->disk_alert_ends);
  desktop->set_alert (desktop, self->name, RELAY_ALERT_DISK_FULL,
                      self->disk_alert_ends > schedule->now);
}

/* EndSession */

/* `self` may be gone afterwards. */
static void
answer_end_calls (const GError *error, gpointer user_data)
{
  RelayApp *self = user_data;
  GSList *calls = g_steal_pointer (&self->end_calls);

  relay_push_target_cancel_end_session (self->target);
  for (GSList *item = calls; item != NULL; item = item->next) {
    const Call *call = item->data;

    call->done (error, call->user_data);
  }
  g_slist_free_full (calls, g_free);
}

static gboolean
check_has_session (const RelayApp *self, GError **error)
{
  if (self->record.kind == APPWRITE_CREDENTIAL_PASSWORD)
    return relay_refuse (error,
                         _ ("A sign-in with a password has no session to end. Sign out instead."));
  if (*self->record.endpoint == '\0')
    return relay_refuse (
        error, _ ("The session cannot be ended, as the sign-in gave no “endpoint” that is an "
                  "http or https URL. Sign in with one, or only sign out."));
  return TRUE;
}

static void
reconcile_end_session (RelayApp *self)
{
  g_autoptr (GError) error = NULL;

  if (self->end_calls == NULL)
    return;

  if (self->member->credential != NULL)
    relay_push_target_end_session (self->target, answer_end_calls, self);
  else if (!secret_is (self, RELAY_SECRET_LOADING))
    error = g_error_new_literal (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_AUTHORIZED,
                                 explain_credential (self));
  if (error != NULL)
    answer_end_calls (error, self);
}

void
relay_app_end_session (RelayApp *self, RelayDoneFunc done, gpointer user_data)
{
  g_autoptr (GError) error = NULL;

  if (!check_has_session (self, &error) ||
      !relay_check_waiting_calls ("EndSession", g_slist_length (self->end_calls), &error)) {
    done (error, user_data);
    return;
  }
  self->end_calls =
      g_slist_append (self->end_calls, g_memdup2 (&(Call){done, user_data}, sizeof (Call)));
  reconcile_end_session (self);
}

/* What the account and the push target report */

gboolean
relay_app_note_entries (RelayApp *self)
{
  const RelayAppEnvironment *environment = self->environment;
  gboolean is_taken = relay_inbox_calls_offer (self->inbox_calls);

  if (!is_taken)
    environment->listener->messages_available (self->name, environment->user_data);
  return is_taken;
}

static gboolean
on_store_proof (gpointer user_data, GError **error)
{
  RelayApp *self = user_data;

  if (!set_flags (self, self->record.flags | RELAY_APP_PROVEN, error)) {
    self->record.flags &= ~(guint) RELAY_APP_PROVEN;
    return FALSE;
  }
  self->is_newly_readable = TRUE;
  relay_subscriptions_note_answer (self->subscriptions, NULL);
  self->status_changed |= get_counters (self).missed != 0;
  return TRUE;
}

/* The desktop goes first: after a crash between the two, the session is only refused once more. */
static void
on_drop_proof (gpointer user_data)
{
  RelayApp *self = user_data;

  relay_message ("session-ended", self->name, "The session of %s has ended", self->name);
  self->context->desktop->session_ended (self->context->desktop, self->name);
  set_flags (self, self->record.flags & ~(guint) RELAY_APP_PROVEN, NULL);
  relay_log_forget_fates (self->name);
  relay_subscriptions_note_answer (self->subscriptions, NULL);
  self->wake_causes &= ~(guint) WAKE_FOR_MESSAGE;
  self->status_changed = TRUE;
}

static void
on_topic_answered (const char *topic, gpointer user_data)
{
  RelayApp *self = user_data;

  relay_subscriptions_note_answer (self->subscriptions, topic);
  relay_push_target_note_answer (self->target, topic,
                                 relay_account_get_grant (self->account, topic, NULL));
}

static void
on_unreachable (const GError *error, gpointer user_data)
{
  RelayApp *self = user_data;

  /* The calls of an app that needs a credential are about to fail with that. */
  if (explain_credential (self) == NULL)
    relay_subscriptions_fail (self->subscriptions, error);
}

static gboolean
on_deliver (const RelayTopicOptions *options, RelayArrival *arrival, gpointer user_data)
{
  RelayApp *self = user_data;
  RelayStore *store = self->context->store;
  const RelayMessage *message = arrival->message;

  if (!(self->batch_news & BATCH_BEGUN)) {
    self->batch_news |= BATCH_BEGUN | (relay_app_is_orphaned (self) ? BATCH_ORPHANED : 0);
    self->batch_start = relay_log_get_position ();
  }
  if (self->batch_news & BATCH_ORPHANED)
    return FALSE;
  if (arrival->id != NULL && !relay_store_note_message (store, self->inbox, arrival->id, message)) {
    relay_log_arrival (self->name, message->topic, arrival->id, "repeat");
    return FALSE;
  }

  if (options->flags & RELAY_TOPIC_WAKE)
    self->batch_news |= BATCH_WAKE;
  if (options->flags & RELAY_TOPIC_INBOX) {
    relay_store_add_entry (store, self->inbox, message, NULL);
    self->batch_news |= BATCH_ENTRIES;
  } else {
    relay_store_set_last_received (store, self->inbox, message->received);
  }
  relay_log_arrival (self->name, message->topic, arrival->id,
                     (options->flags & RELAY_TOPIC_INBOX) ? "stored" : "no-inbox");
  self->context->desktop->offer (self->context->desktop, self->name, self->inbox, options, arrival);
  return TRUE;
}

static void
on_missed (gpointer user_data)
{
  RelayApp *self = user_data;

  relay_store_set_missed (self->context->store, self->inbox, relay_date (self->context));
  self->batch_news |= BATCH_MISSED;
}

static void
on_end_batch (gboolean stored, gpointer user_data)
{
  RelayApp *self = user_data;
  guint news = stored ? self->batch_news : 0;

  if (!stored && (self->batch_news & BATCH_BEGUN))
    relay_log_revoke_arrivals (self->name, self->batch_start);
  self->batch_news = 0;
  self->status_changed |= (news & BATCH_MISSED) != 0;
  if ((news & BATCH_WAKE) && !relay_inbox_calls_are_waiting (self->inbox_calls))
    self->wake_causes |= WAKE_FOR_MESSAGE;
  if (news & BATCH_ENTRIES)
    relay_app_note_entries (self);
}

/* Records now and then that the app is connected, and notices when it was away for too long. */
static void
track_absence (RelayApp *self)
{
  RelayStore *store = self->context->store;
  gint64 date = self->member->account->schedule->date;
  gboolean has_missed;

  if (ABS (date - self->last_connected) < LAST_CONNECTED_INTERVAL || !self->member->proven ||
      !relay_member_is_active (self->member) || !relay_account_is_connected (self->account))
    return;

  /* Losing this to a power cut only has it worked out again. */
  relay_store_begin_unflushed (store);
  self->last_connected = relay_store_get_counters (store, self->inbox).last_connected;
  has_missed = self->last_connected != 0 && date - self->last_connected > REPLAY_TIME;
  if (has_missed)
    relay_store_set_missed (store, self->inbox, date);
  relay_store_set_last_connected (store, self->inbox, date);
  if (relay_store_commit (store, NULL)) {
    self->last_connected = date;
    self->status_changed |= has_missed;
  }
}

/* It also comes before a new Receive, which could otherwise take the entries of one that waits. */
static void
offer_inbox (RelayApp *self)
{
  if (self->is_newly_readable)
    relay_inbox_calls_offer (self->inbox_calls);
  self->is_newly_readable = FALSE;
}

static void
on_reconcile (gpointer user_data)
{
  RelayApp *self = user_data;
  gboolean is_orphaned = relay_app_is_orphaned (self);

  track_absence (self);
  relay_subscriptions_reconcile (self->subscriptions, explain_credential (self));
  offer_inbox (self);
  relay_inbox_calls_reconcile (self->inbox_calls);
  reconcile_end_session (self);
  if (!is_orphaned) {
    reconcile_credential (self);
    reconcile_wake (self);
    reconcile_disk_alert (self);
  }
  announce (self);
  if (is_orphaned)
    relay_schedule_queue (self->environment->orphan_check);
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
  relay_account_retry_topic (self->account, topic,
                             is_new ? RELAY_RETRY_ALWAYS : RELAY_RETRY_ANY_DENIAL);
}

static void
on_target_failed (const GError *error, gpointer user_data)
{
  relay_subscriptions_fail_joining (((RelayApp *) user_data)->subscriptions, error);
}

static void
on_target_remade (gpointer user_data)
{
  relay_member_note_missed (((RelayApp *) user_data)->member);
}

/* Its life */

/* It needs a record before any other call. */
static RelayApp *
app_new (const RelayAppEnvironment *environment, const char *name)
{
  static const RelayPushTargetEvents events = {on_target_status_changed, on_row_answered,
                                               on_target_failed, on_target_remade};
  RelayApp *self = g_new0 (RelayApp, 1);

  self->environment = environment;
  self->context = &environment->context;
  self->name = g_strdup (name);
  self->target =
      relay_push_target_new (self->context, self->name, environment->push_targets, &events, self);
  self->subscriptions = relay_subscriptions_new (&self->record, self->target);
  self->inbox_calls = relay_inbox_calls_new ();
  self->callers = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return self;
}

void
relay_app_free (RelayApp *self, const GError *error)
{
  relay_subscriptions_fail (self->subscriptions, error);
  answer_end_calls (error, self);

  relay_inbox_calls_free (self->inbox_calls, error);
  relay_subscriptions_free (self->subscriptions);
  relay_push_target_free (self->target);
  relay_account_remove_member (self->account, self->member);
  relay_log_forget_fates (self->name);
  g_hash_table_unref (self->callers);
  g_string_chunk_free (self->strings);
  g_free (self->name);
  g_free (self);
}

/* Takes on what was stored. In a new account it has a new member, without topics. */
static void
set_record (RelayApp *self, const RelayAppRecord *record, gint64 inbox, RelayAccount *account)
{
  static const RelayMemberEvents events = {
      on_store_proof, on_topic_answered, on_unreachable, on_deliver,
      on_missed,      on_end_batch,      on_reconcile,   on_drop_proof,
  };

  copy_record (self, *record);
  self->inbox = inbox;
  if (self->account != account) {
    if (self->account != NULL)
      relay_account_remove_member (self->account, self->member);
    self->account = account;
    self->member = relay_account_add_member (account, self->name, &events, self);
    self->last_connected = 0;
    relay_subscriptions_set_member (self->subscriptions, account, self->member);
  }
  relay_inbox_calls_set_inbox (self->inbox_calls, self->member, inbox);

  if (*self->record.dial_url != '\0')
    relay_account_set_dial_url (account, self->record.dial_url);
  if (self->record.flags & RELAY_APP_PROVEN)
    relay_member_set_proven (self->member);
}

static void
update_target (RelayApp *self)
{
  relay_push_target_set_sign_in (self->target, &self->record, self->member->credential);
}

RelayApp *
relay_app_load (const RelayAppEnvironment *environment, const RelayAppRecord *stored, gint64 inbox)
{
  RelayApp *self = app_new (environment, stored->name);
  g_autofree char *suffix = relay_accounts_choose_suffix (environment->accounts, stored, NULL);
  RelayAppRecord record = *stored;

  if (*record.client_id_suffix == '\0')
    record.client_id_suffix = suffix;
  set_record (self, &record, inbox, relay_accounts_ensure (environment->accounts, &record));
  relay_push_target_load (self->target);
  update_target (self);
  return self;
}

void
relay_app_fetch_credential (RelayApp *self)
{
  RelaySecretStore *secrets = self->context->secrets;
  const char *secret = NULL;

  if (self->member->credential != NULL)
    return;
  self->secret_state = secrets->get (secrets, self->record.credential_key, &secret);
  if (self->secret_state == RELAY_SECRET_FOUND) {
    g_autoptr (RelayCredential) credential =
        relay_account_share_credential (self->account, self->record.kind, secret);

    relay_member_set_credential (self->member, credential);
  }
  update_target (self);
  relay_app_queue_reconcile (self);
}

void
relay_app_network_changed (RelayApp *self)
{
  relay_push_target_network_changed (self->target);
  /* For the status key machine-offline. */
  if (self->announced_state == RELAY_STATE_OFFLINE)
    relay_app_note_status_change (self);
}

void
relay_app_subscribe (RelayApp *self, const char *const *topics,
                     const RelaySubscribeOptions *options, RelaySubscribeFunc done,
                     gpointer user_data)
{
  relay_subscriptions_add (self->subscriptions, topics, options, explain_credential (self), done,
                           user_data);
}

void
relay_app_receive (RelayApp *self, const char *caller, const RelayReadOptions *options,
                   RelayReceiveFunc done, gpointer user_data)
{
  if (!relay_read_only_looks (options)) {
    g_hash_table_insert (self->callers, g_strdup (caller), GINT_TO_POINTER (TRUE));
    self->wake_causes &= ~(guint) WAKE_FOR_MESSAGE;
    self->alert_at = 0;
  }
  offer_inbox (self);
  relay_inbox_calls_receive (self->inbox_calls, caller, options, done, user_data);
}

void
relay_app_note_call (RelayApp *self, const char *caller, gboolean only_asks)
{
  if (!g_hash_table_contains (self->callers, caller))
    g_hash_table_insert (self->callers, g_strdup (caller), GINT_TO_POINTER (FALSE));
  if (!only_asks)
    self->last_call = relay_date (self->context);
  if (self->expiry_unheard)
    relay_app_queue_reconcile (self);
}

void
relay_app_caller_left (RelayApp *self, const char *caller)
{
  if (g_hash_table_lookup (self->callers, caller) != NULL) {
    if (relay_inbox_calls_are_waiting (self->inbox_calls))
      self->last_call = relay_date (self->context);
    if (relay_inbox_calls_caller_left (self->inbox_calls, caller))
      relay_app_note_entries (self);
    relay_app_queue_reconcile (self);
  }
  g_hash_table_remove (self->callers, caller);
}

static gboolean
is_reader (gpointer caller, gpointer has_read, gpointer user_data)
{
  return has_read != NULL;
}

gboolean
relay_app_is_running (const RelayApp *self)
{
  return g_hash_table_find (self->callers, is_reader, NULL) != NULL;
}

/* SignIn works out all that changes, stores it, and only then applies it */

typedef struct {
  const RelayContext *context;
  const RelayApp *old; /* (nullable) */
  RelayAppRecord record;
  RelayAccount *account;
  RelayCredential *credential;
  gboolean same_credential;
  gboolean has_missed; /* what was pushed to the user before may not be replayed at the new URL */
  RelayUserChange user_change;
} Change;

static void
carry_over (Change *change)
{
  const RelayApp *old = change->old;
  const RelayAccountInfo *from = old->member->account;
  const RelayAccountInfo *to = relay_account_get_info (change->account);
  gboolean same_user = g_str_equal (from->user_id, to->user_id) &&
                       g_str_equal (from->project, to->project) && from->kind == to->kind;

  change->same_credential = old->member->credential == change->credential;
  if (from == to)
    change->record.flags |= old->record.flags & RELAY_APP_PROVEN;
  if (change->same_credential) {
    change->record.flags |= old->record.flags & (RELAY_APP_EXPIRY_TOLD | RELAY_APP_LOGGED_OUT);
    change->record.credential_key = old->record.credential_key;
    change->record.signed_in = old->record.signed_in;
  }
  change->record.data_marker = old->record.data_marker;

  change->has_missed = same_user && !g_str_equal (from->url, to->url);
  change->user_change.is_other_user = !same_user;
  change->user_change.clears_join =
      !same_user || (*old->record.provider != '\0' && *change->record.provider == '\0');
  if (!same_user && (from->kind->has_own_topic || to->kind->has_own_topic)) {
    change->user_change.old_own_topic = from->own_topic;
    change->user_change.new_own_topic = to->own_topic;
  }
}

/* The key of a secret that would still do if the new one never reached the keyring. */
static const char *
get_predecessor (const Change *change)
{
  const RelayApp *old = change->old;

  return old != NULL && old->account == change->account && old->record.kind == change->record.kind
             ? old->record.credential_key
             : NULL;
}

/* The new credential is kept under a key of its own, so that a failure or a crash at any point
 * leaves the database with one that is there. */
static gboolean
store_change (const Change *change, gint64 *inbox, GError **error)
{
  const RelayAppRecord *record = &change->record;
  RelayStore *store = change->context->store;
  RelaySecretStore *secrets = change->context->secrets;
  gboolean stored;

  if (!change->same_credential && !secrets->put (secrets, record->credential_key, record->name,
                                                 change->credential->secret, error))
    return FALSE;

  relay_store_begin (store);
  if (change->old != NULL)
    relay_subscriptions_write_user_change (change->old->subscriptions, &change->user_change);
  if (change->user_change.is_other_user)
    relay_store_reset_notification_settings (store, record->name);
  *inbox = relay_store_save_app (store, record);
  if (change->has_missed)
    relay_store_set_missed (store, *inbox, relay_date (change->context));
  stored = relay_store_commit (store, error);

  if (!change->same_credential && !stored)
    secrets->remove (secrets, record->credential_key);
  else if (!change->same_credential && change->old != NULL)
    secrets->remove (secrets, change->old->record.credential_key);
  else if (stored && change->same_credential && secrets->mend != NULL)
    secrets->mend (secrets, record->credential_key, change->credential->secret);
  return stored;
}

static gboolean
check_quota (const Change *change, GError **error)
{
  return change->old == NULL || change->old->account == change->account ||
         (change->user_change.is_other_user && !change->old->member->awaiting) ||
         relay_topic_quota_check (relay_account_get_info (change->account), change->old->member,
                                  NULL, FALSE, error);
}

static void
apply_change (RelayApp *self, const Change *change, gint64 inbox)
{
  RelayCredential *credential = change->credential;
  gboolean moves = self->account != NULL && self->account != change->account;
  gint64 missed = get_counters (self).missed;

  set_record (self, &change->record, inbox, change->account);
  relay_member_set_credential (self->member, credential);
  relay_subscriptions_apply_user_change (self->subscriptions, &change->user_change, moves);
  update_target (self);
  relay_push_target_check (self->target);
  self->status_changed |= get_counters (self).missed != missed;
  self->is_newly_readable = TRUE;

  if (!change->same_credential) {
    g_autoptr (GError) error = g_error_new_literal (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_CANCELLED,
                                                    _ ("The app signed in again meanwhile."));

    answer_end_calls (error, self);
    self->woken_for_refusal = FALSE;
    self->expiry_unheard = FALSE;
    self->wake_causes &= ~(guint) WAKE_FOR_CREDENTIAL;
  }
  if (relay_member_is_active (self->member) &&
      (!change->same_credential || credential->state == RELAY_AUTH_REFUSED))
    relay_account_hurry (self->account);
  if (credential->state == RELAY_AUTH_REFUSED)
    relay_credential_invalidate (credential);
  self->session_had_ended = FALSE;
  self->context->desktop->signed_in (self->context->desktop, self->name,
                                     change->user_change.is_other_user ? RELAY_OTHER_USER
                                     : moves                           ? RELAY_OTHER_URL
                                                                       : RELAY_SAME_ACCOUNT);
  if (change->user_change.is_other_user) {
    relay_log_forget_fates (self->name);
    self->wake_causes = 0;
    /* At once, so that a client hears it before it gets an entry of the new user. */
    self->environment->listener->status_changed (self->name, self->environment->user_data);
  }
}

RelayApp *
relay_app_sign_in (const RelayAppEnvironment *environment, RelayApp *app, const char *name,
                   const RelaySignInOptions *options, GError **error)
{
  g_auto (RelaySignIn) sign_in = {0};
  g_autoptr (RelayCredential) credential = NULL;
  g_autofree char *key = NULL;
  g_autofree char *suffix = NULL;
  Change change = {&environment->context, app};
  gint64 inbox;

  if (!relay_sign_in_parse (options, &sign_in, error))
    return NULL;

  change.record = (RelayAppRecord){
      .name = name,
      .url = sign_in.url,
      .project = sign_in.project,
      .user_id = sign_in.credential.user_id,
      .client_id = sign_in.client_id,
      .kind = sign_in.kind,
      .expires = sign_in.credential.expires,
      .signed_in = relay_date (change.context),
      .flags = options->wake_for_credential ? RELAY_APP_WAKE_FOR_CREDENTIAL : 0,
      .endpoint = sign_in.endpoint,
      .provider = sign_in.provider,
      .dial_url = sign_in.dial_url,
      .data_marker = "",
  };
  suffix = relay_accounts_choose_suffix (environment->accounts, &change.record,
                                         app != NULL ? change.old->member : NULL);
  change.record.client_id_suffix = suffix;
  change.account = relay_accounts_ensure (environment->accounts, &change.record);
  key = relay_secret_key_new (get_predecessor (&change));
  change.record.credential_key = key;
  credential =
      relay_account_share_credential (change.account, sign_in.kind, sign_in.credential.secret);
  change.credential = credential;
  if (credential->state == RELAY_AUTH_ACCEPTED)
    change.record.flags |= RELAY_APP_PROVEN;
  if (app != NULL)
    carry_over (&change);

  if (!check_quota (&change, error) || !store_change (&change, &inbox, error))
    return NULL;
  if (app == NULL)
    app = app_new (environment, name);
  apply_change (app, &change, inbox);
  return app;
}
