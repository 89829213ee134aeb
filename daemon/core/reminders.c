/* CredentialExpiring, waking a closed app, and asking the person to sign in again. */
#include "core/reminders.h"

#include "core/account.h"
#include "core/app.h"
#include "core/connection.h"
#include "core/ports/notification-store.h"

#define WAKE_INTERVAL (10 * G_TIME_SPAN_SECOND)
#define EXPIRY_WARNING G_TIME_SPAN_MINUTE
/* For a JWT that looks expired when it is new: well within Appwrite's default of 15 minutes. */
#define BLIND_RENEWAL (10 * G_TIME_SPAN_MINUTE)
/* How long an app has to renew a refused credential before the person is asked. */
#define GRACE (15 * G_TIME_SPAN_SECOND)

static void
wake_for_credential (RelayApp *app)
{
  if (app->flags & RELAY_APP_WAKE_FOR_CREDENTIAL)
    app->reminders.wake_causes |= RELAY_WAKE_FOR_CREDENTIAL;
}

static gint64
get_renewal_date (const RelayApp *app)
{
  gint64 expires = app->expires * G_USEC_PER_SEC;

  if (app->expires == 0 || (app->flags & RELAY_APP_EXPIRY_TOLD))
    return RELAY_NEVER;
  if (expires <= app->signed_in)
    return app->signed_in + BLIND_RENEWAL;
  return MAX (expires - EXPIRY_WARNING, app->signed_in + (expires - app->signed_in) / 2);
}

static void
announce_expiry (RelayApp *app)
{
  RelayAccount *account = app->account;
  RelayReminders *self = &app->reminders;
  gboolean soon_again;

  if (!relay_account_is_past (account, get_renewal_date (app)) ||
      !relay_account_is_due (account, self->next_expiry_signal))
    return;

  /* With a clock that is ahead, each new JWT looks about to expire; that must not become a loop. */
  soon_again =
      self->next_expiry_signal != 0 && account->now - self->next_expiry_signal < EXPIRY_WARNING;
  self->expiry_spacing =
      soon_again ? CLAMP (2 * self->expiry_spacing, G_TIME_SPAN_SECOND, EXPIRY_WARNING) : 0;
  self->next_expiry_signal = account->now + self->expiry_spacing;

  /* If this cannot be stored, the worst is a second signal after a restart. */
  relay_app_save_flags (app, app->flags | RELAY_APP_EXPIRY_TOLD, NULL);
  app->flags |= RELAY_APP_EXPIRY_TOLD;
  account->relay->listener->credential_expiring (app->name, app->expires,
                                                 account->relay->user_data);
  wake_for_credential (app);
}

/* Posts or withdraws the notice, together with the flag that says so. */
static void
set_person_asked (RelayApp *app, gboolean asked)
{
  const RelayContext *context = &app->account->relay->context;
  RelayNotification notice = {.tag = RELAY_SIGN_IN_TAG,
                              .created = relay_date (app->account->relay)};
  guint flags = app->flags ^ RELAY_APP_PERSON_ASKED;

  relay_store_begin (context->store);
  relay_store_set_app_flags (context->store, app->name, flags);
  if (asked)
    relay_store_add_notification (context->store, app->inbox, &notice);
  else
    relay_store_remove_notifications (context->store, app->name, RELAY_SIGN_IN_TAG);
  if (!relay_store_commit (context->store, NULL))
    return;

  app->flags = flags;
  if (asked)
    context->desktop->present (context->desktop, app->name);
  else
    context->desktop->withdraw (context->desktop, app->name, RELAY_SIGN_IN_TAG);
}

static gboolean
only_person_can_help (RelayApp *app)
{
  gboolean is_present = app->readers->len > 0 || g_hash_table_size (app->focus) > 0;
  gboolean still_receives =
      relay_app_is_proven (app) && relay_connection_is_possible (app->account);

  return g_hash_table_size (app->subscriptions) > 0 && !is_present && !still_receives;
}

static void
follow_refusal (RelayApp *app)
{
  RelayReminders *self = &app->reminders;
  gboolean is_gone = app->credential == NULL && app->secret_state == RELAY_SECRET_MISSING;

  if (relay_app_has_verdict (app, RELAY_VERDICT_ACCEPTED)) {
    self->refusal_noted = FALSE;
    if (app->flags & RELAY_APP_PERSON_ASKED)
      set_person_asked (app, FALSE);
  }
  if (!is_gone && !relay_app_has_verdict (app, RELAY_VERDICT_REFUSED)) {
    self->ask_person_at = 0;
    return;
  }

  if (!self->refusal_noted)
    wake_for_credential (app);
  self->refusal_noted = TRUE;

  if ((app->flags & (RELAY_APP_PERSON_ASKED | RELAY_APP_MUTED)) || !only_person_can_help (app)) {
    self->ask_person_at = 0;
    return;
  }
  if (self->ask_person_at == 0)
    self->ask_person_at = app->account->now + GRACE;
  if (relay_account_is_due (app->account, self->ask_person_at)) {
    self->ask_person_at = 0;
    set_person_asked (app, TRUE);
    relay_account_poke (app->account);
  }
}

void
relay_reminders_settle (RelayApp *app)
{
  RelayReminders *self = &app->reminders;
  RelayDesktop *desktop = app->account->relay->context.desktop;

  announce_expiry (app);
  follow_refusal (app);

  /* A wake that comes too soon is put off, not dropped: the app may have quit since the last. */
  if (self->wake_causes != 0 && relay_account_is_due (app->account, self->next_wake)) {
    self->wake_causes = 0;
    self->next_wake = app->account->now + WAKE_INTERVAL;
    desktop->wake (desktop, app->name);
  }
}

void
relay_reminders_note_presence (RelayApp *app)
{
  app->reminders.wake_causes &= ~(guint) RELAY_WAKE_FOR_MESSAGE;
  app->reminders.ask_person_at = 0;
}

void
relay_reminders_note_new_credential (RelayApp *app)
{
  app->reminders.wake_causes &= ~(guint) RELAY_WAKE_FOR_CREDENTIAL;
  app->reminders.refusal_noted = FALSE;
}
