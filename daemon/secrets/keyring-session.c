/* Has libsecret perform each prompt, and watches how it ends. */
#include "secrets/keyring-session.h"

struct _RelayKeyringSession {
  SecretService parent;
  guint subscription;
  gboolean dismissed;
};

G_DEFINE_FINAL_TYPE (RelayKeyringSession, relay_keyring_session, SECRET_TYPE_SERVICE)

static void
on_completed (GDBusConnection *bus, const char *sender, const char *path, const char *interface,
              const char *member, GVariant *arguments, gpointer data)
{
  RelayKeyringSession *self = data;

  if (g_variant_is_of_type (arguments, G_VARIANT_TYPE ("(bv)")))
    g_variant_get_child (arguments, 0, "b", &self->dismissed);
}

static void
on_performed (GObject *prompt, GAsyncResult *result, gpointer data)
{
  g_autoptr (GTask) task = data;
  RelayKeyringSession *self = g_task_get_source_object (task);
  g_autoptr (GVariant) value = secret_prompt_perform_finish (SECRET_PROMPT (prompt), result, NULL);

  g_dbus_connection_signal_unsubscribe (g_dbus_proxy_get_connection (G_DBUS_PROXY (self)),
                                        self->subscription);
  g_signal_emit_by_name (self, "prompt", FALSE);
  /* A prompt that fails counts as dismissed, or a retry could bring one dialog after another. */
  if (value == NULL || self->dismissed ||
      !g_variant_is_of_type (value, g_task_get_task_data (task)))
    g_task_return_new_error (task, SECRET_ERROR, SECRET_ERROR_IS_LOCKED,
                             "The prompt was dismissed");
  else
    g_task_return_pointer (task, g_steal_pointer (&value), (GDestroyNotify) g_variant_unref);
}

static void
prompt_async (SecretService *service, SecretPrompt *prompt, const GVariantType *return_type,
              GCancellable *cancellable, GAsyncReadyCallback callback, gpointer user_data)
{
  RelayKeyringSession *self = RELAY_KEYRING_SESSION (service);
  GDBusProxy *proxy = G_DBUS_PROXY (prompt);
  g_autofree char *owner = g_dbus_proxy_get_name_owner (proxy);
  GTask *task = g_task_new (self, cancellable, callback, user_data);

  g_task_set_task_data (task, g_variant_type_copy (return_type ? return_type : G_VARIANT_TYPE_ANY),
                        (GDestroyNotify) g_variant_type_free);
  /* Ahead of libsecret's own subscription, and so called before it. */
  self->dismissed = FALSE;
  self->subscription = g_dbus_connection_signal_subscribe (
      g_dbus_proxy_get_connection (proxy), owner, g_dbus_proxy_get_interface_name (proxy),
      "Completed", g_dbus_proxy_get_object_path (proxy), NULL, G_DBUS_SIGNAL_FLAGS_NONE,
      on_completed, self, NULL);
  g_signal_emit_by_name (self, "prompt", TRUE);
  /* We cancel only as we leave the bus, which ends the prompt too. */
  secret_prompt_perform (prompt, NULL, NULL, NULL, on_performed, task);
}

static GVariant *
prompt_finish (SecretService *service, GAsyncResult *result, GError **error)
{
  return g_task_propagate_pointer (G_TASK (result), error);
}

static void
relay_keyring_session_class_init (RelayKeyringSessionClass *class)
{
  SECRET_SERVICE_CLASS (class)->prompt_async = prompt_async;
  SECRET_SERVICE_CLASS (class)->prompt_finish = prompt_finish;
  g_signal_new ("prompt", G_TYPE_FROM_CLASS (class), G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 1, G_TYPE_BOOLEAN);
}

static void
relay_keyring_session_init (RelayKeyringSession *self)
{
}

void
relay_keyring_session_close (RelayKeyringSession *self)
{
  GDBusProxy *proxy = G_DBUS_PROXY (self);
  const char *path = secret_service_get_session_dbus_path (SECRET_SERVICE (self));

  if (path != NULL)
    g_dbus_connection_call (g_dbus_proxy_get_connection (proxy), g_dbus_proxy_get_name (proxy),
                            path, "org.freedesktop.Secret.Session", "Close", NULL, NULL,
                            G_DBUS_CALL_FLAGS_NO_AUTO_START, -1, NULL, NULL, NULL);
}
