/* The driver's commands for what the library has had since 0.2. */
#include "library-driver.h"

static guint
number (const char *word)
{
  return (guint) g_ascii_strtoull (word, NULL, 10);
}

static char *
describe_property (gpointer object, const char *name)
{
  g_auto (GValue) value = G_VALUE_INIT;

  if (!object)
    return g_strdup ("none");
  g_value_init (&value, G_TYPE_STRING);
  g_object_get_property (object, name, &value);
  return g_strdup (g_value_get_string (&value) ?: "none");
}

static char *
describe_topics (GListModel *topics)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < g_list_model_get_n_items (topics); i++) {
    g_autoptr (PushRelayTopic) topic = g_list_model_get_item (topics, i);

    g_string_append_printf (
        text, "%s%s/%s%s", i ? " " : "", push_relay_topic_get_name (topic),
        driver_nick (PUSH_RELAY_TYPE_TOPIC_STATE, push_relay_topic_get_state (topic)),
        push_relay_options_get_wake (push_relay_topic_get_options (topic)) ? "/wake" : "");
  }
  return g_string_free (text, FALSE);
}

/* The words are a category, and for each button its `name=value` words with commas between. */
static void
set_actions (PushRelayClient *client, GStrv words, GError **error)
{
  g_autoptr (GPtrArray) buttons = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = 1; i < g_strv_length (words); i++) {
    g_auto (GStrv) properties = g_strsplit (words[i], ",", -1);

    g_ptr_array_add (buttons, driver_make (PUSH_RELAY_TYPE_BUTTON, properties));
  }
  push_relay_client_set_actions_sync (client, *words[0] ? words[0] : NULL,
                                      (PushRelayButton **) buttons->pdata, buttons->len, NULL,
                                      error);
}

/* Reads the inbox in pages of words[0], and acknowledges the messages that begin with words[1]. */
static char *
peek (PushRelayClient *client, GStrv words, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint64 after = 0;; g_string_append_c (text, '|')) {
    g_autoptr (GPtrArray) page =
        push_relay_client_peek_sync (client, after, number (words[0]), NULL, error);

    if (!page || page->len == 0)
      return g_strdup (text->str);
    for (guint i = 0; i < page->len; i++) {
      after = push_relay_message_get_entry_id (page->pdata[i]);
      g_string_append (text, push_relay_message_get_text (page->pdata[i]));
      if (words[1] && g_str_has_prefix (push_relay_message_get_text (page->pdata[i]), words[1]))
        push_relay_client_acknowledge (client, page->pdata[i]);
    }
  }
}

static char *
set_subscriptions (PushRelayClient *client, GStrv words, GError **error)
{
  g_autoptr (PushRelayOptions) options = driver_make (PUSH_RELAY_TYPE_OPTIONS, words);
  g_auto (GStrv) topics = driver_pick_topics (words);
  g_auto (GStrv) resolved = push_relay_client_set_subscriptions_sync (
      client, (const char *const *) topics, options, NULL, error);

  return resolved ? g_strjoinv (" ", resolved) : NULL;
}

gboolean
driver_run_version_2 (PushRelayClient *client, const char *verb, GStrv words, char **answer,
                      GError **error)
{
  gboolean takes_match = g_str_equal (verb, "visible") || g_str_equal (verb, "withdraw-matching");
  g_autoptr (PushRelayMatch) match =
      takes_match && g_strv_length (words) > 0 ? driver_make (PUSH_RELAY_TYPE_MATCH, words) : NULL;

  if (g_str_equal (verb, "visible"))
    push_relay_client_set_visible_sync (client, match, NULL, error);
  else if (g_str_equal (verb, "withdraw-matching"))
    push_relay_client_withdraw_matching_sync (client, match, NULL, error);
  else if (g_str_equal (verb, "set-subscriptions"))
    *answer = set_subscriptions (client, words, error);
  else if (g_str_equal (verb, "end-session"))
    push_relay_client_end_session_sync (client, NULL, error);
  else if (g_str_equal (verb, "actions"))
    set_actions (client, words, error);
  else if (g_str_equal (verb, "badge"))
    push_relay_client_set_badge_sync (client, number (words[0]), NULL, error);
  else if (g_str_equal (verb, "mute-for"))
    push_relay_client_mute_for_sync (client, number (words[0]), NULL, error);
  else if (g_str_equal (verb, "interface-version"))
    *answer = g_strdup_printf (
        "%u", push_relay_client_query_interface_version_sync (client, NULL, error));
  else if (g_str_equal (verb, "proxy"))
    *answer = push_relay_client_query_daemon_proxy_sync (client, words[0], NULL, error);
  else if (g_str_equal (verb, "peek"))
    *answer = peek (client, words, error);
  else if (g_str_equal (verb, "refresh"))
    push_relay_client_refresh (client);
  else if (g_str_equal (verb, "live"))
    *answer = describe_property (push_relay_client_get_status (client), words[0]);
  else if (g_str_equal (verb, "live-topics"))
    *answer = describe_topics (push_relay_client_get_subscriptions (client));
  else
    return FALSE;
  return TRUE;
}
