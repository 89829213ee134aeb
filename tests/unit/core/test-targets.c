/* The timing of the REST calls for a push target. */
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

static void
test_many_topics_are_joined_in_one_call (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  g_auto (GStrv) topics = g_new0 (char *, 2001);
  g_auto (Call) call = {rig, SHOP};

  for (guint i = 0; i < 2000; i++)
    topics[i] = g_strdup_printf ("club%u", i);
  sign_in_with_provider (rig, issue (rig, RELAY_NEVER));
  call_subscribe (&call, (const char *const *) topics,
                  &(RelaySubscribeOptions){{RELAY_TOPIC_JOIN, RELAY_TOPIC_JOIN}, TRUE});
  wait_for_answer (&call);

  g_assert_no_error (call.error);
  g_assert_cmpuint (rig->model.api.requests, ==, 2001);
  g_assert_cmpuint (rig->model.seen[MQTT_PACKET_SUBSCRIBE], ==, 20);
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
  return g_test_run ();
}
