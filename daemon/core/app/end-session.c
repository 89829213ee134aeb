/* The REST call of EndSession, and what its reply proves. */
#include "config.h"

#include "core/app/end-session.h"

#include "core/account/rest-call.h"
#include "core/checks.h"
#include "push-relay-error.h"

#include <glib/gi18n-lib.h>

typedef struct {
  RelayDoneFunc done;
  gpointer user_data;
} Call;

struct RelayEndSession {
  const RelayRegistration *app;
  GSList *calls;          /* Call (owned) */
  RelayRestCall *request; /* (owned) (nullable) */
};

RelayEndSession *
relay_end_session_new (const RelayRegistration *app)
{
  RelayEndSession *self = g_new (RelayEndSession, 1);

  *self = (RelayEndSession){app};
  return self;
}

void
relay_end_session_free (RelayEndSession *self)
{
  g_assert (self->calls == NULL);
  g_free (self);
}

/* `self` may be gone afterwards. */
static void
answer_all (RelayEndSession *self, const GError *error)
{
  GSList *calls = g_steal_pointer (&self->calls);

  g_clear_pointer (&self->request, relay_rest_call_cancel);
  for (GSList *item = calls; item != NULL; item = item->next) {
    const Call *call = item->data;

    call->done (error, call->user_data);
  }
  g_slist_free_full (calls, g_free);
}

void
relay_end_session_fail (RelayEndSession *self, const GError *error)
{
  answer_all (self, error);
}

/* With a JWT, "current" names no session. */
static const char *
get_session_id (const RelayCredential *credential)
{
  return credential->kind == APPWRITE_CREDENTIAL_JWT &&
                 appwrite_id_is_valid (credential->session_id)
             ? credential->session_id
             : NULL;
}

static void
on_result (const RelayRestResult *result, gpointer user_data)
{
  RelayEndSession *self = user_data;
  AppwriteOutcome outcome = result->reply.outcome;
  const RelayCredential *credential = self->app->member->credential;
  gboolean has_expired = credential->expires <= relay_date (self->app->context);
  gboolean is_named =
      credential->kind == APPWRITE_CREDENTIAL_SESSION || get_session_id (credential) != NULL;
  g_autoptr (GError) error = NULL;

  self->request = NULL;
  if (has_expired && outcome != APPWRITE_OUTCOME_DONE && outcome != APPWRITE_OUTCOME_FAILED)
    error =
        g_error_new_literal (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_AUTHORIZED,
                             _ ("The JWT has expired, so it cannot end its session. Sign in with a "
                                "new one, or only sign out."));
  else if (outcome != APPWRITE_OUTCOME_DONE &&
           !(is_named && outcome == APPWRITE_OUTCOME_NO_SESSION))
    error = g_error_copy (result->error);
  answer_all (self, error);
}

static gboolean
check_sign_in (const RelayRegistration *app, GError **error)
{
  if (app->record.kind == APPWRITE_CREDENTIAL_PASSWORD)
    g_set_error_literal (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT,
                         _ ("A sign-in with a password has no session to end. Sign out instead."));
  else if (*app->record.endpoint == '\0')
    g_set_error_literal (
        error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT,
        _ ("The session cannot be ended, as the sign-in gave no “endpoint” that is an "
           "http or https URL. Sign in with one, or only sign out."));
  else
    return TRUE;
  return FALSE;
}

static void
send_request (RelayEndSession *self)
{
  const RelayRegistration *app = self->app;
  const RelayCredential *credential = app->member->credential;

  self->request = relay_rest_call_start (
      &(RelayRestCaller){app->context, app->record.endpoint, app->record.project, credential},
      appwrite_request_delete_session (get_session_id (credential)), on_result, self);
}

void
relay_end_session_reconcile (RelayEndSession *self)
{
  const RelayRegistration *app = self->app;
  g_autoptr (GError) error = NULL;

  if (self->calls == NULL || self->request != NULL)
    return;

  if (app->member->credential != NULL)
    send_request (self);
  else if (!relay_registration_secret_is (app, RELAY_SECRET_LOADING))
    error = g_error_new_literal (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_AUTHORIZED,
                                 relay_registration_explain_credential (app));
  if (error != NULL)
    answer_all (self, error);
}

void
relay_end_session_add (RelayEndSession *self, RelayDoneFunc done, gpointer user_data)
{
  g_autoptr (GError) error = NULL;

  if (!check_sign_in (self->app, &error) ||
      !relay_check_waiting_calls ("EndSession", g_slist_length (self->calls), &error)) {
    done (error, user_data);
    return;
  }
  self->calls = g_slist_append (self->calls, g_memdup2 (&(Call){done, user_data}, sizeof (Call)));
  relay_end_session_reconcile (self);
}
