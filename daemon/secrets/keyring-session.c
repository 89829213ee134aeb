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
return_dismissed (GTask *task)
{
  g_task_return_new_error (task, SECRET_ERROR, SECRET_ERROR_IS_LOCKED, "The prompt was dismissed");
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
    return_dismissed (task);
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

static void
on_unlock_prompted (GObject *service, GAsyncResult *result, gpointer data)
{
  g_autoptr (GTask) task = data;
  g_autoptr (GVariant) unlocked = prompt_finish (SECRET_SERVICE (service), result, NULL);

  if (unlocked != NULL && g_variant_n_children (unlocked) > 0)
    g_task_return_boolean (task, TRUE);
  else
    return_dismissed (task);
}

static void
on_unlock_called (GObject *service, GAsyncResult *result, gpointer data)
{
  g_autoptr (GTask) task = data;
  GError *error = NULL;
  g_autoptr (GVariant) reply = g_dbus_proxy_call_finish (G_DBUS_PROXY (service), result, &error);
  const char *prompt = "/";

  if (reply != NULL && g_variant_is_of_type (reply, G_VARIANT_TYPE ("(aoo)")))
    g_variant_get_child (reply, 1, "&o", &prompt);
  if (reply == NULL)
    g_task_return_error (task, error);
  else if (g_str_equal (prompt, "/"))
    g_task_return_boolean (task, TRUE);
  else
    secret_service_prompt_at_dbus_path (SECRET_SERVICE (service), prompt, G_VARIANT_TYPE ("ao"),
                                        NULL, on_unlock_prompted, g_object_ref (task));
}

void
relay_keyring_session_unlock_async (RelayKeyringSession *self, const char *path,
                                    GCancellable *cancellable, GAsyncReadyCallback callback,
                                    gpointer user_data)
{
  g_dbus_proxy_call (G_DBUS_PROXY (self), "Unlock", g_variant_new_parsed ("([%o],)", path),
                     G_DBUS_CALL_FLAGS_NO_AUTO_START, -1, cancellable, on_unlock_called,
                     g_task_new (self, cancellable, callback, user_data));
}

gboolean
relay_keyring_session_unlock_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_boolean (G_TASK (result), error);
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
