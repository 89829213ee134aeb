/* Back-off, pacing, and what cuts a wait short. */
#include "scene.h"

/* Returns how long the core waited before it dialled again. */
static gint64
wait_for_dial (Rig *rig)
{
  guint dials = rig->model.network.dials;
  gint64 start = rig->clock->now;

  while (rig->model.network.dials == dials)
    g_assert_true (fake_clock_fire_next (rig->clock, start + MINUTES (6)));
  return rig->clock->now - start;
}

static Rig *
go_offline (guint32 seed)
{
  Rig *rig = rig_new (seed);

  join (rig, SHOP, issue (rig, RELAY_NEVER), 0);
  rig->model.network.down = TRUE;
  wire_end (get_peer (rig)->wire, FALSE);
  return rig;
}

static void
test_fleet_spreads_below_a_doubling_ceiling (void)
{
  static const int ceilings[] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300};
  guint lower_half[G_N_ELEMENTS (ceilings)] = {0};

  for (guint32 seed = 0; seed < 100; seed++) {
    g_autoptr (Rig) rig = go_offline (seed);

    for (gsize i = 0; i < G_N_ELEMENTS (ceilings); i++) {
      gint64 wait = wait_for_dial (rig);

      g_assert_cmpint (wait, <=, SECONDS (ceilings[i]) + G_TIME_SPAN_MILLISECOND);
      lower_half[i] += wait < SECONDS (ceilings[i]) / 2;
    }
  }
  for (gsize i = 0; i < G_N_ELEMENTS (ceilings); i++)
    g_assert_cmpint (ABS ((int) lower_half[i] - 50), <, 20);
}

static void
test_only_a_steady_connection_starts_over (void)
{
  g_autoptr (Rig) rig = go_offline (1);
  gint64 waited = 0;

  rig->model.network.down = FALSE;
  for (guint i = 0; i < 12; i++) {
    waited += wait_for_dial (rig);
    fake_clock_advance (rig->clock, SECONDS (59));
    wire_end (get_peer (rig)->wire, FALSE);
  }
  g_assert_cmpint (waited, >, MINUTES (2));

  wait_for_dial (rig);
  fake_clock_advance (rig->clock, SECONDS (61));
  wire_end (get_peer (rig)->wire, FALSE);
  g_assert_cmpint (wait_for_dial (rig), <=, SECONDS (1));
}

static void
test_network_change_retries_at_once (void)
{
  g_autoptr (Rig) rig = go_offline (1);

  fake_clock_advance (rig->clock, G_TIME_SPAN_HOUR);
  assert_state (rig, SHOP, RELAY_STATE_OFFLINE, "ws://broker.invalid");
  relay_network_changed (rig->relay);
  g_assert_cmpint (wait_for_dial (rig), ==, 0);
  g_assert_cmpint (wait_for_dial (rig), <=, SECONDS (1));
}

static void
test_network_change_tests_the_connection (void)
{
  g_autoptr (Rig) rig = rig_new (1);

  join (rig, SHOP, issue (rig, RELAY_NEVER), 0);
  relay_network_changed (rig->relay);
  fake_clock_advance (rig->clock, SECONDS (12));
  g_assert_cmpuint (rig->model.network.dials, ==, 1);

  get_peer (rig)->wire->silent = TRUE;
  relay_network_changed (rig->relay);
  g_assert_cmpint (wait_for_dial (rig), <=, SECONDS (11));
}

static void
test_failing_calls_dial_once_a_second (void)
{
  g_autoptr (Rig) rig = rig_new (1);

  rig->model.network.down = TRUE;
  sign_in (rig, SHOP, issue (rig, RELAY_NEVER));
  g_assert_false (try_subscribe (rig, SHOP, OWN, 0, NULL));
  for (guint i = 0; i < 10; i++) {
    gint64 start = rig->clock->now;

    fake_clock_advance (rig->clock, 1);
    g_assert_false (try_subscribe (rig, SHOP, OWN, 0, NULL));
    g_assert_cmpint (rig->clock->now - start, ==, SECONDS (1));
  }
}

static void
test_subscribes_one_after_another (void)
{
  g_autoptr (Rig) rig = rig_new (1);

  sign_in (rig, SHOP, issue (rig, RELAY_NEVER));
  for (guint i = 0; i < 60; i++) {
    g_autofree char *topic = g_strdup_printf ("news%u", i);

    g_assert_true (try_subscribe (rig, SHOP, topic, 0, NULL));
  }
  g_assert_cmpuint (g_hash_table_size (get_peer (rig)->filters), ==, 60);
  g_assert_cmpuint (rig->model.network.dials, ==, 1);
}

static void
test_signing_out_does_not_reset_the_pace (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  Ticket *ticket = issue (rig, RELAY_NEVER);

  /* The model aborts if its limit is tripped. */
  for (guint i = 0; i < 200; i++) {
    join (rig, SHOP, ticket, 0);
    g_assert_true (relay_sign_out (rig->relay, SHOP, NULL));
    fake_clock_advance (rig->clock, 1);
  }
  g_assert_cmpuint (rig->model.seen[MQTT_PACKET_CONNECT], ==, 200);
}

static void
test_full_disk_keeps_off_the_broker (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  g_autoptr (GError) error = NULL;

  join (rig, SHOP, issue (rig, RELAY_NEVER), 0);
  rig_set_disk_full (rig, TRUE);
  push (rig, OWN);
  fake_clock_advance (rig->clock, G_TIME_SPAN_HOUR);
  assert_state (rig, SHOP, RELAY_STATE_OFFLINE, "Make room");
  try_subscribe (rig, SHOP, "news", 0, &error);
  g_assert_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_STORAGE_FAILED);
  g_assert_cmpuint (rig->model.seen[MQTT_PACKET_PUBACK], ==, 0);
  g_assert_cmpuint (rig->model.network.dials, ==, 1);

  rig_set_disk_full (rig, FALSE);
  fake_clock_advance (rig->clock, SECONDS (3));
  g_assert_cmpuint (take (rig, SHOP), ==, 1);
}

static void
test_idle_wakes_only_for_the_keep_alive (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  gint64 until;
  guint timers = 0;

  join (rig, SHOP, issue (rig, RELAY_NEVER), 0);
  fake_clock_advance (rig->clock, SECONDS (5));
  until = rig->clock->now + MINUTES (10);
  while (fake_clock_fire_next (rig->clock, until))
    timers++;

  /* For each ping: its reconcile, the model's answer, and the reconcile that reads it. */
  g_assert_cmpuint (rig->model.seen[MQTT_PACKET_PINGREQ], ==, 13);
  g_assert_cmpuint (timers, ==, 39);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  trace_init ();
  g_test_add_func ("/core/back-off/fleet-spreads", test_fleet_spreads_below_a_doubling_ceiling);
  g_test_add_func ("/core/back-off/starts-over", test_only_a_steady_connection_starts_over);
  g_test_add_func ("/core/network-change/retries-at-once", test_network_change_retries_at_once);
  g_test_add_func ("/core/network-change/tests-the-connection",
                   test_network_change_tests_the_connection);
  g_test_add_func ("/core/pace/failing-calls", test_failing_calls_dial_once_a_second);
  g_test_add_func ("/core/pace/subscribes", test_subscribes_one_after_another);
  g_test_add_func ("/core/pace/connects", test_signing_out_does_not_reset_the_pace);
  g_test_add_func ("/core/full-disk", test_full_disk_keeps_off_the_broker);
  g_test_add_func ("/core/idle", test_idle_wakes_only_for_the_keep_alive);
  return g_test_run ();
}
