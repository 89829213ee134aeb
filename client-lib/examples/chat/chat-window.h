/* The chat's window, which also keeps the rooms while it is hidden. Nothing here is about push. */
#pragma once

#include <gtk/gtk.h>

typedef struct ChatWindow ChatWindow;

ChatWindow *chat_window_new (void (*typed) (const char *room, const char *text),
                             void (*visible_room_changed) (void));
/* The window keeps `app` running until it is closed. */
void chat_window_present (ChatWindow *self, GtkApplication *app);
/* NULL hides the line. */
void chat_window_set_problem (ChatWindow *self, const char *problem);
void chat_window_restore_draft (ChatWindow *self, const char *text);

/* Adds the room, or empties it. The other calls ignore a room that was not added. */
void chat_window_reset_room (ChatWindow *self, const char *name);
GStrv chat_window_dup_rooms (ChatWindow *self);
void chat_window_show_room (ChatWindow *self, const char *name);
/* NULL unless the user is looking at the window. */
const char *chat_window_get_visible_room (ChatWindow *self);

void chat_window_add_message (ChatWindow *self, const char *name, const char *from,
                              const char *text);
void chat_window_set_unread (ChatWindow *self, const char *name, guint unread);
guint chat_window_get_unread (ChatWindow *self, const char *name);
guint chat_window_count_unread (ChatWindow *self);
