/* Where an app connects, and as whom. */
#pragma once

#include <glib-object.h>

G_BEGIN_DECLS

#define PUSH_RELAY_TYPE_ACCOUNT (push_relay_account_get_type ())
G_DECLARE_FINAL_TYPE (PushRelayAccount, push_relay_account, PUSH_RELAY, ACCOUNT, GObject)

PushRelayAccount *push_relay_account_new (const char *endpoint, const char *project);

void push_relay_account_set_jwt (PushRelayAccount *self, const char *jwt);
void push_relay_account_set_session (PushRelayAccount *self, const char *session);
void push_relay_account_set_username (PushRelayAccount *self, const char *username);
void push_relay_account_set_password (PushRelayAccount *self, const char *password);
void push_relay_account_set_push_endpoint (PushRelayAccount *self, const char *url);
void push_relay_account_set_client_id (PushRelayAccount *self, const char *client_id);
void push_relay_account_set_wake_for_credential (PushRelayAccount *self, gboolean wake);

void push_relay_account_set_provider (PushRelayAccount *self, const char *provider);
const char *push_relay_account_get_endpoint (PushRelayAccount *self);
const char *push_relay_account_get_push_endpoint (PushRelayAccount *self);
const char *push_relay_account_get_project (PushRelayAccount *self);
const char *push_relay_account_get_jwt (PushRelayAccount *self);
const char *push_relay_account_get_session (PushRelayAccount *self);
const char *push_relay_account_get_username (PushRelayAccount *self);
const char *push_relay_account_get_password (PushRelayAccount *self);
const char *push_relay_account_get_client_id (PushRelayAccount *self);
const char *push_relay_account_get_provider (PushRelayAccount *self);
gboolean push_relay_account_get_wake_for_credential (PushRelayAccount *self);

G_END_DECLS
