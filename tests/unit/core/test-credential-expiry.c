/* Waking an app, asking the person, and what both are told. */
#include "scene.h"
#include "util/log.h"

static void
test_wake_is_spaced_but_not_lost (void)
{
  g_autoptr (Rig) rig = rig_new (1);

  join (rig, SHOP, issue (rig, RELAY_NEVER), RELAY_TOPIC_WAKE);
  for (guint i = 0; i < 3; i++)
    push (rig, OWN);
  fake_clock_advance (rig->clock, SECONDS (9));
  g_assert_cmpuint (rig_count (rig, "wake", SHOP), ==, 1);
  fake_clock_advance (rig->clock, MINUTES (1));
  g_assert_cmpuint (rig_count (rig, "wake", SHOP), ==, 2);
}

static void
test_reading_app_is_not_woken (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  g_auto (Call) call = {rig, SHOP};

  join (rig, SHOP, issue (rig, RELAY_NEVER), RELAY_TOPIC_WAKE);
  call_receive (&call, &(RelayReadOptions){.timeout = MINUTES (1), .limit = 1});
  push (rig, OWN);
  g_assert_true (call.answered);
  g_assert_cmpuint (rig_count (rig, "wake", SHOP), ==, 0);

  push (rig, OWN);
  push (rig, OWN);
  g_assert_cmpuint (take (rig, SHOP), ==, 3);
  fake_clock_advance (rig->clock, MINUTES (1));
  g_assert_cmpuint (rig_count (rig, "wake", SHOP), ==, 1);
}

static void
test_wake_for_credential (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  Ticket *ticket = issue (rig, MINUTES (15));
  RelaySignInOptions options = {.wake_for_credential = TRUE};

  g_assert_true (rig_sign_in (rig, SHOP, ticket, &options, NULL));
  g_assert_true (try_subscribe (rig, SHOP, OWN, 0, NULL));
  fake_clock_advance (rig->clock, MINUTES (14) + SECONDS (1));
  g_assert_cmpuint (rig_count (rig, "wake", SHOP), ==, 1);
  fake_clock_advance (rig->clock, MINUTES (2));
  g_assert_cmpuint (rig_count (rig, "wake", SHOP), ==, 2);

  /* An app that has nothing better to give is not started over and over. */
  g_assert_true (rig_sign_in (rig, SHOP, ticket, &options, NULL));
  fake_clock_advance (rig->clock, G_TIME_SPAN_HOUR);
  g_assert_cmpuint (rig_count (rig, "wake", SHOP), ==, 2);
}

static void
test_person_is_asked_once (void)
{
  g_autoptr (Rig) rig = rig_new (1);

  join (rig, SHOP, issue (rig, MINUTES (15)), 0);
  fake_clock_advance (rig->clock, MINUTES (15) + SECONDS (10));
  g_assert_cmpuint (rig_count (rig, "raise", SHOP), ==, 0);
  fake_clock_advance (rig->clock, SECONDS (10));
  g_assert_cmpuint (rig_count (rig, "raise", SHOP), ==, 1);

  rig_restart (rig);
  sign_in (rig, SHOP, forge (rig));
  fake_clock_advance (rig->clock, G_TIME_SPAN_HOUR);
  g_assert_cmpuint (rig_count (rig, "raise", SHOP), ==, 1);
  g_assert_cmpuint (rig_count (rig, "lower", SHOP), ==, 0);

  sign_in (rig, SHOP, issue (rig, MINUTES (15)));
  g_assert_cmpuint (rig_count (rig, "lower", SHOP), ==, 1);
  fake_clock_advance (rig->clock, MINUTES (16));
  g_assert_cmpuint (rig_count (rig, "raise", SHOP), ==, 2);
}

static void
test_person_is_not_asked_while_the_app_runs (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  g_auto (Call) call = {rig, SHOP};

  join (rig, SHOP, issue (rig, MINUTES (15)), 0);
  call_receive (&call, &(RelayReadOptions){.timeout = G_TIME_SPAN_DAY, .limit = 1});
  fake_clock_advance (rig->clock, G_TIME_SPAN_HOUR);
  g_assert_cmpuint (rig_count (rig, "raise", SHOP), ==, 0);

  relay_caller_left (rig->relay, SHOP);
  fake_clock_advance (rig->clock, MINUTES (1));
  g_assert_cmpuint (rig_count (rig, "raise", SHOP), ==, 1);
}

static void
test_looking_at_the_inbox_calls_off_no_wake (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  g_auto (Call) call = {rig, SHOP};

  join (rig, SHOP, issue (rig, RELAY_NEVER), RELAY_TOPIC_WAKE);
  push (rig, OWN);
  push (rig, OWN);
  call_receive (&call, &(RelayReadOptions){.limit = 10});
  fake_clock_advance (rig->clock, MINUTES (1));
  g_assert_cmpuint (rig_count (rig, "wake", SHOP), ==, 2);
}

static void
test_person_is_not_asked_while_the_app_has_the_focus (void)
{
  g_autoptr (Rig) rig = rig_new (1);

  rig->focused = TRUE;
  join (rig, SHOP, issue (rig, MINUTES (15)), 0);
  fake_clock_advance (rig->clock, G_TIME_SPAN_HOUR);
  g_assert_cmpuint (rig_count (rig, "raise", SHOP), ==, 0);
}

static void
test_locked_keyring_has_its_own_alert (void)
{
  g_autoptr (Rig) rig = rig_new (1);

  join (rig, SHOP, issue (rig, RELAY_NEVER), 0);
  sign_in (rig, MAIL, issue (rig, RELAY_NEVER));
  rig_set_keyring_locked (rig, TRUE);
  rig_restart (rig);
  fake_clock_advance (rig->clock, MINUTES (1));
  g_assert_cmpuint (rig_count (rig, "raise-keyring", SHOP), ==, 1);
  g_assert_cmpuint (rig_count (rig, "raise-keyring", MAIL), ==, 0);
  g_assert_cmpuint (rig_count (rig, "raise", SHOP), ==, 0);

  rig_set_keyring_locked (rig, FALSE);
  fake_clock_advance (rig->clock, SECONDS (1));
  g_assert_cmpuint (rig_count (rig, "lower-keyring", SHOP), ==, 1);
}

static void
test_unheard_expiry_is_announced_at_the_next_call (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  RelaySignInOptions options = {.wake_for_credential = TRUE};

  g_assert_true (rig_sign_in (rig, SHOP, issue (rig, MINUTES (15)), &options, NULL));
  relay_note_call (rig->relay, SHOP, ":1.1", FALSE);
  relay_caller_left (rig->relay, ":1.1");
  fake_clock_advance (rig->clock, MINUTES (14) + SECONDS (10));
  g_assert_cmpuint (rig_count (rig, "expiring", SHOP), ==, 1);

  for (guint i = 0; i < 2; i++) {
    relay_note_call (rig->relay, SHOP, ":1.2", TRUE);
    fake_clock_advance (rig->clock, SECONDS (15));
    g_assert_cmpuint (rig_count (rig, "expiring", SHOP), ==, 2);
  }
  g_assert_cmpuint (rig_count (rig, "wake", SHOP), ==, 1);
}

/* Returns whether the person is asked, then or after a restart. */
static gboolean
is_asked_after (gint64 quiet_time, gboolean only_asks, gint64 lifetime)
{
  g_autoptr (Rig) rig = rig_new (1);
  Ticket *ticket = issue (rig, lifetime);

  join (rig, SHOP, ticket, 0);
  relay_note_call (rig->relay, SHOP, ":1.1", only_asks);
  relay_caller_left (rig->relay, ":1.1");
  fake_clock_advance (rig->clock, quiet_time);
  model_revoke (&rig->model, ticket);
  fake_clock_advance (rig->clock, G_TIME_SPAN_HOUR);
  rig_restart (rig);
  fake_clock_advance (rig->clock, G_TIME_SPAN_HOUR);
  assert_state (rig, SHOP, RELAY_STATE_NEEDS_CREDENTIAL, "");
  return rig_count (rig, "raise", SHOP) > 0;
}

static void
test_person_is_not_asked_after_a_logout (void)
{
  g_assert_false (is_asked_after (SECONDS (50), FALSE, RELAY_NEVER));
  g_assert_true (is_asked_after (SECONDS (70), FALSE, RELAY_NEVER));
  g_assert_true (is_asked_after (SECONDS (50), TRUE, RELAY_NEVER));
  g_assert_true (is_asked_after (SECONDS (50), FALSE, MINUTES (15)));
}

static void
test_logout_counts_for_its_session_alone (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  g_auto (Call) call = {rig, SHOP};
  Ticket *first = issue (rig, RELAY_NEVER);
  Ticket *second = issue (rig, RELAY_NEVER);

  join (rig, SHOP, first, 0);
  call_receive (&call, &(RelayReadOptions){.timeout = G_TIME_SPAN_DAY, .limit = 1});
  fake_clock_advance (rig->clock, G_TIME_SPAN_HOUR);
  model_revoke (&rig->model, first);
  fake_clock_advance (rig->clock, SECONDS (10));
  relay_caller_left (rig->relay, SHOP);
  fake_clock_advance (rig->clock, G_TIME_SPAN_HOUR);
  g_assert_cmpuint (rig_count (rig, "raise", SHOP), ==, 0);

  sign_in (rig, SHOP, second);
  model_revoke (&rig->model, second);
  fake_clock_advance (rig->clock, MINUTES (1));
  g_assert_cmpuint (rig_count (rig, "raise", SHOP), ==, 1);
}

static void
test_full_disk_has_one_alert (void)
{
  g_autoptr (Rig) rig = rig_new (1);

  join (rig, SHOP, issue (rig, RELAY_NEVER), 0);
  for (guint i = 0; i < 3; i++) {
    rig_set_disk_full (rig, TRUE);
    push (rig, OWN);
    fake_clock_advance (rig->clock, MINUTES (1));
    rig_set_disk_full (rig, FALSE);
    fake_clock_advance (rig->clock, SECONDS (5));
    assert_state (rig, SHOP, RELAY_STATE_CONNECTED, "");
  }
  g_assert_cmpuint (rig_count (rig, "raise-disk", SHOP), ==, 1);
  g_assert_cmpuint (rig_count (rig, "lower-disk", SHOP), ==, 0);
  fake_clock_advance (rig->clock, SECONDS (10));
  g_assert_cmpuint (rig_count (rig, "lower-disk", SHOP), ==, 1);
}

static const char *
get_last_fate (void)
{
  return ((const RelayFate *) g_list_last ((GList *) relay_log_get_fates ())->data)->fate;
}

static void
test_fate_waits_for_the_disk (void)
{
  g_autoptr (Rig) rig = rig_new (1);

  join (rig, SHOP, issue (rig, RELAY_NEVER), 0);
  rig_set_disk_full (rig, TRUE);
  push (rig, OWN);
  g_assert_cmpstr (get_last_fate (), ==, "not-stored");
  rig_set_disk_full (rig, FALSE);
  fake_clock_advance (rig->clock, SECONDS (3));
  g_assert_cmpstr (get_last_fate (), ==, "stored");
}

static void
test_date_in_the_future_counts_as_now (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  g_auto (RelayStatus) status = {0};

  join (rig, SHOP, issue (rig, RELAY_NEVER), 0);
  rig->clock->date += G_TIME_SPAN_DAY;
  push (rig, OWN);
  rig->clock->date -= G_TIME_SPAN_DAY;
  relay_get_status (rig->relay, SHOP, &status);
  g_assert_cmpint (status.counters.last_received, ==, rig->clock->now + rig->clock->date);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  trace_init ();
  g_test_add_func ("/core/wake/spaced-but-not-lost", test_wake_is_spaced_but_not_lost);
  g_test_add_func ("/core/wake/not-while-reading", test_reading_app_is_not_woken);
  g_test_add_func ("/core/wake/for-credential", test_wake_for_credential);
  g_test_add_func ("/core/person/asked-once", test_person_is_asked_once);
  g_test_add_func ("/core/person/not-while-the-app-runs",
                   test_person_is_not_asked_while_the_app_runs);
  g_test_add_func ("/core/wake/after-a-look", test_looking_at_the_inbox_calls_off_no_wake);
  g_test_add_func ("/core/person/not-while-focused",
                   test_person_is_not_asked_while_the_app_has_the_focus);
  g_test_add_func ("/core/person/locked-keyring", test_locked_keyring_has_its_own_alert);
  g_test_add_func ("/core/expiry/unheard", test_unheard_expiry_is_announced_at_the_next_call);
  g_test_add_func ("/core/person/not-after-a-logout", test_person_is_not_asked_after_a_logout);
  g_test_add_func ("/core/person/after-the-next-session", test_logout_counts_for_its_session_alone);
  g_test_add_func ("/core/person/full-disk", test_full_disk_has_one_alert);
  g_test_add_func ("/core/status/date-in-the-future", test_date_in_the_future_counts_as_now);
  g_test_add_func ("/core/fate/full-disk", test_fate_waits_for_the_disk);
  return g_test_run ();
}
