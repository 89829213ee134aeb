/* The newest messages that wait for an app. It takes none of them.
 *
 * An inbox can be read only from its old end, so a reading keeps the last of what it passes. The
 * next one starts at the oldest of those, and goes back to the start only if that gives too few. */
#include "config.h"

#include "tools/settings/inbox-group.h"

#include "tools/settings/names.h"
#include "tools/settings/widgets.h"

#include <glib/gi18n.h>

/* A payload may have megabytes, which would take Pango seconds to lay out. */
#define MAX_CHARACTERS 300

struct _SettingsInboxGroup {
  AdwPreferencesGroup parent_instance;

  PushRelayClient *client;   /* (owned) */
  GCancellable *cancellable; /* (owned) */
  GListStore *shown;         /* (owned) PushRelayMessage */
  guint wanted;
  guint64 start;     /* the entry after which a reading begins */
  GPtrArray *read;   /* (owned) (nullable) the last so far, oldest first, while reading */
  gboolean outdated; /* the inbox has changed since this reading began */
  GtkListBox *list;
  GtkWidget *more;
};

G_DEFINE_FINAL_TYPE (SettingsInboxGroup, settings_inbox_group, ADW_TYPE_PREFERENCES_GROUP)

static void reload (SettingsInboxGroup *self);
static void read_page (SettingsInboxGroup *self);

static gboolean
has_text (const char *text)
{
  return text != NULL && *text != '\0';
}

/* On one line, since a label's limit of lines counts for each paragraph. */
static char *
make_excerpt (const char *text)
{
  GString *excerpt = g_string_new (NULL);

  for (guint count = 0; has_text (text) && count < MAX_CHARACTERS; count++) {
    gunichar character = g_utf8_get_char (text);
    gboolean is_blank = g_unichar_isspace (character) || g_unichar_iscntrl (character);

    g_string_append_unichar (excerpt, is_blank ? ' ' : character);
    text = g_utf8_next_char (text);
  }
  if (has_text (text))
    g_string_append (excerpt, "…");
  return g_string_free (excerpt, FALSE);
}

static const char *
get_content (PushRelayMessage *message)
{
  const char *body = push_relay_message_get_body (message);

  if (has_text (push_relay_message_get_reply (message)))
    return _ ("You replied to this notification");
  if (has_text (push_relay_message_get_button (message)))
    return _ ("You pressed a button of this notification");
  if (push_relay_message_is_opened (message))
    return _ ("You opened this notification");
  if (has_text (body) || has_text (push_relay_message_get_title (message)))
    return body;
  if (has_text (push_relay_message_get_message_id (message)) ||
      !has_text (push_relay_message_get_text (message)))
    return _ ("Data for the app");
  return push_relay_message_get_text (message);
}

static const char *
get_heading (PushRelayMessage *message, PushRelayClient *client)
{
  GListModel *topics = push_relay_client_get_subscriptions (client);
  const char *name = push_relay_message_get_topic (message);

  if (has_text (push_relay_message_get_title (message)))
    return push_relay_message_get_title (message);
  for (guint i = 0; i < g_list_model_get_n_items (topics); i++) {
    g_autoptr (PushRelayTopic) topic = g_list_model_get_item (topics, i);

    if (g_str_equal (push_relay_topic_get_name (topic), name))
      return settings_name_topic (client, topic);
  }
  return name;
}

static void
show_whole (SettingsInboxGroup *self, GtkListBoxRow *row)
{
  g_autoptr (PushRelayMessage) message =
      g_list_model_get_item (G_LIST_MODEL (self->shown), (guint) gtk_list_box_row_get_index (row));
  g_autofree char *text =
      g_strjoin ("\n\n", get_heading (message, self->client), get_content (message), NULL);
  g_autofree char *time =
      settings_format_time (push_relay_message_get_received (message) / G_USEC_PER_SEC);
  GtkWidget *view = g_object_new (GTK_TYPE_TEXT_VIEW, "editable", FALSE, "wrap-mode",
                                  GTK_WRAP_WORD_CHAR, "accepts-tab", FALSE, "top-margin", 12,
                                  "bottom-margin", 12, "left-margin", 12, "right-margin", 12, NULL);
  GtkTextBuffer *buffer = gtk_text_view_get_buffer (GTK_TEXT_VIEW (view));
  GtkWidget *dialog =
      adw_message_dialog_new (GTK_WINDOW (gtk_widget_get_root (GTK_WIDGET (self))), time, NULL);
  GtkTextIter start;

  gtk_text_buffer_set_text (buffer, text, -1);
  gtk_text_buffer_get_start_iter (buffer, &start);
  gtk_text_buffer_place_cursor (buffer, &start);
  settings_set_accessible_label (view, _ ("Message"));
  adw_message_dialog_set_extra_child (ADW_MESSAGE_DIALOG (dialog),
                                      g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", view,
                                                    "has-frame", TRUE, "min-content-width", 280,
                                                    "min-content-height", 240, NULL));
  settings_present_notice (dialog);
}

static GtkWidget *
create_row (gpointer message, gpointer client)
{
  g_autofree char *heading = make_excerpt (get_heading (message, client));
  g_autofree char *content = make_excerpt (get_content (message));
  g_autofree char *time =
      settings_format_time (push_relay_message_get_received (message) / G_USEC_PER_SEC);
  AdwActionRow *row = settings_text_row_new (heading, content);
  GtkWidget *label = gtk_label_new (time);

  g_object_set (row, "activatable", TRUE, "title-lines", 2, "subtitle-lines", 4, NULL);
  gtk_widget_set_css_classes (label, (const char *[]){"dim-label", "caption", "numeric", NULL});
  adw_action_row_add_suffix (row, label);
  return GTK_WIDGET (row);
}

/* Rows that stay are kept, and with them the focus and the place on the page. */
static void
show_messages (SettingsInboxGroup *self, GPtrArray *messages)
{
  guint position = 0;

  for (guint left = messages->len; left > 0;) {
    g_autoptr (PushRelayMessage) old = g_list_model_get_item (G_LIST_MODEL (self->shown), position);
    guint64 shown = old != NULL ? push_relay_message_get_entry_id (old) : 0;
    guint64 next = push_relay_message_get_entry_id (messages->pdata[left - 1]);

    if (shown > next) {
      g_list_store_remove (self->shown, position);
      continue;
    }
    if (shown < next)
      g_list_store_insert (self->shown, position, messages->pdata[left - 1]);
    position++;
    left--;
  }
  g_list_store_splice (self->shown, position,
                       g_list_model_get_n_items (G_LIST_MODEL (self->shown)) - position, NULL, 0);
}

static char *
describe_count (guint64 count)
{
  if (count == 0)
    return g_strdup (_ ("Nothing is waiting for the app."));
  return g_strdup_printf (ngettext ("%lu message is kept until the app takes it.",
                                    "%lu messages are kept until the app takes them.", count),
                          (gulong) count);
}

static void
finish_reading (SettingsInboxGroup *self, const GError *error)
{
  g_autoptr (GPtrArray) messages = g_steal_pointer (&self->read);
  guint64 pending = push_relay_status_get_pending (push_relay_client_get_status (self->client));
  guint64 count = messages->len < self->wanted ? messages->len : MAX (pending, messages->len);
  g_autofree char *description =
      error != NULL ? g_markup_escape_text (error->message, -1) : describe_count (count);

  self->start = messages->len > 0 ? push_relay_message_get_entry_id (messages->pdata[0]) - 1 : 0;
  show_messages (self, messages);
  adw_preferences_group_set_description (ADW_PREFERENCES_GROUP (self), description);
  gtk_widget_set_visible (GTK_WIDGET (self->list), messages->len > 0);
  gtk_widget_set_visible (self->more, count > messages->len);
  if (self->outdated)
    reload (self);
}

static void
on_page (GObject *client, GAsyncResult *result, gpointer user_data)
{
  SettingsInboxGroup *self = user_data;
  g_autoptr (GError) error = NULL;
  GPtrArray *page = push_relay_client_peek_finish (PUSH_RELAY_CLIENT (client), result, &error);
  gboolean at_end = page == NULL || page->len == 0;

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;
  if (page != NULL)
    g_ptr_array_extend_and_steal (self->read, page);
  if (self->read->len > self->wanted)
    g_ptr_array_remove_range (self->read, 0, self->read->len - self->wanted);

  if (!at_end) {
    read_page (self);
  } else if (error == NULL && self->read->len < self->wanted && self->start > 0) {
    self->start = 0;
    g_ptr_array_set_size (self->read, 0);
    read_page (self);
  } else {
    finish_reading (self, error);
  }
}

static void
read_page (SettingsInboxGroup *self)
{
  guint count = self->read->len;
  guint64 after =
      count > 0 ? push_relay_message_get_entry_id (self->read->pdata[count - 1]) : self->start;

  push_relay_client_peek (self->client, after, 0, self->cancellable, on_page, self);
}

static void
reload (SettingsInboxGroup *self)
{
  self->outdated = self->read != NULL;
  /* Asking would start a daemon that was stopped on purpose. */
  if (self->outdated || push_relay_client_get_state (self->client) == PUSH_RELAY_STATE_UNAVAILABLE)
    return;
  self->read = g_ptr_array_new_with_free_func (g_object_unref);
  read_page (self);
}

static void
show_more (SettingsInboxGroup *self)
{
  guint count = g_list_model_get_n_items (G_LIST_MODEL (self->shown));

  gtk_widget_grab_focus (GTK_WIDGET (gtk_list_box_get_row_at_index (self->list, (int) count - 1)));
  self->wanted += SETTINGS_ROWS_AT_ONCE;
  reload (self);
}

static void
dispose (GObject *object)
{
  SettingsInboxGroup *self = SETTINGS_INBOX_GROUP (object);

  g_cancellable_cancel (self->cancellable);
  g_clear_object (&self->cancellable);
  g_clear_object (&self->client);
  g_clear_object (&self->shown);
  g_clear_pointer (&self->read, g_ptr_array_unref);
  G_OBJECT_CLASS (settings_inbox_group_parent_class)->dispose (object);
}

static void
settings_inbox_group_class_init (SettingsInboxGroupClass *class)
{
  G_OBJECT_CLASS (class)->dispose = dispose;
}

static void
settings_inbox_group_init (SettingsInboxGroup *self)
{
  AdwPreferencesGroup *group = ADW_PREFERENCES_GROUP (self);

  self->cancellable = g_cancellable_new ();
  self->shown = g_list_store_new (PUSH_RELAY_TYPE_MESSAGE);
  self->wanted = SETTINGS_ROWS_AT_ONCE;
  adw_preferences_group_set_title (group, _ ("Waiting Messages"));
  self->list = settings_group_add_list (group);
  self->more = settings_group_add_more_button (group);
  gtk_widget_hide (GTK_WIDGET (self->list));
  g_signal_connect_swapped (self->list, "row-activated", G_CALLBACK (show_whole), self);
  g_signal_connect_swapped (self->more, "clicked", G_CALLBACK (show_more), self);
}

void
settings_inbox_group_set_client (SettingsInboxGroup *self, PushRelayClient *client)
{
  g_return_if_fail (self->client == NULL);

  self->client = g_object_ref (client);
  gtk_list_box_bind_model (self->list, G_LIST_MODEL (self->shown), create_row, client, NULL);
  g_signal_connect_object (client, "status-changed", G_CALLBACK (reload), self, G_CONNECT_SWAPPED);
  reload (self);
}
