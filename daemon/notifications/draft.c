/* Reads a notification's message and buttons from the store, and fetches its image. */
#include "notifications/draft.h"

#include "appwrite/endpoint.h"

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
               const RelayNotification *notification)
{
  const RelayNotificationRecord *record = &notification->record;
  RelayStore *store = self->context->store;
  g_autoptr (RelayNotificationBody) body = NULL;
  gboolean may_have_image = record->crashes < RELAY_CRASHES_BEFORE_NO_IMAGE;

  if (record->crashes >= RELAY_CRASHES_BEFORE_GIVING_UP) {
    g_message ("A notification of %s is given up, as the daemon ended each time it tried it", app);
    return;
  }
  if (notification->inherited && !mark_possible_crash (store, record))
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
                 const RelayNotification *notification, gboolean quiet)
{
  g_autofree RelayDraft *self = g_new0 (RelayDraft, 1);

  self->context = context;
  switch (notification->record.kind) {
  case RELAY_NOTIFICATION_MESSAGE:
    draft_message (self, app, info, notification);
    break;
  case RELAY_NOTIFICATION_SUMMARY:
    self->content = relay_content_new_for_summary (app, info, notification->record.count);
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
