/* SUBSCRIBE within Appwrite's limits, and what an app is told of lost messages. The model aborts
 * when a limit is tripped. */
#include "scene.h"

static void
subscribe_to_many (Rig *rig, const char *app, guint count)
{
  g_auto (GStrv) topics = g_new0 (char *, count + 1);
  g_auto (Call) call = {rig, app};

  for (guint i = 0; i < count; i++)
    topics[i] = g_strdup_printf ("news%u", i);
  call_subscribe (&call, (const char *const *) topics, &(RelaySubscribeOptions){.wait = TRUE});
  wait_for_answer (&call);
  g_assert_no_error (call.error);
}

static void
cut (Rig *rig)
{
  guint dials = rig->model.network.dials;

  wire_end (get_peer (rig)->wire, FALSE);
  while (rig->model.network.dials == dials)
    g_assert_true (fake_clock_fire_next (rig->clock, RELAY_NEVER - 1));
}

static void
test_own_topic_is_back_first (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  Ticket *ticket = issue (rig, RELAY_NEVER);

  join (rig, SHOP, ticket, 0);
  sign_in (rig, MAIL, ticket);
  subscribe_to_many (rig, MAIL, 2000);
  for (guint drops = 0; drops < 4; drops++) {
    cut (rig);
    fake_clock_advance (rig->clock, SECONDS (1));
    g_assert_true (g_hash_table_contains (get_peer (rig)->filters, OWN));
  }
  fake_clock_advance (rig->clock, SECONDS (90));
  g_assert_cmpuint (g_hash_table_size (get_peer (rig)->filters), ==, 2001);
}

static void
test_waiting_call_goes_ahead_of_a_backlog (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  Ticket *ticket = issue (rig, RELAY_NEVER);

  join (rig, SHOP, ticket, 0);
  for (guint i = 0; i < 6; i++)
    g_assert_true (
        try_subscribe (rig, SHOP, (char[]){'n', 'e', 'w', 's', (char) ('a' + i), 0}, 0, NULL));
  sign_in (rig, MAIL, ticket);
  subscribe_to_many (rig, MAIL, 1950);

  cut (rig);
  fake_clock_advance (rig->clock, SECONDS (1));
  g_assert_true (try_subscribe (rig, SHOP, "news-urgent", 0, NULL));
  g_assert_cmpuint (g_hash_table_size (get_peer (rig)->filters), <, 500);
}

static void
test_fewer_filters_after_a_refusal (void)
{
  g_autoptr (Rig) rig = rig_new (1);

  rig->model.max_filters = 20;
  sign_in (rig, SHOP, issue (rig, RELAY_NEVER));
  subscribe_to_many (rig, SHOP, 150);
  g_assert_cmpuint (rig->model.network.dials, ==, 4);

  fake_clock_advance (rig->clock, MINUTES (5));
  cut (rig);
  fake_clock_advance (rig->clock, SECONDS (5));
  g_assert_cmpuint (g_hash_table_size (get_peer (rig)->filters), ==, 150);
  g_assert_cmpuint (rig->model.network.dials, ==, 5);

  /* The cause may have been another quota, or the plan may have changed. */
  rig->model.max_filters = 100;
  fake_clock_advance (rig->clock, G_TIME_SPAN_HOUR);
  cut (rig);
  rig->model.seen[MQTT_PACKET_SUBSCRIBE] = 0;
  fake_clock_advance (rig->clock, SECONDS (1));
  g_assert_cmpuint (rig->model.seen[MQTT_PACKET_SUBSCRIBE], ==, 2);
}

static void
test_only_qos_1_is_asked_for_again_and_only_once (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  g_auto (Call) call = {rig, SHOP};
  guint signals;

  join (rig, SHOP, issue (rig, RELAY_NEVER), 0);
  fake_clock_advance (rig->clock, SECONDS (1));
  signals = rig_count (rig, "subscriptions", SHOP);
  fake_clock_advance (rig->clock, MINUTES (10));
  g_assert_cmpuint (rig->model.seen[MQTT_PACKET_SUBSCRIBE], ==, 2);
  g_assert_cmpuint (rig_count (rig, "subscriptions", SHOP), ==, signals);

  call_subscribe (&call, (const char *[]){"news", NULL},
                  &(RelaySubscribeOptions){{RELAY_TOPIC_RETRY, 0}});
  fake_clock_advance (rig->clock, MINUTES (10));
  g_assert_cmpuint (rig->model.seen[MQTT_PACKET_SUBSCRIBE], ==, 3);
}

static void
test_repeat_waits_for_a_pause_in_the_messages (void)
{
  g_autoptr (Rig) rig = rig_new (1);

  join (rig, SHOP, issue (rig, RELAY_NEVER), 0);
  for (guint i = 0; i < 60; i++)
    push (rig, OWN);
  g_assert_cmpuint (rig->model.seen[MQTT_PACKET_SUBSCRIBE], ==, 1);
  fake_clock_advance (rig->clock, SECONDS (1));
  g_assert_cmpuint (rig->model.seen[MQTT_PACKET_SUBSCRIBE], ==, 2);
}

static void
test_repeat_does_not_wait_for_ever (void)
{
  g_autoptr (Rig) rig = rig_new (1);

  join (rig, SHOP, issue (rig, RELAY_NEVER), 0);
  for (guint i = 0; i < 110; i++)
    push (rig, OWN);
  g_assert_cmpuint (rig->model.seen[MQTT_PACKET_SUBSCRIBE], ==, 2);
  g_assert_cmpuint (take (rig, SHOP), ==, 110);
}

static void
test_session_that_ran_out_is_not_blamed_on_the_topic (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  g_autoptr (GError) error = NULL;
  Ticket *ticket = issue (rig, RELAY_NEVER);

  join (rig, SHOP, ticket, 0);
  ticket->valid_until = 0;
  try_subscribe (rig, SHOP, "news", 0, &error);
  g_assert_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_AUTHORIZED);
  assert_state (rig, SHOP, RELAY_STATE_NEEDS_CREDENTIAL, "refused");
}

/* Returns whether the app is told that it may have missed something. */
static gboolean
go_away (Rig *rig, gint64 span, guint pushes)
{
  guint signals = rig_count (rig, "status", SHOP);
  gint64 start = rig->clock->date + rig->clock->now;
  g_auto (RelayStatus) status = {0};

  rig->model.network.down = TRUE;
  cut (rig);
  for (guint i = 0; i < pushes; i++)
    push (rig, OWN);
  fake_clock_advance (rig->clock, span);
  rig_restart (rig);
  rig->model.network.down = FALSE;
  fake_clock_advance (rig->clock, SECONDS (10));

  g_assert_cmpuint (take (rig, SHOP), ==, MIN (pushes, 5));
  relay_get_status (rig->relay, SHOP, &status);
  g_assert_cmpuint (rig_count (rig, "status", SHOP) - signals, ==, status.counters.missed > start);
  return status.counters.missed > start;
}

static void
test_missed (void)
{
  g_autoptr (Rig) rig = rig_new (1);

  join (rig, SHOP, issue (rig, RELAY_NEVER), 0);
  g_assert_false (go_away (rig, MINUTES (1), 4));
  g_assert_false (go_away (rig, MINUTES (1), 4));
  g_assert_true (go_away (rig, MINUTES (1), 12));

  /* Time spent connected is not absence. */
  fake_clock_advance (rig->clock, 2 * G_TIME_SPAN_DAY);
  g_assert_false (go_away (rig, 6 * G_TIME_SPAN_DAY, 0));
  g_assert_true (go_away (rig, 8 * G_TIME_SPAN_DAY, 0));

  /* It belongs to the account, so it changes when the app leaves and when it returns. Each change
   * of user is a signal too. */
  guint signals = rig_count (rig, "status", SHOP);
  sign_in (rig, SHOP, model_issue (&rig->model, "shop", "bob", RELAY_NEVER));
  sign_in (rig, SHOP, issue (rig, RELAY_NEVER));
  g_assert_cmpuint (rig_count (rig, "status", SHOP), ==, signals + 4);
}

static void
test_network_change_restarts_a_stuck_attempt (void)
{
  g_autoptr (Rig) rig = rig_new (1);

  join (rig, SHOP, issue (rig, RELAY_NEVER), 0);
  cut (rig);
  /* As a captive portal does: it takes the connection, and never answers. */
  while (!get_peer (rig)->wire->opened)
    g_assert_true (fake_clock_fire_next (rig->clock, RELAY_NEVER - 1));
  get_peer (rig)->wire->silent = TRUE;
  fake_clock_advance (rig->clock, SECONDS (1));

  relay_network_changed (rig->relay);
  fake_clock_advance (rig->clock, SECONDS (1));
  assert_state (rig, SHOP, RELAY_STATE_CONNECTED, "");
}

static void
test_budget_outlasts_a_restart (void)
{
  g_autoptr (Rig) rig = rig_new (1);

  join (rig, SHOP, issue (rig, RELAY_NEVER), 0);
  subscribe_to_many (rig, SHOP, 1999);
  for (guint restarts = 0; restarts < 4; restarts++) {
    rig_restart (rig);
    fake_clock_advance (rig->clock, SECONDS (1));
    g_assert_true (g_hash_table_contains (get_peer (rig)->filters, OWN));
  }
  fake_clock_advance (rig->clock, SECONDS (90));
  g_assert_cmpuint (g_hash_table_size (get_peer (rig)->filters), ==, 2000);

  /* What was sent over a minute ago does not count. */
  fake_clock_advance (rig->clock, MINUTES (10));
  rig_restart (rig);
  fake_clock_advance (rig->clock, SECONDS (1));
  g_assert_cmpuint (g_hash_table_size (get_peer (rig)->filters), ==, 2000);
}

static void
test_integer_topic_is_named_and_costs_no_other (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  g_autoptr (GError) error = NULL;

  join (rig, SHOP, issue (rig, RELAY_NEVER), 0);
  subscribe_to_many (rig, SHOP, 300);
  for (guint calls = 0; calls < 2; calls++) {
    g_clear_error (&error);
    try_subscribe (rig, SHOP, "42", 0, &error);
    g_assert_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_TOPIC_DENIED);
    g_assert_nonnull (strstr (error->message, "42 (the broker hangs up"));
  }
  fake_clock_advance (rig->clock, G_TIME_SPAN_HOUR);
  g_assert_cmpuint (g_hash_table_size (get_peer (rig)->filters), ==, 301);
  g_assert_cmpuint (rig->model.network.dials, ==, 3);
}

static void
test_any_culprit_is_found_and_later_tried_again (void)
{
  g_autoptr (Rig) rig = rig_new (1);

  join (rig, SHOP, issue (rig, RELAY_NEVER), 0);
  subscribe_to_many (rig, SHOP, 150);
  rig->model.bad_topic = "news77";
  cut (rig);
  fake_clock_advance (rig->clock, MINUTES (3));
  g_assert_cmpint (get_grant (rig, SHOP, "news77"), ==, RELAY_GRANT_DENIED);
  g_assert_cmpuint (g_hash_table_size (get_peer (rig)->filters), ==, 150);

  rig->model.bad_topic = NULL;
  fake_clock_advance (rig->clock, MINUTES (15));
  g_assert_cmpint (get_grant (rig, SHOP, "news77"), ==, RELAY_GRANT_ACTIVE);
}

static void
test_broker_that_answers_nothing_gets_no_topic_blamed (void)
{
  g_autoptr (Rig) rig = rig_new (1);

  sign_in (rig, SHOP, issue (rig, RELAY_NEVER));
  subscribe_to_many (rig, SHOP, 1);
  rig->model.bad_topic = "news0";
  cut (rig);
  fake_clock_advance (rig->clock, MINUTES (10));
  g_assert_cmpint (get_grant (rig, SHOP, "news0"), ==, RELAY_GRANT_PENDING);
  g_assert_cmpuint (rig->model.network.dials, <, 20);
}

static void
test_new_client_id_sets_missed (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  Ticket *ticket = issue (rig, RELAY_NEVER);

  join (rig, SHOP, ticket, 0);
  rig_restart (rig);
  fake_clock_advance (rig->clock, SECONDS (1));
  g_assert_false (has_missed (rig, SHOP));

  g_assert_true (
      rig_sign_in (rig, SHOP, ticket, &(RelaySignInOptions){.client_id = "kiosk"}, NULL));
  fake_clock_advance (rig->clock, SECONDS (1));
  g_assert_true (has_missed (rig, SHOP));
}

static void
test_outage_at_qos_0_sets_missed (void)
{
  for (gboolean restarts = FALSE; restarts <= TRUE; restarts++) {
    g_autoptr (Rig) rig = rig_new (1);
    g_auto (Call) call = {rig, MAIL};
    Ticket *ticket = issue (rig, RELAY_NEVER);

    rig->model.grants_qos_0 = TRUE;
    join (rig, SHOP, ticket, 0);
    sign_in (rig, MAIL, ticket);
    call_subscribe (&call, (const char *[]){OWN, NULL},
                    &(RelaySubscribeOptions){{RELAY_TOPIC_RETRY, 0}});
    fake_clock_advance (rig->clock, MINUTES (1));
    g_assert_false (has_missed (rig, SHOP));

    (restarts ? rig_restart : cut) (rig);
    fake_clock_advance (rig->clock, SECONDS (1));
    g_assert_true (has_missed (rig, SHOP));
    g_assert_false (has_missed (rig, MAIL));
  }
}

/* Returns whether the app is told that it may have missed something. */
static gboolean
push_before_the_repeat (Rig *rig, guint pushes)
{
  for (guint i = 0; i < pushes; i++)
    push (rig, OWN);
  fake_clock_advance (rig->clock, MINUTES (1));
  for (guint i = 0; i < 9; i++)
    push (rig, OWN);
  return has_missed (rig, SHOP);
}

static void
test_five_messages_before_the_repeat_set_missed (void)
{
  g_autoptr (Rig) rig = rig_new (1);

  join (rig, SHOP, issue (rig, RELAY_NEVER), 0);
  g_assert_false (push_before_the_repeat (rig, 9));
  for (guint pushes = 4; pushes <= 5; pushes++) {
    cut (rig);
    fake_clock_advance (rig->clock, SECONDS (1));
    g_assert_cmpint (push_before_the_repeat (rig, pushes), ==, pushes == 5);
  }
}

static void
test_ended_session_sets_missed_if_another_app_went_on (void)
{
  for (gboolean shared = FALSE; shared <= TRUE; shared++) {
    g_autoptr (Rig) rig = rig_new (1);
    Ticket *ticket = issue (rig, RELAY_NEVER);

    join (rig, SHOP, ticket, 0);
    if (shared)
      join (rig, MAIL, issue (rig, RELAY_NEVER), 0);
    push (rig, OWN);
    model_revoke (&rig->model, ticket);
    fake_clock_advance (rig->clock, SECONDS (5));
    push (rig, OWN);
    g_assert_cmpuint (take (rig, SHOP), ==, 0);

    rig_restart (rig);
    sign_in (rig, SHOP, issue (rig, RELAY_NEVER));
    g_assert_cmpuint (take (rig, SHOP), ==, shared ? 1 : 2);
    g_assert_cmpint (has_missed (rig, SHOP), ==, shared);
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  trace_init ();
  g_test_add_func ("/core/subscribing/own-topic-is-back-first", test_own_topic_is_back_first);
  g_test_add_func ("/core/subscribing/fewer-filters-after-a-refusal",
                   test_fewer_filters_after_a_refusal);
  g_test_add_func ("/core/subscribing/only-qos-1-is-asked-for-again-and-only-once",
                   test_only_qos_1_is_asked_for_again_and_only_once);
  g_test_add_func ("/core/subscribing/repeat-waits-for-a-pause-in-the-messages",
                   test_repeat_waits_for_a_pause_in_the_messages);
  g_test_add_func ("/core/subscribing/session-that-ran-out-is-not-blamed-on-the-topic",
                   test_session_that_ran_out_is_not_blamed_on_the_topic);
  g_test_add_func ("/core/subscribing/missed", test_missed);
  g_test_add_func ("/core/subscribing/network-change-restarts-a-stuck-attempt",
                   test_network_change_restarts_a_stuck_attempt);
  g_test_add_func ("/core/subscribing/waiting-call-goes-ahead-of-a-backlog",
                   test_waiting_call_goes_ahead_of_a_backlog);
  g_test_add_func ("/core/subscribing/repeat-does-not-wait-for-ever",
                   test_repeat_does_not_wait_for_ever);
  g_test_add_func ("/core/subscribing/budget-outlasts-a-restart", test_budget_outlasts_a_restart);
  g_test_add_func ("/core/subscribing/integer-topic-is-named-and-costs-no-other",
                   test_integer_topic_is_named_and_costs_no_other);
  g_test_add_func ("/core/subscribing/any-culprit-is-found-and-later-tried-again",
                   test_any_culprit_is_found_and_later_tried_again);
  g_test_add_func ("/core/subscribing/broker-that-answers-nothing-gets-no-topic-blamed",
                   test_broker_that_answers_nothing_gets_no_topic_blamed);
  g_test_add_func ("/core/subscribing/new-client-id-sets-missed", test_new_client_id_sets_missed);
  g_test_add_func ("/core/subscribing/outage-at-qos-0-sets-missed",
                   test_outage_at_qos_0_sets_missed);
  g_test_add_func ("/core/subscribing/five-messages-before-the-repeat-set-missed",
                   test_five_messages_before_the_repeat_set_missed);
  g_test_add_func ("/core/subscribing/ended-session-sets-missed-if-another-app-went-on",
                   test_ended_session_sets_missed_if_another_app_went_on);
  return g_test_run ();
}
