/* Words a notification, from the message and the app's desktop file, and adds buttons and image. */
#include "config.h"

#include "notifications/content.h"

#include "appwrite/endpoint.h"
#include "appwrite/envelope.h"
#include "core/ports/notification-store.h"
#include "notifications/launcher.h"
#include "util/app-name.h"

#include <glib/gi18n-lib.h>

#define KEY_PREFIX "button-"

GVariant *
relay_buttons_new (const RelayButton *buttons, gsize count)
{
  GVariantBuilder builder;

  if (count == 0)
    return NULL;
  g_variant_builder_init (&builder, G_VARIANT_TYPE (RELAY_BUTTONS_TYPE));
  for (const RelayButton *button = buttons; button < buttons + count; button++)
    g_variant_builder_add (&builder, "(ssbbs)", button->id, button->label, button->present,
                           button->reply, button->placeholder);
  return g_variant_ref_sink (g_variant_builder_end (&builder));
}

gboolean
relay_buttons_get (GVariant *buttons, gsize index, RelayButton *button)
{
  if (buttons == NULL || index >= MIN (g_variant_n_children (buttons), RELAY_MAX_BUTTONS))
    return FALSE;
  g_variant_get_child (buttons, index, "(&s&sbb&s)", &button->id, &button->label, &button->present,
                       &button->reply, &button->placeholder);
  /* A damaged variant reads as empty strings, which libnotify refuses. */
  return *button->label != '\0';
}

gboolean
relay_buttons_find (GVariant *buttons, const char *key, RelayButton *button)
{
  for (gsize i = 0; relay_buttons_get (buttons, i, button); i++) {
    g_autofree char *own_key = relay_button_dup_key (button);

    if (g_str_equal (key, own_key) || (button->reply && g_str_equal (key, RELAY_REPLY_KEY)))
      return TRUE;
  }
  return FALSE;
}

gboolean
relay_buttons_have_reply (GVariant *buttons)
{
  RelayButton button;

  return relay_buttons_find (buttons, RELAY_REPLY_KEY, &button);
}

char *
relay_button_dup_key (const RelayButton *button)
{
  return g_strconcat (KEY_PREFIX, button->id, NULL);
}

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

struct RelayDraft {
  const RelayNotifierContext *context;
  RelayContent *content; /* (owned) */
  RelayFetch *fetch;     /* (owned) (nullable) */
};

/* For one that an earlier run left behind. Posting it, or a clean exit, takes the mark back. */
static gboolean
mark_possible_crash (RelayStore *store, const RelayNotificationRecord *record)
{
  relay_store_begin (store);
  relay_store_set_notification_crashes (store, record->id, record->crashes + 1);
  return relay_store_commit (store, NULL);
}

static void
on_image (const char *path, gpointer user_data)
{
  RelayDraft *self = user_data;

  self->content->image_path = g_strdup (path);
  g_clear_pointer (&self->fetch, relay_fetch_free);
  relay_notifier_queue_reconcile (self->context);
}

static void
add_image (RelayDraft *self, const char *app, const RelayNotificationRecord *record,
           const RelayNotificationBody *body)
{
  RelayImageSource source = {
      .url = self->content->image_url,
      .endpoint = body->endpoint,
      .allow_http = !appwrite_push_url_is_secure (body->push_url),
  };

  if (record->state == RELAY_NOTIFICATION_WAITING && source.url != NULL)
    self->fetch = relay_images_fetch (self->context->images, app, &source, on_image, self);
  else if (record->image_path != NULL && g_file_test (record->image_path, G_FILE_TEST_EXISTS))
    self->content->image_path = g_strdup (record->image_path);
}

static void
draft_message (RelayDraft *self, const char *app, GDesktopAppInfo *info,
               const RelayNotificationRecord *record, gboolean inherited)
{
  RelayStore *store = self->context->store;
  g_autoptr (RelayNotificationBody) body = NULL;
  gboolean may_have_image = record->crashes < RELAY_CRASHES_BEFORE_NO_IMAGE;

  if (record->crashes >= RELAY_CRASHES_BEFORE_GIVING_UP) {
    g_message ("A notification of %s is given up, as the daemon ended each time it tried it", app);
    return;
  }
  if (inherited && !mark_possible_crash (store, record))
    may_have_image = FALSE;

  relay_store_begin (store);
  body = relay_store_read_notification (store, record->id);
  if (body != NULL) {
    self->content = relay_content_new_for_message (app, info, &body->message,
                                                   record->fallback_title, record->report_opened);
    if (record->state == RELAY_NOTIFICATION_WAITING)
      self->content->buttons = relay_store_read_buttons (store, app, self->content->category);
    else if (record->buttons != NULL)
      self->content->buttons = g_variant_ref (record->buttons);
  }
  relay_store_commit (store, NULL);

  if (body != NULL && may_have_image)
    add_image (self, app, record, body);
}

RelayDraft *
relay_draft_new (const RelayNotifierContext *context, const char *app, GDesktopAppInfo *info,
                 const RelayNotificationRecord *record, gboolean inherited, gboolean quiet)
{
  g_autofree RelayDraft *self = g_new0 (RelayDraft, 1);

  self->context = context;
  switch (record->kind) {
  case RELAY_NOTIFICATION_MESSAGE:
    draft_message (self, app, info, record, inherited);
    break;
  case RELAY_NOTIFICATION_SUMMARY:
    self->content = relay_content_new_for_summary (app, info, record->count);
    break;
  case RELAY_NOTIFICATION_SIGN_IN:
    self->content = relay_content_new_for_sign_in (app, info);
    break;
  case RELAY_NOTIFICATION_KEYRING:
    self->content = relay_content_new_for_keyring (app, info);
    break;
  }
  if (self->content == NULL)
    return NULL;
  self->content->quiet = quiet;
  return g_steal_pointer (&self);
}

void
relay_draft_free (RelayDraft *self)
{
  g_clear_pointer (&self->fetch, relay_fetch_free);
  relay_content_unref (self->content);
  g_free (self);
}

RelayContent *
relay_draft_get_content (const RelayDraft *self)
{
  return self->fetch == NULL ? self->content : NULL;
}
