/* The chat's window, which also keeps the rooms while it is hidden. */
#include "chat-window.h"

typedef struct {
  GtkStackPage *page;
  GtkTextBuffer *buffer;
  guint unread;
} Room;

struct ChatWindow {
  GtkWindow *window;
  GtkStack *stack;
  GtkWidget *entry;
  GtkWidget *problem;
  GHashTable *rooms; /* by name */
  void (*typed) (const char *room, const char *text);
  void (*visible_room_changed) (void);
};

static void
on_enter (ChatWindow *self)
{
  const char *room = gtk_stack_get_visible_child_name (self->stack);
  const char *text = gtk_editable_get_text (GTK_EDITABLE (self->entry));

  if (!room || !*text)
    return;
  self->typed (room, text);
  gtk_editable_set_text (GTK_EDITABLE (self->entry), "");
}

static void
on_view_changed (ChatWindow *self)
{
  const char *room = gtk_stack_get_visible_child_name (self->stack);
  g_autofree char *title = g_strdup_printf ("Chat: %s", room ?: "loading");

  gtk_window_set_title (self->window, title);
  self->visible_room_changed ();
}

static void
on_hidden (ChatWindow *self)
{
  gtk_window_set_application (self->window, NULL);
  self->visible_room_changed ();
}

static void
set_margins (GtkWidget *widget)
{
  g_object_set (widget, "margin-start", 12, "margin-end", 12, "margin-top", 6, "margin-bottom", 12,
                NULL);
}

ChatWindow *
chat_window_new (void (*typed) (const char *room, const char *text),
                 void (*visible_room_changed) (void))
{
  ChatWindow *self = g_new0 (ChatWindow, 1);
  GtkWidget *columns = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0);
  GtkWidget *rows = gtk_box_new (GTK_ORIENTATION_VERTICAL, 6);

  self->typed = typed;
  self->visible_room_changed = visible_room_changed;
  self->rooms = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->stack = g_object_new (GTK_TYPE_STACK, "hexpand", TRUE, "vexpand", TRUE, NULL);
  self->problem = g_object_new (GTK_TYPE_LABEL, "wrap", TRUE, "visible", FALSE, NULL);
  self->entry = g_object_new (GTK_TYPE_ENTRY, "placeholder-text", "Write a message", NULL);
  self->window =
      g_object_new (GTK_TYPE_WINDOW, "title", "Chat", "default-width", 640, "default-height", 420,
                    "hide-on-close", TRUE, "child", columns, NULL);

  set_margins (self->problem);
  set_margins (self->entry);
  gtk_widget_add_css_class (self->problem, "error");
  gtk_box_append (GTK_BOX (rows), GTK_WIDGET (self->stack));
  gtk_box_append (GTK_BOX (rows), self->problem);
  gtk_box_append (GTK_BOX (rows), self->entry);
  gtk_box_append (GTK_BOX (columns), g_object_new (GTK_TYPE_STACK_SIDEBAR, "stack", self->stack,
                                                   "width-request", 160, NULL));
  gtk_box_append (GTK_BOX (columns), rows);
  gtk_window_set_titlebar (self->window, gtk_header_bar_new ());

  g_signal_connect_swapped (self->entry, "activate", G_CALLBACK (on_enter), self);
  g_signal_connect_swapped (self->stack, "notify::visible-child-name", G_CALLBACK (on_view_changed),
                            self);
  g_signal_connect_swapped (self->window, "notify::is-active", G_CALLBACK (on_view_changed), self);
  g_signal_connect_swapped (self->window, "hide", G_CALLBACK (on_hidden), self);
  return self;
}

void
chat_window_present (ChatWindow *self, GtkApplication *app)
{
  gtk_window_set_application (self->window, app);
  gtk_window_present (self->window);
  gtk_widget_grab_focus (self->entry);
}

void
chat_window_set_problem (ChatWindow *self, const char *problem)
{
  gtk_label_set_text (GTK_LABEL (self->problem), problem ?: "");
  gtk_widget_set_visible (self->problem, problem != NULL);
}

void
chat_window_restore_draft (ChatWindow *self, const char *text)
{
  int start = 0;

  gtk_editable_insert_text (GTK_EDITABLE (self->entry), text, -1, &start);
}

static void
scroll_to_end (GtkAdjustment *adjustment)
{
  gtk_adjustment_set_value (adjustment, gtk_adjustment_get_upper (adjustment));
}

static Room *
add_room (ChatWindow *self, const char *name)
{
  Room *room = g_new0 (Room, 1);
  GtkTextView *view =
      g_object_new (GTK_TYPE_TEXT_VIEW, "editable", FALSE, "cursor-visible", FALSE, "wrap-mode",
                    GTK_WRAP_WORD_CHAR, "left-margin", 12, "right-margin", 12, "top-margin", 12,
                    "pixels-below-lines", 8, NULL);
  GtkScrolledWindow *scroller = g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", view, NULL);

  room->buffer = gtk_text_view_get_buffer (view);
  gtk_text_buffer_create_tag (room->buffer, "name", "weight", PANGO_WEIGHT_BOLD, NULL);
  g_signal_connect (gtk_scrolled_window_get_vadjustment (scroller), "changed",
                    G_CALLBACK (scroll_to_end), NULL);
  g_hash_table_insert (self->rooms, g_strdup (name), room);
  room->page = gtk_stack_add_titled (self->stack, GTK_WIDGET (scroller), name, name);
  return room;
}

void
chat_window_reset_room (ChatWindow *self, const char *name)
{
  Room *room = g_hash_table_lookup (self->rooms, name) ?: add_room (self, name);

  gtk_text_buffer_set_text (room->buffer, "", 0);
  chat_window_set_unread (self, name, 0);
}

GStrv
chat_window_dup_rooms (ChatWindow *self)
{
  g_autofree gpointer *names = g_hash_table_get_keys_as_array (self->rooms, NULL);

  return g_strdupv ((GStrv) names);
}

void
chat_window_show_room (ChatWindow *self, const char *name)
{
  if (g_hash_table_contains (self->rooms, name))
    gtk_stack_set_visible_child_name (self->stack, name);
}

const char *
chat_window_get_visible_room (ChatWindow *self)
{
  if (!gtk_widget_get_visible (GTK_WIDGET (self->window)) || !gtk_window_is_active (self->window))
    return NULL;
  return gtk_stack_get_visible_child_name (self->stack);
}

void
chat_window_add_message (ChatWindow *self, const char *name, const char *from, const char *text)
{
  Room *room = g_hash_table_lookup (self->rooms, name);
  g_autofree char *rest = g_strconcat ("  ", text, "\n", NULL);
  GtkTextIter end;

  if (!room)
    return;
  gtk_text_buffer_get_end_iter (room->buffer, &end);
  gtk_text_buffer_insert_with_tags_by_name (room->buffer, &end, from, -1, "name", NULL);
  gtk_text_buffer_insert (room->buffer, &end, rest, -1);
}

void
chat_window_set_unread (ChatWindow *self, const char *name, guint unread)
{
  Room *room = g_hash_table_lookup (self->rooms, name);
  g_autofree char *title = g_strdup_printf ("%s (%u)", name, unread);

  if (!room)
    return;
  room->unread = unread;
  gtk_stack_page_set_title (room->page, unread > 0 ? title : name);
}

guint
chat_window_get_unread (ChatWindow *self, const char *name)
{
  const Room *room = g_hash_table_lookup (self->rooms, name);

  return room ? room->unread : 0;
}

guint
chat_window_count_unread (ChatWindow *self)
{
  GHashTableIter iter;
  const Room *room;
  guint unread = 0;

  g_hash_table_iter_init (&iter, self->rooms);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &room))
    unread += room->unread;
  return unread;
}
