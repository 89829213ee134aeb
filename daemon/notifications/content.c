/* Words a notification, from the message and the app's desktop file, and adds buttons and image. */
#include "config.h"

#include "notifications/content.h"

#include "appwrite/envelope.h"
#include "core/ports/notification-store.h"
#include "notifications/launcher.h"
#include "util/app-name.h"
#include "util/log.h"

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
#define MESSAGE_SOUND "message-new-instant"

static RelayContent *
content_new (const char *app, const RelayDesktopFile *file, gboolean report_opened)
{
  RelayContent *self = g_atomic_rc_box_new0 (RelayContent);

  self->app = g_strdup (app);
  self->desktop_id = file != NULL ? g_strdup (file->id) : relay_app_name_dup_id (app);
  self->app_name = g_strdup (file != NULL ? file->name : self->desktop_id);
  self->icon = file != NULL ? g_strdup (file->icon) : NULL;
  if (report_opened || relay_app_get_click_target (app) != NULL)
    /* Translators: a verb, on the button of a notification that opens its app. */
    self->click_label = _ ("Open");
  return self;
}

static char *
dup_with_profile (const char *text, const char *app)
{
  const char *slash = strchr (app, '/');

  if (slash == NULL)
    return g_strdup (text);
  /* Translators: An app's name, and the name of one of its accounts. */
  return g_strdup_printf (C_ ("app and profile", "%s (%s)"), text, slash + 1);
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
relay_content_new_for_message (const char *app, const RelayDesktopFile *file,
                               const RelayMessage *message, const char *fallback_title,
                               gboolean report_opened)
{
  RelayContent *self = content_new (app, file, report_opened);
  g_auto (AppwriteEnvelope) envelope = {0};
  const char *title;

  appwrite_envelope_parse (message->payload, message->payload_length, &envelope);
  title = envelope.title != NULL ? envelope.title : fallback_title;
  if (title == NULL)
    title = file != NULL ? self->app_name : message->topic;

  self->summary = dup_readable (title);
  self->body = envelope.body != NULL ? dup_readable (envelope.body) : NULL;
  self->critical = envelope.critical;
  self->category = g_steal_pointer (&envelope.action);
  self->image_url = g_steal_pointer (&envelope.image);
  if (is_theme_name (envelope.sound))
    self->sound =
        g_strdup (g_str_equal (envelope.sound, "default") ? MESSAGE_SOUND : envelope.sound);
  /* A name with neither is that of a resource in a phone's app, which no theme has. */
  if (is_theme_name (envelope.icon) && strpbrk (envelope.icon, "-.") != NULL) {
    g_free (self->icon);
    self->icon = g_steal_pointer (&envelope.icon);
  }
  return self;
}

static RelayContent *
new_for_sign_in (const char *app, const RelayDesktopFile *file)
{
  RelayContent *self = content_new (app, file, FALSE);
  g_autofree char *name = dup_with_profile (self->app_name, app);

  /* Translators: the title of a notification; %s is the name of an app. */
  self->summary = g_strdup_printf (_ ("Sign in to %s again"), name);
  self->body = g_strdup (_ ("Until then, you get no new messages from this app."));
  return self;
}

RelayContent *
relay_content_new_for_notice (const char *key, const char *summary, const char *body)
{
  g_autoptr (RelayDesktopFile) file = relay_desktop_file_find (RELAY_COMMAND_APP);
  RelayContent *self = content_new (RELAY_COMMAND_APP, file, FALSE);
  RelayButton settings = {"settings", _ ("Settings"), .present = TRUE, .placeholder = ""};

  g_clear_pointer (&self->app, g_free);
  if (file == NULL) {
    g_free (self->app_name);
    self->app_name = g_strdup ("Push Relay");
  }
  self->summary = dup_readable (summary);
  self->body = body != NULL ? dup_readable (body) : NULL;
  if (g_str_equal (key, RELAY_KEYRING_NOTICE)) {
    self->buttons = relay_buttons_new (&settings, self->click_label != NULL ? 1 : 0);
    /* Translators: a verb, on the button that brings up the keyring's password dialog. */
    self->click_label = _ ("Unlock");
  }
  return self;
}

RelayContent *
relay_content_new_for_cannot_start (const char *app, const char *name)
{
  g_autofree char *known_as = *name != '\0' ? dup_with_profile (name, app) : g_strdup (app);
  /* Translators: the title of a notification; %s is the name of an app. */
  g_autofree char *summary = g_strdup_printf (_ ("Cannot start %s"), known_as);
  RelayButton sign_out = {"sign-out", _ ("Sign Out"), .placeholder = ""};
  RelayContent *self = relay_content_new_for_notice (
      "", summary, _ ("If you have removed this app, sign it out to stop its notifications."));

  self->click_label = NULL;
  self->buttons = relay_buttons_new (&sign_out, 1);
  return self;
}

static RelayContent *
new_for_summary (const char *app, const RelayDesktopFile *file, guint64 count, const char *title)
{
  RelayContent *self = content_new (app, file, FALSE);
  gulong number = (gulong) count;

  self->summary = dup_readable (title != NULL ? title : self->app_name);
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

  g_free (self->app);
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
      .push_url = body->push_url,
  };

  if (record->state == RELAY_NOTIFICATION_WAITING && source.url != NULL)
    self->fetch = relay_images_fetch (self->context->images, app, &source, on_image, self);
  else if (record->image_path != NULL && g_file_test (record->image_path, G_FILE_TEST_EXISTS))
    self->content->image_path = g_strdup (record->image_path);
}

static void
draft_message (RelayDraft *self, const char *app, const RelayDesktopFile *file,
               const RelayNotificationRecord *record, gboolean inherited)
{
  RelayStore *store = self->context->store;
  g_autoptr (RelayNotificationBody) body = NULL;
  gboolean may_have_image = record->crashes < RELAY_CRASHES_BEFORE_NO_IMAGE;

  if (record->crashes >= RELAY_CRASHES_BEFORE_GIVING_UP) {
    relay_message ("notification-given-up", app,
                   "A notification of %s is given up, as the daemon ended each time it tried it",
                   app);
    return;
  }
  if (inherited && !mark_possible_crash (store, record))
    may_have_image = FALSE;

  relay_store_begin (store);
  body = relay_store_read_notification (store, record->id);
  if (body != NULL) {
    self->content = relay_content_new_for_message (app, file, &body->message,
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

/* Most servers show no app name, or their own idea of it, so the title tells two profiles apart. */
static void
name_profile (const RelayDraft *self, const char *app)
{
  g_autofree char *id = relay_app_name_dup_id (app);
  g_autofree char *plain = NULL;
  GHashTableIter iter;
  gpointer other;

  g_hash_table_iter_init (&iter, self->context->apps);
  while (plain == NULL && g_hash_table_iter_next (&iter, &other, NULL)) {
    if (relay_app_name_has_id (other, id) && !g_str_equal (other, app)) {
      plain = self->content->summary;
      self->content->summary = dup_with_profile (plain, app);
    }
  }
}

RelayDraft *
relay_draft_new (const RelayNotifierContext *context, const char *app, const RelayDesktopFile *file,
                 const RelayNotificationRecord *record, const char *title, gboolean inherited,
                 gboolean quiet)
{
  g_autofree RelayDraft *self = g_new0 (RelayDraft, 1);

  self->context = context;
  if (record->kind == RELAY_NOTIFICATION_MESSAGE)
    draft_message (self, app, file, record, inherited);
  else if (record->kind == RELAY_NOTIFICATION_SUMMARY)
    self->content = new_for_summary (app, file, record->count, title);
  else
    self->content = new_for_sign_in (app, file);
  if (self->content == NULL)
    return NULL;
  if (record->kind != RELAY_NOTIFICATION_SIGN_IN)
    name_profile (self, app);
  self->content->quiet = quiet;
  return g_steal_pointer (&self);
}

RelayDraft *
relay_draft_new_with_content (RelayContent *content, gboolean quiet)
{
  RelayDraft *self = g_new0 (RelayDraft, 1);

  self->content = relay_content_ref (content);
  content->quiet = quiet;
  return self;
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
