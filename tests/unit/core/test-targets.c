/* The REST calls for a push target and its rows, and their timing. */
#include "scene.h"

static void
sign_in_with_provider (Rig *rig, const Ticket *ticket)
{
  g_assert_true (rig_sign_in (rig, SHOP, ticket, &(RelaySignInOptions){.provider = "desk"}, NULL));
}

static void
test_outage_is_outlasted_with_back_off (void)
{
  g_autoptr (Rig) rig = rig_new (1);

  rig->model.api.outage = 503;
  sign_in_with_provider (rig, issue (rig, RELAY_NEVER));
  fake_clock_advance (rig->clock, G_TIME_SPAN_HOUR);
  g_assert_cmpuint (rig->model.api.requests, <, 45);
  g_assert_cmpuint (rig_count (rig, "status", SHOP), ==, 1);
  g_assert_false (relay_is_idle (rig->relay));

  rig->model.api.outage = 0;
  relay_network_changed (rig->relay);
  fake_clock_advance (rig->clock, SECONDS (1));
  g_assert_cmpuint (rig->model.api.targets->len, ==, 1);
  g_assert_true (relay_is_idle (rig->relay));
}

static void
test_rate_limit_is_waited_out (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  g_autoptr (GError) error = NULL;

  rig->model.api.rate_limit_end = rig->clock->now + MINUTES (10);
  sign_in_with_provider (rig, issue (rig, RELAY_NEVER));
  fake_clock_advance (rig->clock, MINUTES (5));
  try_subscribe (rig, SHOP, "club", RELAY_TOPIC_JOIN, &error);
  g_assert_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_UNREACHABLE);
  g_assert_nonnull (strstr (error->message, "429"));
  g_assert_cmpuint (rig->model.api.requests, ==, 1);

  fake_clock_advance (rig->clock, MINUTES (5) + SECONDS (3));
  g_assert_cmpuint (rig->model.api.targets->len, ==, 1);
}

static void
test_dead_session_rests_until_a_sign_in (void)
{
  g_autoptr (Rig) rig = rig_new (1);

  sign_in_with_provider (rig, forge (rig));
  fake_clock_advance (rig->clock, MINUTES (14));
  g_assert_cmpuint (rig->model.api.requests, ==, 1);
  g_assert_true (relay_is_idle (rig->relay));

  sign_in_with_provider (rig, issue (rig, RELAY_NEVER));
  fake_clock_advance (rig->clock, SECONDS (1));
  g_assert_cmpuint (rig->model.api.targets->len, ==, 1);
}

/* Returns whether it succeeded. */
static gboolean
join_clubs (Rig *rig, guint count)
{
  g_auto (GStrv) topics = g_new0 (char *, count + 1);
  g_auto (Call) call = {rig, SHOP};

  for (guint i = 0; i < count; i++)
    topics[i] = g_strdup_printf ("club%u", i);
  call_subscribe (&call, (const char *const *) topics,
                  &(RelaySubscribeOptions){{RELAY_TOPIC_JOIN, RELAY_TOPIC_JOIN}, TRUE});
  wait_for_answer (&call);
  return call.error == NULL;
}

static void
test_many_topics_are_joined_in_one_call (void)
{
  g_autoptr (Rig) rig = rig_new (1);

  rig->model.api.latency = 50 * G_TIME_SPAN_MILLISECOND;
  sign_in_with_provider (rig, issue (rig, RELAY_NEVER));
  g_assert_true (join_clubs (rig, 2000));
  g_assert_cmpuint (rig->model.api.requests, ==, 2001);
  g_assert_cmpuint (rig->model.seen[MQTT_PACKET_SUBSCRIBE], ==, 20);
}

static void
test_join_goes_on_where_time_ran_out (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  guint made;

  rig->model.api.latency = SECONDS (1);
  sign_in_with_provider (rig, issue (rig, RELAY_NEVER));
  g_assert_false (join_clubs (rig, 300));
  fake_clock_advance (rig->clock, MINUTES (1));
  made = rig->model.api.rows->len;
  g_assert_cmpuint (made, >, 150);

  rig_restart (rig);
  fake_clock_advance (rig->clock, MINUTES (1));
  g_assert_cmpuint (rig->model.api.rows->len, ==, made);
  g_assert_true (join_clubs (rig, 300));
  g_assert_cmpuint (rig->model.api.requests, ==, 301);

  g_assert_true (relay_unsubscribe (rig->relay, SHOP, (const char *[]){"club299", NULL}, NULL));
  fake_clock_advance (rig->clock, MINUTES (1));
  g_assert_cmpuint (rig->model.api.rows->len, ==, 299);
}

static void
test_later_start_only_looks_and_needs_no_api (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  Ticket *ticket = issue (rig, RELAY_NEVER);

  sign_in_with_provider (rig, ticket);
  g_assert_true (join_clubs (rig, 3));
  rig->model.api.requests = 0;
  rig_restart (rig);
  for (guint starts = 0; starts < 2; starts++) {
    sign_in_with_provider (rig, ticket);
    g_assert_true (join_clubs (rig, 3));
    fake_clock_advance (rig->clock, MINUTES (1));
  }
  g_assert_cmpuint (rig->model.api.requests, ==, 1);
  g_assert_false (has_missed (rig, SHOP));

  rig->model.api.outage = 503;
  rig_restart (rig);
  sign_in_with_provider (rig, ticket);
  g_assert_true (join_clubs (rig, 3));
}

static void
test_target_that_is_gone_is_made_again (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  Ticket *ticket = issue (rig, G_TIME_SPAN_DAY);

  sign_in_with_provider (rig, ticket);
  g_assert_true (join_clubs (rig, 3));
  api_delete_targets (&rig->model.api, ticket->session, TRUE);
  rig_restart (rig);
  sign_in_with_provider (rig, ticket);
  fake_clock_advance (rig->clock, SECONDS (10));
  g_assert_cmpuint (rig->model.api.rows->len, ==, 3);
  g_assert_cmpint (get_grant (rig, SHOP, "club0"), ==, RELAY_GRANT_ACTIVE);
  g_assert_true (has_missed (rig, SHOP));
}

static void
test_target_of_a_jwt_goes_once_it_is_replaced (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  Ticket *session = issue (rig, RELAY_NEVER);

  sign_in_with_provider (rig, issue (rig, G_TIME_SPAN_DAY));
  g_assert_true (join_clubs (rig, 3));
  sign_in_with_provider (rig, session);
  fake_clock_advance (rig->clock, SECONDS (10));
  g_assert_cmpuint (rig->model.api.targets->len, ==, 1);
  g_assert_true (((ApiTarget *) rig->model.api.targets->pdata[0])->made_with == session);
  g_assert_cmpuint (rig->model.api.rows->len, ==, 3);
  g_assert_false (has_missed (rig, SHOP));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  trace_init ();
  g_test_add_func ("/core/targets/outage-is-outlasted-with-back-off",
                   test_outage_is_outlasted_with_back_off);
  g_test_add_func ("/core/targets/rate-limit-is-waited-out", test_rate_limit_is_waited_out);
  g_test_add_func ("/core/targets/dead-session-rests-until-a-sign-in",
                   test_dead_session_rests_until_a_sign_in);
  g_test_add_func ("/core/targets/many-topics-are-joined-in-one-call",
                   test_many_topics_are_joined_in_one_call);
  g_test_add_func ("/core/targets/join-goes-on-where-time-ran-out",
                   test_join_goes_on_where_time_ran_out);
  g_test_add_func ("/core/targets/later-start-only-looks-and-needs-no-api",
                   test_later_start_only_looks_and_needs_no_api);
  g_test_add_func ("/core/targets/target-that-is-gone-is-made-again",
                   test_target_that_is_gone_is_made_again);
  g_test_add_func ("/core/targets/target-of-a-jwt-goes-once-it-is-replaced",
                   test_target_of_a_jwt_goes_once_it_is_replaced);
  return g_test_run ();
}
