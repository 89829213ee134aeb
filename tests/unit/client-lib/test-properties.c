/* The properties and getters of the library's value types. */
#include "client-lib/keys.h"
#include "client-lib/message-private.h"
#include "client-lib/push-relay.h"
#include "client-lib/status-private.h"

/* Compares each `name=value`, with the value as GLib writes it. */
static void
assert_properties (gpointer object, const char *expected)
{
  g_auto (GStrv) pairs = g_strsplit (expected, " ", -1);

  for (gsize i = 0; pairs[i]; i++) {
    g_autofree char *name = g_strndup (pairs[i], strcspn (pairs[i], "="));
    g_auto (GValue) value = G_VALUE_INIT;

    g_value_init (&value, G_TYPE_STRING);
    g_object_get_property (object, name, &value);
    g_autofree char *found = g_strdup_printf ("%s=%s", name, g_value_get_string (&value) ?: "NULL");
    g_assert_cmpstr (found, ==, pairs[i]);
  }
}

/* A getter of another type than its property would fail here. */
static void
read_all_properties (gpointer object)
{
  guint count;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (object), &count);

  for (guint i = 0; i < count; i++) {
    g_auto (GValue) value = G_VALUE_INIT;

    g_object_get_property (object, specs[i]->name, &value);
    g_assert_false (g_param_value_validate (specs[i], &value));
  }
}

static PushRelayMessage *
make_message (const char *text, const char *extra)
{
  return client_message_new (
      g_variant_new_parsed ("(@t 7, 'news', %s, @u 1, @x 1700000000123456, %@a{sv})", text,
                            g_variant_new_parsed (extra)));
}

static PushRelayStatus *
make_status (const char *text)
{
  g_autoptr (GVariant) reply = g_variant_ref_sink (g_variant_new_parsed (text));

  return client_status_new ("org.example.Shop", reply);
}

static void
test_message (void)
{
  g_autoptr (PushRelayMessage) message = make_message (
      "{\"messageId\":\"m\",\"priority\":\"high\",\"data\":{\"n\":1.50},\"notification\":{"
      "\"title\":\"T\",\"body\":\"B\",\"image\":\"I\",\"icon\":\"i\",\"color\":\"#fff\","
      "\"sound\":\"s\",\"tag\":\"t\",\"channelId\":\"c\",\"badge\":0,\"action\":\"chat\","
      "\"contentAvailable\":true,\"critical\":true}}",
      "{'action': <'reply'>, 'reply': <'Yes'>}");

  read_all_properties (message);
  assert_properties (message, "entry-id=7 topic=news qos=1 received=1700000000123456 opened=FALSE "
                              "button=reply reply=Yes message-id=m priority=high "
                              "data-json={\"n\":1.50} title=T body=B image=I icon=i color=#fff "
                              "sound=s tag=t channel-id=c badge=0 action=chat "
                              "content-available=TRUE critical=TRUE");
}

static void
test_message_without_fields (void)
{
  static const char *const texts[] = {
      "", "[]", "{\"notification\":[]}",
      "{\"notification\":{\"badge\":\"3\",\"color\":7,\"critical\":1}}",
      "{\"notification\":{\"badge\":-5}}"};

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++) {
    g_autoptr (PushRelayMessage) message = make_message (texts[i], "@a{sv} {}");

    read_all_properties (message);
    assert_properties (message,
                       "button=NULL reply=NULL priority=NULL color=NULL badge=-1 critical=FALSE");
  }
}

static void
test_status (void)
{
  g_autoptr (PushRelayStatus) status = make_status (
      "({'state': <'offline'>, 'client-id': <'c'>, 'credential-store': <'file'>, "
      "'missed': <@x 1700000000123456>, 'last-received': <@x 6>, 'target': <'t'>, "
      "'target-error': <'e'>, 'badge': <@u 4294967295>, 'muted-until': <@x 8>, 'name': <'Shop'>, "
      "'uninstalled': <true>, 'endpoint': <'u'>, 'provider': <'p'>, 'keyring-locked': <true>, "
      "'pending': <@t 9>},)");
  g_autoptr (PushRelayStatus) old = make_status ("({'state': <'idle'>},)");

  read_all_properties (status);
  assert_properties (status,
                     "app=org.example.Shop state=PUSH_RELAY_STATE_OFFLINE client-id=c "
                     "credential-store=file missed=1700000000123456 last-received=6 "
                     "target=t target-error=e badge=4294967295 muted-until=8 name=Shop "
                     "uninstalled=TRUE endpoint=u provider=p keyring-locked=TRUE pending=9");
  assert_properties (old, "missed=0 target=NULL badge=0 name=NULL uninstalled=FALSE");
}

static void
update_topics (GListStore *topics, const char *text)
{
  g_autoptr (GVariant) status = g_variant_ref_sink (g_variant_new_parsed (text));

  client_topics_update (topics, status);
}

static void
count (guint *calls)
{
  (*calls)++;
}

static void
test_topics_keep_their_objects (void)
{
  g_autoptr (GListStore) topics = g_list_store_new (PUSH_RELAY_TYPE_TOPIC);
  GListModel *model = G_LIST_MODEL (topics);
  guint notified = 0;

  update_topics (topics, "{'subscriptions': <{'m': {'state': <'pending'>}, 'c': @a{sv} {}}>}");
  g_autoptr (PushRelayTopic) kept = g_list_model_get_item (model, 1);
  assert_properties (kept, "name=m state=PUSH_RELAY_TOPIC_STATE_PENDING qos=0");
  g_signal_connect_swapped (kept, "notify::state", G_CALLBACK (count), &notified);

  for (int i = 0; i < 2; i++)
    update_topics (topics,
                   "{'subscriptions': <{'z': @a{sv} {}, 'a': {}, 'm': {'state': <'active'>, "
                   "'qos': <@u 1>, 'notify': <false>, 'title': <'T'>, 'wake': <7>}}>}");
  g_autoptr (PushRelayTopic) middle = g_list_model_get_item (model, 1);
  g_assert_cmpuint (g_list_model_get_n_items (model), ==, 3);
  g_assert_true (middle == kept);
  g_assert_cmpuint (notified, ==, 1);
  assert_properties (kept, "state=PUSH_RELAY_TOPIC_STATE_ACTIVE qos=1");
  assert_properties (push_relay_topic_get_options (kept), "notifications=FALSE title=T wake=FALSE");

  update_topics (topics, "{'state': <'signed-out'>}");
  g_assert_cmpuint (g_list_model_get_n_items (model), ==, 0);
}

static void
test_getters (void)
{
  g_autoptr (PushRelayAccount) account = push_relay_account_new ("https://e/v1", NULL);
  g_autoptr (PushRelayOptions) options = push_relay_options_new ();
  g_autoptr (PushRelayMatch) match = push_relay_match_new ();
  g_autoptr (GError) error = NULL;

  push_relay_account_set_provider (account, "p");
  g_assert_cmpstr (push_relay_account_get_endpoint (account), ==, "https://e/v1");
  g_assert_cmpstr (push_relay_account_get_provider (account), ==, "p");
  g_assert_null (push_relay_account_get_project (account));

  push_relay_options_set_join (options, TRUE);
  g_assert_true (push_relay_options_get_join (options));
  g_assert_true (push_relay_options_get_notifications (options));
  g_assert_false (push_relay_options_get_silent_withdraws (options));

  push_relay_match_set_tags (match, (const char *const[]){"\xff", NULL});
  g_assert_cmpstr (push_relay_match_get_tags (match)[0], ==, "\xff");
  g_assert_null (push_relay_match_get_topics (match));
  g_assert_null (client_keys_to_variant (match, &error));
  g_assert_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT);
}

static void
test_misuse_is_logged_in_the_library_domain (void)
{
  if (g_test_subprocess ()) {
    push_relay_message_get_topic (NULL);
    return;
  }
  g_test_trap_subprocess (NULL, 0, G_TEST_SUBPROCESS_DEFAULT);
  g_test_trap_assert_stderr ("*libpush-relay-CRITICAL*");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/properties/message", test_message);
  g_test_add_func ("/properties/message-without-fields", test_message_without_fields);
  g_test_add_func ("/properties/status", test_status);
  g_test_add_func ("/properties/topics-keep-their-objects", test_topics_keep_their_objects);
  g_test_add_func ("/properties/getters", test_getters);
  g_test_add_func ("/properties/log-domain", test_misuse_is_logged_in_the_library_domain);
  return g_test_run ();
}
