/* The messages that wait for an app. It takes none of them. */
#include "config.h"

#include "tools/settings/inbox-group.h"

#include "tools/settings/app-summary.h"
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
  GPtrArray *read;   /* (owned) (nullable) the pages so far, while reading */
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

static GtkWidget *
create_row (gpointer message, gpointer client)
{
  const char *topic = settings_name_topic (client, push_relay_message_get_topic (message));
  const char *title = push_relay_message_get_title (message);
  g_autofree char *heading = make_excerpt (has_text (title) ? title : topic);
  g_autofree char *content = make_excerpt (get_content (message));
  g_autofree char *time =
      settings_format_time (push_relay_message_get_received (message) / G_USEC_PER_SEC);
  AdwActionRow *row = settings_text_row_new (heading, content);
  GtkWidget *label = gtk_label_new (time);

  adw_action_row_set_title_lines (row, 2);
  adw_action_row_set_subtitle_lines (row, 4);
  gtk_widget_set_css_classes (label, (const char *[]){"dim-label", "caption", "numeric", NULL});
  adw_action_row_add_suffix (row, label);
  return GTK_WIDGET (row);
}

/* Rows that stay are kept, and with them the focus and the place on the page. */
static void
show_messages (SettingsInboxGroup *self, GPtrArray *messages)
{
  guint kept = 0;

  while (kept < g_list_model_get_n_items (G_LIST_MODEL (self->shown))) {
    g_autoptr (PushRelayMessage) old = g_list_model_get_item (G_LIST_MODEL (self->shown), kept);

    if (kept < messages->len && push_relay_message_get_entry_id (old) ==
                                    push_relay_message_get_entry_id (messages->pdata[kept]))
      kept++;
    else
      g_list_store_remove (self->shown, kept);
  }
  for (guint i = kept; i < messages->len; i++)
    g_list_store_append (self->shown, messages->pdata[i]);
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
  if (at_end || self->read->len >= self->wanted)
    finish_reading (self, error);
  else
    read_page (self);
}

static void
read_page (SettingsInboxGroup *self)
{
  guint count = self->read->len;
  guint64 after = count > 0 ? push_relay_message_get_entry_id (self->read->pdata[count - 1]) : 0;

  push_relay_client_peek (self->client, after, MIN (self->wanted - count, SETTINGS_ROWS_AT_ONCE),
                          self->cancellable, on_page, self);
}

static void
reload (SettingsInboxGroup *self)
{
  self->outdated = self->read != NULL;
  if (self->outdated)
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
