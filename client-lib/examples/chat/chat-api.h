/* Calls to the chat's own server, which server.py stands in for. Nothing here is about push. */
#pragma once

#include <json-glib/json-glib.h>

/* One of `answer` and `error` is NULL. */
typedef void (*ChatApiFunc) (JsonObject *answer, const GError *error, gpointer user_data);

/* The server's socket is named by $CHAT_SOCKET. */
gboolean chat_api_init (GError **error);

/* Each keeps the application running until it is answered. `done` may be NULL. */
void chat_api_get_state (ChatApiFunc done, gpointer user_data);
void chat_api_mark_read (const char *room, ChatApiFunc done, gpointer user_data);
/* The server ignores a second message with the same `key`. */
void chat_api_post (const char *room, const char *key, const char *text, ChatApiFunc done,
                    gpointer user_data);
