/* The methods of org.pushrelay.Relay1: each unpacks its arguments for the core. */
#include "config.h"

#include "bus/methods.h"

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
  relay_secret_store_flush_async (call->backend->secrets, on_credential_stored, call);
  return TRUE;
}

/* What can fail in a flush is a write, which is another call's concern. */
static void
on_credential_erased (GObject *source, GAsyncResult *result, gpointer call)
{
  relay_call_finish (call, NULL);
}

static gboolean
sign_out (Relay *relay, RelayCall *call, GError **error)
{
  if (!relay_sign_out (relay, call->app, error))
    return FALSE;
  relay_secret_store_flush_async (call->backend->secrets, on_credential_erased, call);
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
subscribe (Relay *relay, RelayCall *call, GError **error)
{
  g_autofree const char **topics = NULL;
  g_autoptr (GVariant) dictionary = g_variant_get_child_value (call->parameters, 2);
  RelayTopicChange change;
  gboolean wait;

  g_variant_get_child (call->parameters, 1, "^a&s", &topics);
  if (!relay_parse_subscribe_options (dictionary, &change, &wait, error))
    return FALSE;
  relay_subscribe (relay, call->app, topics, &change, wait, on_subscribed, call);
  return TRUE;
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

static gboolean
acknowledge (Relay *relay, RelayCall *call, GError **error)
{
  g_autoptr (GVariant) array = g_variant_get_child_value (call->parameters, 1);
  gsize count;
  const guint64 *ids = g_variant_get_fixed_array (array, &count, sizeof (guint64));

  relay_acknowledge (relay, call->app, ids, count, error);
  return FALSE;
}

static gboolean
set_muted (Relay *relay, RelayCall *call, GError **error)
{
  gboolean muted;

  g_variant_get_child (call->parameters, 1, "b", &muted);
  relay_set_muted (relay, call->app, muted, error);
  return FALSE;
}

static gboolean
set_focused (Relay *relay, RelayCall *call, GError **error)
{
  gboolean focused;

  g_variant_get_child (call->parameters, 1, "b", &focused);
  relay_set_focused (relay, call->app, call->sender, focused, error);
  return FALSE;
}

static gboolean
withdraw (Relay *relay, RelayCall *call, GError **error)
{
  const char *tag;

  g_variant_get_child (call->parameters, 1, "&s", &tag);
  relay_withdraw (relay, call->app, *tag != '\0' ? tag : NULL, error);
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

static gboolean
refuse_unknown (Relay *relay, RelayCall *call, GError **error)
{
  g_set_error_literal (error, G_DBUS_ERROR, G_DBUS_ERROR_UNKNOWN_METHOD, "Unknown method");
  return FALSE;
}

/* GDBus has checked the name and the arguments against the interface. */
static Method
find_method (const char *name)
{
  static const struct {
    const char *name;
    Method method;
  } methods[] = {
      {"Receive", receive},         {"Acknowledge", acknowledge}, {"GetStatus", get_status},
      {"SignIn", sign_in},          {"SignOut", sign_out},        {"Subscribe", subscribe},
      {"Unsubscribe", unsubscribe}, {"SetMuted", set_muted},      {"SetFocused", set_focused},
      {"Withdraw", withdraw},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (methods); i++) {
    if (g_str_equal (methods[i].name, name))
      return methods[i].method;
  }
  return refuse_unknown;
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

  if (call->app == NULL)
    list_apps (relay, call, sandbox_id);
  else if (!relay_check_app_name (call->app, &error) ||
           !check_access (sandbox_id, call->app, &error) ||
           !find_method (name) (relay, call, &error))
    relay_call_finish (call, error);
}
