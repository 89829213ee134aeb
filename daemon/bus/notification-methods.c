/* Unpacks the arguments of the methods that concern notifications. */
#include "bus/notification-methods.h"

#include "notifications/notifier.h"

static gboolean
set_muted (RelayDesktop *desktop, const RelayCall *call, GError **error)
{
  gboolean muted;

  g_variant_get_child (call->parameters, 1, "b", &muted);
  return relay_desktop_set_muted (desktop, call->app, muted, error);
}

static gboolean
set_focused (RelayDesktop *desktop, const RelayCall *call, GError **error)
{
  gboolean focused;

  g_variant_get_child (call->parameters, 1, "b", &focused);
  relay_desktop_set_focused (desktop, call->app, call->sender, focused);
  return TRUE;
}

static gboolean
withdraw (RelayDesktop *desktop, const RelayCall *call, GError **error)
{
  const char *tag;

  g_variant_get_child (call->parameters, 1, "&s", &tag);
  return relay_desktop_withdraw (desktop, call->app, *tag != '\0' ? tag : NULL, error);
}

RelayNotificationMethod
relay_find_notification_method (const char *name)
{
  static const struct {
    const char *name;
    RelayNotificationMethod method;
  } methods[] = {
      {"SetMuted", set_muted},
      {"SetFocused", set_focused},
      {"Withdraw", withdraw},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (methods); i++) {
    if (g_str_equal (methods[i].name, name))
      return methods[i].method;
  }
  return NULL;
}
