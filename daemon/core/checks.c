/* Checks of what callers give, with the errors that explain them. */
#include "config.h"

#include "core/checks.h"

#include "core/limits.h"
#include "mqtt/topic.h"
#include "util/app-name.h"

#include <glib/gi18n-lib.h>

gboolean
relay_fail (GError **error, PushRelayError code, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_propagate_error (error, g_error_new_valist (PUSH_RELAY_ERROR, (int) code, format, arguments));
  va_end (arguments);
  return FALSE;
}

gboolean
relay_check_app_name (const char *name, GError **error)
{
  g_autofree char *shown = NULL;

  if (relay_app_name_is_valid (name))
    return TRUE;

  shown = g_utf8_substring (name, 0, MIN (g_utf8_strlen (name, -1), RELAY_MAX_APP_NAME_PART));
  return relay_refuse (
      error, _ ("“%s” is not an app id. Give one like org.example.Shop or org.example.Shop/work."),
      shown);
}

gboolean
relay_check_length (const char *what, const char *text, gsize longest, GError **error)
{
  if (strnlen (text, longest + 1) <= longest)
    return TRUE;
  return relay_fail (error, PUSH_RELAY_ERROR_LIMIT_EXCEEDED,
                     _ ("“%s” is too long: the limit is %u bytes."), what, (guint) longest);
}

static gboolean
is_noncharacter (gunichar c)
{
  return (c >= 0xFDD0 && c <= 0xFDEF) || (c & 0xFFFE) == 0xFFFE;
}

gboolean
relay_check_wire_text (const char *what, const char *text, GError **error)
{
  if (!relay_check_length (what, text, RELAY_MAX_TEXT_LENGTH, error))
    return FALSE;

  for (const char *at = text; *at != '\0'; at = g_utf8_next_char (at)) {
    gunichar c = g_utf8_get_char (at);

    if (g_unichar_iscntrl (c) || is_noncharacter (c))
      return relay_refuse (
          error, _ ("“%s” holds the character U+%04X, which brokers refuse. Remove it."), what, c);
  }
  return TRUE;
}

gboolean
relay_check_topic (const char *topic, GError **error)
{
  if (!relay_check_wire_text ("topic", topic, error))
    return FALSE;
  return mqtt_topic_filter_is_valid (topic) ||
         relay_refuse (error,
                       _ ("“%s” is not a topic. It must not be empty, “+” must fill a whole level, "
                          "and “#” the last one."),
                       topic);
}

gboolean
relay_check_waiting_calls (const char *method, guint waiting, GError **error)
{
  if (waiting < RELAY_MAX_WAITING_CALLS)
    return TRUE;
  return relay_fail (error, PUSH_RELAY_ERROR_LIMIT_EXCEEDED,
                     _ ("At most %d %s calls of one app can wait. Let some finish first."),
                     RELAY_MAX_WAITING_CALLS, method);
}
