/* The object on the session bus: its calls come in here, and its signals and properties go out. */
#include "config.h"

#include "bus/service.h"

#include "bus/callers.h"
#include "bus/options.h"
#include "core/checks.h"
#include "core/limits.h"
#include "net/proxy.h"
#include "push-relay-error.h"
#include "relay-interface.h"
#include "secrets/secrets.h"
#include "util/log.h"

#include <glib/gi18n-lib.h>

#define INTERFACE_VERSION 3

/* It is a GRcBox, as a call may outlast relay_service_free(). */
struct RelayService {
  GDBusConnection *bus;
  guint registration;
  guint diagnostics_registration;
  Relay *relay; /* (nullable): NULL once the daemon is stopping */
  RelaySecretStore *secrets;
  RelayDesktop *desktop;
  RelayCallers *callers;
  guint open_calls;
  GPtrArray *traces; /* Call (owned): those of Trace that wait */
  guint trace_source;
};

/* One method call, from its arrival to its one reply. */
typedef struct {
  RelayService *service;             /* (owned) */
  GDBusMethodInvocation *invocation; /* (owned) */
  const char *method;
  GVariant *parameters;
  const char *sender;
  const RelaySandbox *sandbox; /* until the sender leaves */
  const char *app;             /* the first argument, if there is one */
} Call;

/* Signals are addressed, so that a sandbox hears nothing of other apps. */
static void
emit (RelayService *self, const char *app, const char *name, GVariant *floating)
{
  g_autoptr (GVariant) parameters = g_variant_ref_sink (floating);
  g_autoptr (GPtrArray) listeners = relay_callers_list (self->callers, app);

  for (guint i = 0; i < listeners->len; i++)
    g_dbus_connection_emit_signal (self->bus, listeners->pdata[i], RELAY_OBJECT_PATH,
                                   RELAY_INTERFACE, name, parameters, NULL);
}

static void
on_state_changed (const char *app, RelayState state, gpointer self)
{
  relay_debug ("state", app, "%s is %s", app, relay_state_to_string (state));
  emit (self, app, "StateChanged", g_variant_new ("(ss)", app, relay_state_to_string (state)));
}

static void
on_status_changed (const char *app, gpointer self)
{
  emit (self, app, "StatusChanged", g_variant_new ("(s)", app));
}

static void
on_subscriptions_changed (const char *app, gpointer self)
{
  emit (self, app, "SubscriptionsChanged", g_variant_new ("(s)", app));
}

static void
on_messages_available (const char *app, gpointer self)
{
  emit (self, app, "MessagesAvailable", g_variant_new ("(s)", app));
}

static void
on_credential_expiring (const char *app, gint64 expires, gpointer self)
{
  emit (self, app, "CredentialExpiring", g_variant_new ("(sx)", app, expires));
}

static void
on_connections_changed (guint connections, gpointer user_data)
{
  RelayService *self = user_data;

  g_dbus_connection_emit_signal (self->bus, NULL, RELAY_OBJECT_PATH,
                                 "org.freedesktop.DBus.Properties", "PropertiesChanged",
                                 g_variant_new_parsed ("(%s, {'Connections': <%u>}, @as [])",
                                                       relay_dbus_interface.name, connections),
                                 NULL);
}

static Call *
call_new (RelayService *service, GDBusMethodInvocation *invocation)
{
  Call *self = g_new0 (Call, 1);

  self->service = g_rc_box_acquire (service);
  self->invocation = invocation;
  self->method = g_dbus_method_invocation_get_method_name (invocation);
  self->parameters = g_dbus_method_invocation_get_parameters (invocation);
  self->sender = g_dbus_method_invocation_get_sender (invocation);
  if (g_variant_n_children (self->parameters) > 0)
    g_variant_get_child (self->parameters, 0, "&s", &self->app);
  service->open_calls++;
  return self;
}

static void
free_call (Call *self)
{
  self->service->open_calls--;
  g_rc_box_release (self->service);
  g_free (self);
}

/* This and the next two reply, and free the call. */
static void
call_return (Call *self, GVariant *value)
{
  g_dbus_method_invocation_return_value (self->invocation, g_variant_new_tuple (&value, 1));
  free_call (self);
}

/* For when the daemon is stopping. It reads as a crash does, so that callers have one way to ride
 * out both. */
static void
call_abandon (Call *self)
{
  g_dbus_method_invocation_return_error_literal (
      self->invocation, G_DBUS_ERROR, G_DBUS_ERROR_NO_REPLY, _ ("Push Relay is stopping."));
  free_call (self);
}

/* An empty reply when there is no error. */
static void
call_finish (const GError *error, gpointer user_data)
{
  Call *self = user_data;

  if (error != NULL && self->service->relay == NULL) {
    call_abandon (self);
    return;
  }

  if (error == NULL) {
    g_dbus_method_invocation_return_value (self->invocation, NULL);
  } else {
    /* It may hold a file name. */
    g_autofree char *message = g_utf8_make_valid (error->message, -1);

    g_dbus_method_invocation_return_error_literal (self->invocation, error->domain, error->code,
                                                   message);
  }
  free_call (self);
}

/* The methods of the core. Each returns whether it has taken the call; if not, the reply is empty,
 * or `error`. */

static gboolean
get_status (Relay *relay, Call *call, GError **error)
{
  g_auto (RelayStatus) status = {0};

  relay_get_status (relay, call->app, &status);
  call_return (call, relay_status_to_variant (&status));
  return TRUE;
}

/* Ties a Flatpak's sign-in to its data folder, so that deleting the data signs it out. Without the
 * marker it still works, and the next call tries again. */
static void
mark_data_folder (Relay *relay, Call *call)
{
  const char *folder = call->sandbox->data_folder;
  RelayApp *app = folder != NULL ? relay_find_app (relay, call->app, NULL) : NULL;
  g_autofree char *marker = NULL;

  if (app != NULL && *relay_app_get_record (app)->data_marker == '\0')
    marker = relay_flatpak_mark_data_folder (folder);
  if (marker != NULL)
    relay_app_set_data_marker (app, marker);
}

static void
on_credential_stored (GObject *source, GAsyncResult *result, gpointer user_data)
{
  Call *call = user_data;
  g_autoptr (GError) error = NULL;

  if (call->service->relay == NULL)
    call_abandon (call);
  else if (relay_secret_store_flush_finish (call->service->secrets, result, &error))
    get_status (call->service->relay, call, NULL);
  else
    call_finish (error, call);
}

static gboolean
sign_in (Relay *relay, Call *call, GError **error)
{
  g_autoptr (GVariant) dictionary = g_variant_get_child_value (call->parameters, 1);
  RelaySignInOptions options;

  if (call->sandbox->lacks_network)
    return relay_fail (error, PUSH_RELAY_ERROR_ACCESS_DENIED,
                       _ ("A Flatpak needs the network permission for push. Add --share=network "
                          "to the finish-args of its manifest."));
  if (!relay_parse_sign_in_options (dictionary, &options, error) ||
      !relay_sign_in (relay, call->app, &options, error))
    return FALSE;
  mark_data_folder (relay, call);
  relay_note_call (relay, call->app, call->sender, FALSE);
  relay_secret_store_flush_async (call->service->secrets, on_credential_stored, call);
  return TRUE;
}

/* What can fail in a flush is a write, which is another call's concern. */
static void
on_credential_erased (GObject *source, GAsyncResult *result, gpointer call)
{
  call_finish (NULL, call);
}

static void
on_data_erased (const GError *error, gpointer user_data)
{
  Call *call = user_data;

  if (error != NULL)
    call_finish (error, call);
  else
    relay_secret_store_flush_async (call->service->secrets, on_credential_erased, call);
}

static gboolean
sign_out (Relay *relay, Call *call, GError **error)
{
  if (!relay_sign_out (relay, call->app, error))
    return FALSE;
  relay_await_erasure (relay, on_data_erased, call);
  return TRUE;
}

static void
on_session_ended (const GError *error, gpointer user_data)
{
  Call *call = user_data;
  g_autoptr (GError) sign_out_error = NULL;

  if (error != NULL || !sign_out (call->service->relay, call, &sign_out_error))
    call_finish (error != NULL ? error : sign_out_error, call);
}

static gboolean
end_session (Relay *relay, Call *call, GError **error)
{
  RelayApp *app = relay_find_app (relay, call->app, error);

  if (app != NULL)
    relay_app_end_session (app, on_session_ended, call);
  return app != NULL;
}

static void
on_subscribed (const char *const *topics, const GError *error, gpointer call)
{
  if (error != NULL)
    call_finish (error, call);
  else
    call_return (call, g_variant_new_strv (topics, -1));
}

static gboolean
subscribe (Relay *relay, Call *call, GError **error)
{
  g_autofree const char **topics = NULL;
  g_autoptr (GVariant) dictionary = g_variant_get_child_value (call->parameters, 2);
  RelaySubscribeOptions options;

  if (!relay_parse_subscribe_options (dictionary, &options, error))
    return FALSE;
  options.exclusive = g_str_equal (call->method, "SetSubscriptions");
  g_variant_get_child (call->parameters, 1, "^a&s", &topics);
  relay_subscribe (relay, call->app, topics, &options, on_subscribed, call);
  return TRUE;
}

static gboolean
unsubscribe (Relay *relay, Call *call, GError **error)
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
    call_finish (error, call);
  else
    call_return (call, relay_entries_to_variant (entries));
}

static gboolean
receive (Relay *relay, Call *call, GError **error)
{
  g_autoptr (GVariant) dictionary = g_variant_get_child_value (call->parameters, 1);
  RelayReadOptions options;

  if (!relay_parse_read_options (dictionary, &options, error))
    return FALSE;
  relay_receive (relay, call->app, call->sender, &options, on_received, call);
  g_strfreev (options.press_topics);
  return TRUE;
}

static gboolean
acknowledge (Relay *relay, Call *call, GError **error)
{
  g_autoptr (GVariant) array = g_variant_get_child_value (call->parameters, 1);
  gsize count;
  const guint64 *ids = g_variant_get_fixed_array (array, &count, sizeof (guint64));

  relay_acknowledge (relay, call->app, ids, count, call_finish, call);
  return TRUE;
}

static gboolean
list_apps (Relay *relay, Call *call)
{
  g_autoptr (GList) apps = NULL;
  GVariantBuilder names;

  relay_sign_out_orphans (relay, NULL, NULL);
  apps = relay_list_apps (relay);

  g_variant_builder_init (&names, G_VARIANT_TYPE_STRING_ARRAY);
  for (const GList *app = apps; app != NULL; app = app->next) {
    if (relay_sandbox_may_act_for (call->sandbox, app->data))
      g_variant_builder_add (&names, "s", app->data);
  }
  call_return (call, g_variant_builder_end (&names));
  return TRUE;
}

/* The methods about notifications. None replies: the reply is empty, or `error`. */

static gboolean
set_muted (RelayDesktop *desktop, const Call *call, GError **error)
{
  gboolean muted;

  g_variant_get_child (call->parameters, 1, "b", &muted);
  return relay_desktop_set_muted (desktop, call->app, muted, 0, error);
}

static gboolean
mute_for (RelayDesktop *desktop, const Call *call, GError **error)
{
  guint32 seconds;

  g_variant_get_child (call->parameters, 1, "u", &seconds);
  return relay_desktop_set_muted (desktop, call->app, seconds > 0, seconds, error);
}

static gboolean
set_badge (RelayDesktop *desktop, const Call *call, GError **error)
{
  guint32 count;

  g_variant_get_child (call->parameters, 1, "u", &count);
  return relay_desktop_set_badge (desktop, call->app, count, error);
}

static gboolean
set_focused (RelayDesktop *desktop, const Call *call, GError **error)
{
  gboolean focused;

  g_variant_get_child (call->parameters, 1, "b", &focused);
  relay_desktop_set_focused (desktop, call->app, call->sender, focused);
  return TRUE;
}

static gboolean
withdraw (RelayDesktop *desktop, const Call *call, GError **error)
{
  g_autoptr (RelayMatch) match = relay_match_new ();
  const char *tag;

  g_variant_get_child (call->parameters, 1, "&s", &tag);
  relay_match_add (match, RELAY_MATCH_TAG, tag);
  relay_desktop_withdraw (desktop, call->app, *tag != '\0' ? match : NULL);
  return TRUE;
}

static gboolean
set_visible (RelayDesktop *desktop, const Call *call, GError **error)
{
  g_autoptr (GVariant) dictionary = g_variant_get_child_value (call->parameters, 1);
  RelayMatch *match = relay_parse_match (dictionary, error);

  if (match == NULL)
    return FALSE;
  relay_desktop_set_visible (desktop, call->app, call->sender, match);
  return TRUE;
}

static gboolean
withdraw_matching (RelayDesktop *desktop, const Call *call, GError **error)
{
  g_autoptr (GVariant) dictionary = g_variant_get_child_value (call->parameters, 1);
  g_autoptr (RelayMatch) match = relay_parse_match (dictionary, error);

  if (match != NULL)
    relay_desktop_withdraw (desktop, call->app, match);
  return match != NULL;
}

static gboolean
set_actions (RelayDesktop *desktop, const Call *call, GError **error)
{
  g_autoptr (GVariant) list = g_variant_get_child_value (call->parameters, 2);
  RelayButton buttons[RELAY_MAX_BUTTONS];
  const char *category;

  g_variant_get_child (call->parameters, 1, "&s", &category);
  return relay_check_length ("category", category, RELAY_MAX_TEXT_LENGTH, error) &&
         relay_parse_buttons (list, buttons, error) &&
         relay_desktop_set_buttons (desktop, call->app, category, buttons,
                                    g_variant_n_children (list), error);
}

/* Each has one of the two functions. The second kind needs an app that is signed in. */
typedef struct {
  const char *name;
  gboolean (*on_relay) (Relay *relay, Call *call, GError **error);
  gboolean (*on_desktop) (RelayDesktop *desktop, const Call *call, GError **error);
} Method;

/* GDBus has checked the name and the arguments against the interface. */
static const Method *
find_method (const char *name)
{
  static const Method methods[] = {
      {"Receive", receive},
      {"Acknowledge", acknowledge},
      {"GetStatus", get_status},
      {"SignIn", sign_in},
      {"SignOut", sign_out},
      {"EndSession", end_session},
      {"Subscribe", subscribe},
      {"SetSubscriptions", subscribe},
      {"Unsubscribe", unsubscribe},
      {"MuteFor", NULL, mute_for},
      {"SetActions", NULL, set_actions},
      {"SetBadge", NULL, set_badge},
      {"SetFocused", NULL, set_focused},
      {"SetMuted", NULL, set_muted},
      {"SetVisible", NULL, set_visible},
      {"Withdraw", NULL, withdraw},
      {"WithdrawMatching", NULL, withdraw_matching},
  };
  const Method *method = methods;

  while (!g_str_equal (method->name, name))
    method++;
  return method;
}

static gboolean
check_access (const Call *call, GError **error)
{
  if (!relay_check_app_name (call->app, error))
    return FALSE;
  if (relay_sandbox_may_act_for (call->sandbox, call->app))
    return TRUE;
  return relay_fail (error, PUSH_RELAY_ERROR_ACCESS_DENIED,
                     _ ("A sandboxed app may act only as itself, %s."), call->sandbox->app_id);
}

/* Diagnostics1 */

static void
on_proxy_known (GObject *source, GAsyncResult *result, gpointer call)
{
  g_autofree char *proxy = relay_proxy_look_up_finish (result);

  call_return (call, g_variant_new_string (proxy != NULL ? proxy : ""));
}

/* It tells no password, so any caller may ask. */
static gboolean
get_proxy (Call *call, GError **error)
{
  g_autoptr (GSocketConnectable) address = NULL;
  const char *url;

  g_variant_get (call->parameters, "(&s)", &url);
  address = relay_proxy_address_for_url (url);
  if (address != NULL)
    relay_proxy_look_up_async (address, on_proxy_known, call);
  else
    relay_refuse (error, _ ("That is not the URL of an endpoint."));
  return address != NULL;
}

/* Returns FALSE for a call that has to wait. */
static gboolean
answer_trace (Call *call)
{
  g_auto (GVariantBuilder) fates = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(xssss)"));
  guint64 after, position = relay_log_get_position ();
  gboolean is_due;

  g_variant_get_child (call->parameters, 1, "t", &after);
  is_due = after == 0;
  for (const GList *link = relay_log_get_fates (); link != NULL; link = link->next) {
    const RelayFate *fate = link->data;

    if (fate->position > after && relay_sandbox_may_act_for (call->sandbox, fate->app) &&
        (*call->app == '\0' || g_str_equal (call->app, fate->app))) {
      g_variant_builder_add_value (&fates, relay_fate_to_variant (fate));
      is_due = TRUE;
    }
  }
  if (is_due) {
    g_dbus_method_invocation_return_value (call->invocation,
                                           g_variant_new ("(a(xssss)t)", &fates, position));
    free_call (call);
  }
  return is_due;
}

static void
answer_traces (gpointer user_data)
{
  RelayService *self = user_data;

  self->trace_source = 0;
  for (guint i = self->traces->len; i > 0; i--) {
    if (answer_trace (self->traces->pdata[i - 1]))
      g_ptr_array_remove_index (self->traces, i - 1);
  }
}

static void
on_fate_added (gpointer user_data)
{
  RelayService *self = user_data;

  if (self->traces->len > 0 && self->trace_source == 0)
    self->trace_source = g_timeout_add_once (0, answer_traces, self);
}

/* Those of one caller, or all for NULL. */
static void
abandon_traces (RelayService *self, const char *sender)
{
  for (guint i = self->traces->len; i > 0; i--) {
    if (sender == NULL || g_str_equal (((Call *) self->traces->pdata[i - 1])->sender, sender))
      call_abandon (g_ptr_array_remove_index (self->traces, i - 1));
  }
}

static gboolean
trace (Call *call, GError **error)
{
  GPtrArray *traces = call->service->traces;

  if ((*call->app != '\0' && !check_access (call, error)) ||
      !relay_check_waiting_calls ("Trace", traces->len, error))
    return FALSE;
  if (!answer_trace (call))
    g_ptr_array_add (traces, call);
  return TRUE;
}

/* Returns whether the call has been taken. */
static gboolean
dispatch (Call *call, GError **error)
{
  const char *name = call->method;
  Relay *relay = call->service->relay;
  const Method *method;

  if (g_str_equal (name, "ListApps"))
    return list_apps (relay, call);
  if (g_str_equal (name, "GetProxy"))
    return get_proxy (call, error);
  if (g_str_equal (name, "Trace"))
    return trace (call, error);
  if (!check_access (call, error) || !relay_sign_out_orphans (relay, call->app, error))
    return FALSE;

  method = find_method (name);
  mark_data_folder (relay, call);
  relay_note_call (relay, call->app, call->sender, method->on_relay == get_status);
  if (method->on_relay != NULL)
    return method->on_relay (relay, call, error);
  if (relay_find_app (relay, call->app, error) != NULL)
    method->on_desktop (call->service->desktop, call, error);
  return FALSE;
}

static void
on_identified (const RelaySandbox *sandbox, const GError *denial, gpointer user_data)
{
  Call *call = user_data;
  g_autoptr (GError) error = NULL;

  call->sandbox = sandbox;
  if (denial != NULL || !dispatch (call, &error))
    call_finish (denial != NULL ? denial : error, call);
}

static void
on_method_call (GDBusConnection *bus, const char *sender, const char *path, const char *interface,
                const char *method, GVariant *parameters, GDBusMethodInvocation *invocation,
                gpointer user_data)
{
  RelayService *self = user_data;

  relay_callers_identify (self->callers, sender, on_identified, call_new (self, invocation));
}

static GVariant *
on_get_property (GDBusConnection *bus, const char *sender, const char *path, const char *interface,
                 const char *name, GError **error, gpointer user_data)
{
  RelayService *self = user_data;

  if (g_str_equal (name, "Version"))
    return g_variant_new_string (PACKAGE_VERSION);
  if (g_str_equal (name, "InterfaceVersion"))
    return g_variant_new_uint32 (INTERFACE_VERSION);
  return g_variant_new_uint32 (relay_count_connections (self->relay));
}

static void
on_caller_left (const char *sender, gpointer user_data)
{
  RelayService *self = user_data;

  abandon_traces (self, sender);
  relay_caller_left (self->relay, sender);
  relay_desktop_caller_left (self->desktop, sender);
}

RelayService *
relay_service_new (GDBusConnection *bus, const RelayContext *context, GError **error)
{
  static const GDBusInterfaceVTable vtable = {on_method_call, on_get_property};
  static const RelayListener listener = {
      on_state_changed,      on_status_changed,      on_subscriptions_changed,
      on_messages_available, on_credential_expiring, on_connections_changed,
  };
  g_autoptr (RelayService) self = g_rc_box_new0 (RelayService);

  self->bus = g_object_ref (bus);
  self->secrets = context->secrets;
  self->callers = relay_callers_new (bus, on_caller_left, self);
  self->desktop = context->desktop;
  self->traces = g_ptr_array_new ();
  relay_log_watch_fates (on_fate_added, self);
  self->relay = relay_new (context, &listener, self, error);
  if (self->relay == NULL)
    return NULL;

  self->registration = g_dbus_connection_register_object (
      bus, RELAY_OBJECT_PATH, (GDBusInterfaceInfo *) &relay_dbus_interface, &vtable, self, NULL,
      error);
  if (self->registration != 0)
    self->diagnostics_registration = g_dbus_connection_register_object (
        bus, RELAY_OBJECT_PATH, (GDBusInterfaceInfo *) &relay_diagnostics_interface, &vtable, self,
        NULL, error);
  return self->diagnostics_registration != 0 ? g_steal_pointer (&self) : NULL;
}

void
relay_service_free (RelayService *self)
{
  if (self->registration != 0)
    g_dbus_connection_unregister_object (self->bus, self->registration);
  if (self->diagnostics_registration != 0)
    g_dbus_connection_unregister_object (self->bus, self->diagnostics_registration);
  relay_log_watch_fates (NULL, NULL);
  g_clear_handle_id (&self->trace_source, g_source_remove);
  abandon_traces (self, NULL);
  g_ptr_array_unref (self->traces);
  g_clear_pointer (&self->relay, relay_free);
  relay_callers_free (self->callers);
  g_object_unref (self->bus);
  g_rc_box_release (self);
}

Relay *
relay_service_get_relay (RelayService *self)
{
  return self->relay;
}

gboolean
relay_service_is_busy (RelayService *self)
{
  return self->open_calls > 0;
}
