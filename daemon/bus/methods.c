/* The methods of org.pushrelay.Relay1: each unpacks its arguments for the core. */
#include "config.h"

#include "bus/methods.h"

#include "bus/flatpak.h"
#include "bus/notification-methods.h"
#include "bus/options.h"
#include "bus/values.h"
#include "core/checks.h"
#include "push-relay-error.h"
#include "secrets/secrets.h"
#include "util/app-name.h"

#include <glib/gi18n-lib.h>

/* Returns whether it has taken the call; if not, the call is answered with `error`, or with
 * nothing. */
typedef gboolean (*Method) (Relay *relay, RelayCall *call, GError **error);

static gboolean
may_act_for (const char *sandbox_id, const char *app)
{
  return sandbox_id == NULL || relay_app_name_has_id (app, sandbox_id);
}

static gboolean
get_status (Relay *relay, RelayCall *call, GError **error)
{
  g_auto (RelayStatus) status = {0};

  relay_get_status (relay, call->app, &status);
  relay_call_return (call, relay_status_to_variant (&status));
  return TRUE;
}

/* Ties a Flatpak's sign-in to its data folder, so that deleting the data signs it out. Without the
 * marker it still works, and the next call tries again. */
static void
mark_data_folder (Relay *relay, RelayCall *call)
{
  const char *folder = relay_callers_get_data_folder (call->backend->callers, call->sender);
  g_autofree char *marker = NULL;

  if (folder != NULL && relay_needs_data_marker (relay, call->app))
    marker = relay_flatpak_mark_data_folder (folder);
  if (marker != NULL)
    relay_set_data_marker (relay, call->app, marker, NULL);
}

static void
on_credential_stored (GObject *source, GAsyncResult *result, gpointer user_data)
{
  RelayCall *call = user_data;
  g_autoptr (GError) error = NULL;

  if (call->backend->relay == NULL)
    relay_call_abandon (call);
  else if (relay_secret_store_flush_finish (call->backend->secrets, result, &error))
    get_status (call->backend->relay, call, NULL);
  else
    relay_call_finish (call, error);
}

static gboolean
sign_in (Relay *relay, RelayCall *call, GError **error)
{
  g_autoptr (GVariant) dictionary = g_variant_get_child_value (call->parameters, 1);
  RelaySignInOptions options;

  if (!relay_parse_sign_in_options (dictionary, &options, error) ||
      !relay_sign_in (relay, call->app, &options, error))
    return FALSE;
  mark_data_folder (relay, call);
  relay_secret_store_flush_async (call->backend->secrets, on_credential_stored, call);
  return TRUE;
}

/* What can fail in a flush is a write, which is another call's concern. */
static void
on_credential_erased (GObject *source, GAsyncResult *result, gpointer call)
{
  relay_call_finish (call, NULL);
}

static void
on_data_erased (const GError *error, gpointer user_data)
{
  RelayCall *call = user_data;

  if (error != NULL)
    relay_call_finish (call, error);
  else
    relay_secret_store_flush_async (call->backend->secrets, on_credential_erased, call);
}

static gboolean
sign_out (Relay *relay, RelayCall *call, GError **error)
{
  if (!relay_sign_out (relay, call->app, error))
    return FALSE;
  relay_await_erasure (relay, on_data_erased, call);
  return TRUE;
}

static void
on_session_ended (const GError *error, gpointer user_data)
{
  RelayCall *call = user_data;
  g_autoptr (GError) sign_out_error = NULL;

  if (error != NULL || !sign_out (call->backend->relay, call, &sign_out_error))
    relay_call_finish (call, error != NULL ? error : sign_out_error);
}

static gboolean
end_session (Relay *relay, RelayCall *call, GError **error)
{
  relay_end_session (relay, call->app, on_session_ended, call);
  return TRUE;
}

static void
on_subscribed (const char *const *topics, const GError *error, gpointer call)
{
  if (error != NULL)
    relay_call_finish (call, error);
  else
    relay_call_return (call, g_variant_new_strv (topics, -1));
}

static gboolean
change_subscriptions (Relay *relay, RelayCall *call, gboolean exclusive, GError **error)
{
  g_autofree const char **topics = NULL;
  g_autoptr (GVariant) dictionary = g_variant_get_child_value (call->parameters, 2);
  RelaySubscribeOptions options;

  if (!relay_parse_subscribe_options (dictionary, &options, error))
    return FALSE;
  options.exclusive = exclusive;
  g_variant_get_child (call->parameters, 1, "^a&s", &topics);
  relay_subscribe (relay, call->app, topics, &options, on_subscribed, call);
  return TRUE;
}

static gboolean
subscribe (Relay *relay, RelayCall *call, GError **error)
{
  return change_subscriptions (relay, call, FALSE, error);
}

static gboolean
set_subscriptions (Relay *relay, RelayCall *call, GError **error)
{
  return change_subscriptions (relay, call, TRUE, error);
}

static gboolean
unsubscribe (Relay *relay, RelayCall *call, GError **error)
{
  g_autofree const char **topics = NULL;

  g_variant_get_child (call->parameters, 1, "^a&s", &topics);
  relay_unsubscribe (relay, call->app, topics, error);
  return FALSE;
}

static void
on_received (GPtrArray *entries, const GError *error, gpointer call)
{
  if (error != NULL)
    relay_call_finish (call, error);
  else
    relay_call_return (call, relay_entries_to_variant (entries));
}

static gboolean
receive (Relay *relay, RelayCall *call, GError **error)
{
  g_autoptr (GVariant) dictionary = g_variant_get_child_value (call->parameters, 1);
  RelayReadOptions options;

  if (!relay_parse_read_options (dictionary, &options, error))
    return FALSE;
  relay_receive (relay, call->app, call->sender, &options, on_received, call);
  return TRUE;
}

static void
on_acknowledged (const GError *error, gpointer call)
{
  relay_call_finish (call, error);
}

static gboolean
acknowledge (Relay *relay, RelayCall *call, GError **error)
{
  g_autoptr (GVariant) array = g_variant_get_child_value (call->parameters, 1);
  gsize count;
  const guint64 *ids = g_variant_get_fixed_array (array, &count, sizeof (guint64));

  relay_acknowledge (relay, call->app, ids, count, on_acknowledged, call);
  return TRUE;
}

static gboolean
call_notifier (Relay *relay, RelayCall *call, GError **error)
{
  const char *name = g_dbus_method_invocation_get_method_name (call->invocation);

  if (relay_check_signed_in (relay, call->app, error))
    relay_find_notification_method (name) (call->backend->desktop, call, error);
  return FALSE;
}

static void
list_apps (Relay *relay, RelayCall *call, const char *sandbox_id)
{
  g_autoptr (GPtrArray) apps = relay_list_apps (relay);
  GVariantBuilder names;

  g_variant_builder_init (&names, G_VARIANT_TYPE_STRING_ARRAY);
  for (guint i = 0; i < apps->len; i++) {
    if (may_act_for (sandbox_id, apps->pdata[i]))
      g_variant_builder_add (&names, "s", apps->pdata[i]);
  }
  relay_call_return (call, g_variant_builder_end (&names));
}

/* GDBus has checked the name and the arguments against the interface. */
static Method
find_method (const char *name)
{
  static const struct {
    const char *name;
    Method method;
  } methods[] = {
      {"Receive", receive},         {"Acknowledge", acknowledge},
      {"GetStatus", get_status},    {"SignIn", sign_in},
      {"SignOut", sign_out},        {"EndSession", end_session},
      {"Subscribe", subscribe},     {"SetSubscriptions", set_subscriptions},
      {"Unsubscribe", unsubscribe},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (methods); i++) {
    if (g_str_equal (methods[i].name, name))
      return methods[i].method;
  }
  return call_notifier;
}

static gboolean
check_access (const char *sandbox_id, const char *app, GError **error)
{
  if (may_act_for (sandbox_id, app))
    return TRUE;
  g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_ACCESS_DENIED,
               _ ("A sandboxed app may act only as itself, %s."), sandbox_id);
  return FALSE;
}

void
relay_methods_dispatch (RelayCall *call, const char *sandbox_id)
{
  Relay *relay = call->backend->relay;
  const char *name = g_dbus_method_invocation_get_method_name (call->invocation);
  g_autoptr (GError) error = NULL;

  if (call->app == NULL) {
    relay_sign_out_orphans (relay, NULL, NULL);
    list_apps (relay, call, sandbox_id);
  } else if (relay_check_app_name (call->app, &error) &&
             check_access (sandbox_id, call->app, &error) &&
             relay_sign_out_orphans (relay, call->app, &error)) {
    mark_data_folder (relay, call);
    if (!find_method (name) (relay, call, &error))
      relay_call_finish (call, error);
  } else {
    relay_call_finish (call, error);
  }
}
