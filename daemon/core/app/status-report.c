/* Works out an app's state and status. */
#include "core/app/status-report.h"

RelayState
relay_app_get_state (const RelayRegistration *app, const char **reason)
{
  const GError *storage_failure = relay_account_get_storage_failure (app->account);

  *reason = relay_registration_explain_credential (app);
  if (*reason != NULL)
    return RELAY_STATE_NEEDS_CREDENTIAL;
  if (!relay_member_is_active (app->member))
    return RELAY_STATE_IDLE;

  if (storage_failure != NULL)
    *reason = storage_failure->message;
  else if (!relay_account_is_connected (app->account))
    *reason = relay_account_get_last_error (app->account);
  else if (app->member->proven)
    return RELAY_STATE_CONNECTED;
  else if (app->member->credential != NULL)
    *reason = app->member->credential->last_error;
  return *reason != NULL ? RELAY_STATE_OFFLINE : RELAY_STATE_CONNECTING;
}

RelayCounters
relay_app_get_counters (const RelayRegistration *app)
{
  RelayCounters counters = {0};

  if (app->record.flags & RELAY_APP_PROVEN) {
    relay_store_begin (app->context->store);
    counters = relay_store_get_counters (app->context->store, app->inbox);
    relay_store_commit (app->context->store, NULL);
  }
  return counters;
}

void
relay_app_get_status (const RelaySubscriptions *subscriptions, RelayStatus *status)
{
  const RelayRegistration *app = subscriptions->app;
  const RelayContext *context = app->context;
  const char *reason;
  RelayState state = relay_app_get_state (app, &reason);

  *status = (RelayStatus){
      .state = state,
      .reason = reason != NULL ? reason : "",
      .url = app->record.url,
      .endpoint = app->record.endpoint,
      .provider = app->record.provider,
      .project = app->record.project,
      .user_id = app->record.user_id,
      .client_id = app->member->account->client_id,
      .credential_store = context->secrets->locate (context->secrets, app->record.credential_key),
      .keyring_locked = relay_registration_secret_is (app, RELAY_SECRET_LOCKED),
      .expires = app->record.expires,
      .target = relay_push_target_get_id (subscriptions->target),
      .target_error = relay_push_target_get_last_error (subscriptions->target),
      .counters = relay_app_get_counters (app),
      .subscriptions = relay_subscriptions_list (subscriptions),
  };
  context->desktop->read_status (context->desktop, app->name, &status->desktop);
}
