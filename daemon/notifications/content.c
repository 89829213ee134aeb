/* Words a notification, from the message and the app's desktop file. */
#include "config.h"

#include "notifications/content.h"

#include "appwrite/envelope.h"
#include "notifications/buttons.h"
#include "notifications/launcher.h"
#include "util/app-name.h"

#include <glib/gi18n-lib.h>

#define MAX_THEME_NAME_LENGTH 255

static RelayContent *
content_new (const char *app, GDesktopAppInfo *info, gboolean report_opened)
{
  RelayContent *self = g_atomic_rc_box_new0 (RelayContent);
  GIcon *icon = info != NULL ? g_app_info_get_icon (G_APP_INFO (info)) : NULL;

  self->desktop_id = relay_app_name_dup_id (app);
  self->app_name =
      g_strdup (info != NULL ? g_app_info_get_name (G_APP_INFO (info)) : self->desktop_id);
  self->icon = icon != NULL ? g_icon_to_string (icon) : NULL;
  if (report_opened || relay_app_get_click_target (app) != NULL)
    /* Translators: a verb, on the button of a notification that opens its app. */
    self->click_label = _ ("Open");
  return self;
}

/* Control characters are left out: they draw as boxes, and XML parsers refuse them. */
static char *
dup_readable (const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  GString *readable = g_string_new (NULL);
  gsize before_last = 0;
  guint length = 0;

  for (const char *next = valid; *next != '\0'; next = g_utf8_next_char (next)) {
    gunichar character = g_utf8_get_char (next);

    if (g_unichar_iscntrl (character) && character != '\n' && character != '\t')
      continue;
    if (length++ == RELAY_MAX_NOTIFICATION_TEXT_LENGTH) {
      g_string_append (g_string_truncate (readable, before_last), "…");
      break;
    }
    before_last = readable->len;
    g_string_append_unichar (readable, character);
  }
  return g_string_free (readable, FALSE);
}

/* Servers take a path or a URL where they take a name, and would read it. */
static gboolean
is_theme_name (const char *text)
{
  return text != NULL && text[0] != '.' && strlen (text) <= MAX_THEME_NAME_LENGTH &&
         text[strspn (text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._+-")] == '\0';
}

RelayContent *
relay_content_new_for_message (const char *app, GDesktopAppInfo *info, const RelayMessage *message,
                               const char *fallback_title, gboolean report_opened)
{
  RelayContent *self = content_new (app, info, report_opened);
  g_auto (AppwriteEnvelope) envelope = {0};
  const char *title;

  appwrite_envelope_parse (message->payload, message->payload_length, &envelope);
  title = envelope.title != NULL ? envelope.title : fallback_title;
  if (title == NULL)
    title = info != NULL ? self->app_name : message->topic;

  self->summary = dup_readable (title);
  self->body = envelope.body != NULL ? dup_readable (envelope.body) : NULL;
  self->critical = envelope.critical;
  self->category = g_steal_pointer (&envelope.action);
  self->image_url = g_steal_pointer (&envelope.image);
  if (is_theme_name (envelope.sound))
    self->sound = g_steal_pointer (&envelope.sound);
  if (is_theme_name (envelope.icon)) {
    g_free (self->icon);
    self->icon = g_steal_pointer (&envelope.icon);
  }
  return self;
}

RelayContent *
relay_content_new_for_sign_in (const char *app, GDesktopAppInfo *info)
{
  RelayContent *self = content_new (app, info, FALSE);

  /* Translators: the title of a notification; %s is the name of an app. */
  self->summary = g_strdup_printf (_ ("Sign in to %s again"), self->app_name);
  self->body = g_strdup (_ ("Until then, you get no new messages from this app."));
  return self;
}

RelayContent *
relay_content_new_for_keyring (const char *app, GDesktopAppInfo *info)
{
  RelayContent *self = content_new (app, info, FALSE);
  RelayButton settings = {RELAY_SETTINGS_BUTTON, _ ("Settings"), .placeholder = ""};

  if (info == NULL) {
    g_free (self->app_name);
    self->app_name = g_strdup ("Push Relay");
  }
  self->summary = g_strdup (_ ("Unlock your keyring"));
  self->body = g_strdup (_ ("Apps whose sign-in is kept there get no new messages until you do."));
  /* Translators: a verb, on the button that brings up the keyring's password dialog. */
  self->click_label = _ ("Unlock");
  if (relay_app_get_click_target (app) != NULL)
    self->buttons = relay_buttons_new (&settings, 1);
  return self;
}

RelayContent *
relay_content_new_for_summary (const char *app, GDesktopAppInfo *info, guint64 count)
{
  RelayContent *self = content_new (app, info, FALSE);
  gulong number = (gulong) count;

  self->summary = g_strdup (self->app_name);
  self->body = g_strdup_printf (
      /* Translators: stands for the notifications of a flood that were not shown one by one. */
      g_dngettext (GETTEXT_PACKAGE, "%lu more notification", "%lu more notifications", number),
      number);
  return self;
}

RelayContent *
relay_content_ref (RelayContent *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
content_clear (gpointer data)
{
  RelayContent *self = data;

  g_free (self->desktop_id);
  g_free (self->app_name);
  g_free (self->summary);
  g_free (self->body);
  g_free (self->icon);
  g_free (self->sound);
  g_free (self->image_url);
  g_free (self->category);
  g_clear_pointer (&self->buttons, g_variant_unref);
  g_free (self->image_path);
}

void
relay_content_unref (RelayContent *self)
{
  g_atomic_rc_box_release_full (self, content_clear);
}
