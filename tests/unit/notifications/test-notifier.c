/* The whole desktop, where a test needs to move the clock or break the disk. */
#include "desktop-rig.h"
#include "notifications/tray.h"

static void
test_no_timer_when_idle (Fixture *f, gconstpointer data)
{
  g_assert_false (relay_desktop_is_busy (f->desktop));
  g_assert_cmpint (fake_clock_next_due (f->rig.time), ==, RELAY_NEVER);
  add (f, SHOP, "'body':'a'");
  g_assert_true (relay_desktop_is_busy (f->desktop));
  settle (f);
  g_assert_cmpstr (f->shown->str, ==, "a");
  g_assert_cmpint (fake_clock_next_due (f->rig.time), ==, RELAY_NEVER);
}

static void
test_refusing_server (Fixture *f, gconstpointer data)
{
  f->refusing = TRUE;
  add (f, SHOP, "'body':'a'");
  add (f, SHOP, "'body':'b'");
  for (guint tries = 1; tries <= 4; tries++) {
    GTimeSpan pause = wait_for_pause (f);

    g_assert_cmpuint (f->refused, ==, tries);
    g_assert_cmpint (pause, ==, SECOND << (tries - 1));
    f->rig.time->now += pause;
  }
  f->refusing = FALSE;
  settle (f);
  g_assert_cmpstr (f->shown->str, ==, "ab");
}

static void
test_it_waits_for_a_server (Fixture *f, gconstpointer data)
{
  stop_server (f);
  add (f, SHOP, "'body':'a'");
  wait_for_pause (f);
  start_server (f);
  settle (f);
  g_assert_cmpstr (f->shown->str, ==, "a");
}

static void
test_failing_disk (Fixture *f, gconstpointer data)
{
  add_and_hold (f, "'body':'a'");
  add (f, SHOP, "'body':'b'");
  rig_fail_writes (&f->rig, TRUE);
  answer_notify (f, f->held);
  settle (f);
  for (guint tries = 0; tries < 4; tries++) {
    g_assert_cmpint (wait_for_pause (f), ==, SECOND << tries);
    f->rig.time->now += SECOND << tries;
  }
  rig_fail_writes (&f->rig, FALSE);
  settle (f);
  g_assert_cmpint (rig_query (&f->rig, "SELECT count (*) FROM notice WHERE server_id"), ==, 2);
  start_desktop (f);
  settle (f);
  g_assert_cmpstr (f->shown->str, ==, "ab");
}

static void
test_apps_take_turns (Fixture *f, gconstpointer data)
{
  for (guint i = 0; i < 3; i++) {
    add (f, SHOP, "'body':'s'");
    add (f, MAIL, "'body':'m'");
  }
  settle (f);
  g_assert_cmpstr (f->shown->str, ==, "smsmsm");
}

static void
test_never_closed (Fixture *f, gconstpointer data)
{
  for (guint i = 0; i < RELAY_MAX_SHOWN + 10; i++) {
    add (f, SHOP, "'body':'a'");
    settle (f);
    f->rig.time->now += 10 * SECOND;
  }
  RUN_UNTIL (&f->rig, f->closed == 10);
  g_assert_cmpint (rig_query (&f->rig, "SELECT count (*) FROM notice"), ==, RELAY_MAX_SHOWN);
  g_assert_cmpint (rig_query (&f->rig, "SELECT min (server_id) FROM notice"), ==, 11);
}

static void
test_click_overtakes_the_reply (Fixture *f, gconstpointer data)
{
  add (f, SHOP, "'body':'old','tag':'t'");
  add (f, SHOP, "'body':'other'");
  settle (f);
  add_and_hold (f, "'body':'new','tag':'t'");
  click (f, 1);
  click (f, 2);
  /* A click on any other notification does not wait for the server. */
  RUN_UNTIL (&f->rig, strstr (f->entries->str, "other"));
  answer_notify (f, f->held);
  RUN_UNTIL (&f->rig, strstr (f->entries->str, "new"));
  g_assert_null (strstr (f->entries->str, "old"));
}

static void
test_withdrawn_while_posted (Fixture *f, gconstpointer data)
{
  add_and_hold (f, "'body':'a','tag':'t'");
  relay_desktop_withdraw (f->desktop, SHOP, NULL);
  answer_notify (f, f->held);
  RUN_UNTIL (&f->rig, f->closed == 1);
  g_assert_cmpint (rig_query (&f->rig, "SELECT count (*) FROM notice"), ==, 0);
}

static void
test_count_outlives_a_restart (Fixture *f, gconstpointer data)
{
  for (guint run = 0; run < 2; run++) {
    for (guint i = 0; i < 8; i++)
      add (f, SHOP, "'body':'.'");
    start_desktop (f);
    settle (f);
  }
  g_assert_cmpstr (f->shown->str, ==, ".....3 more notifications.....6 more notifications");
  g_assert_cmpuint (f->last_id, ==, 11);
}

static void
show_with_reply (Fixture *f)
{
  static const RelayButton reply = {"reply", "Reply", .reply = TRUE, .placeholder = ""};

  g_assert_true (relay_desktop_set_buttons (f->desktop, SHOP, "chat", &reply, 1, NULL));
  add (f, SHOP, "'body':'Lunch?','action':'chat','tag':'t'");
  RUN_UNTIL (&f->rig, rig_query (&f->rig, "SELECT server_id FROM notice") == 1);
}

static void
test_reply_waits_for_the_disk (Fixture *f, gconstpointer data)
{
  show_with_reply (f);
  rig_fail_writes (&f->rig, TRUE);
  report (f, "NotificationReplied", 1, "Yes");
  f->rig.time->now += wait_for_pause (f);
  f->rig.time->now += wait_for_pause (f);
  g_assert_cmpuint (f->closed, ==, 0);

  rig_fail_writes (&f->rig, FALSE);
  RUN_UNTIL (&f->rig, f->closed == 1);
  g_assert_true (g_str_has_suffix (f->entries->str, "Yes"));
  g_assert_cmpint (rig_query (&f->rig, "SELECT count (*) FROM entry"), ==, 1);
}

static void
test_reply_outlasts_a_failed_read (Fixture *f, gconstpointer data)
{
  show_with_reply (f);
  rig_query (&f->rig, "ALTER TABLE notice RENAME payload TO unreadable");
  report (f, "NotificationReplied", 1, "Yes");
  f->rig.time->now += wait_for_pause (f);
  wait_for_pause (f);
  g_assert_cmpuint (f->closed, ==, 0);

  rig_query (&f->rig, "ALTER TABLE notice RENAME unreadable TO payload");
  f->rig.time->now += G_TIME_SPAN_MINUTE;
  RUN_UNTIL (&f->rig, f->closed == 1);
  g_assert_true (g_str_has_suffix (f->entries->str, "Yes"));
}

static void
test_an_id_is_stored_before_the_next_post (Fixture *f, gconstpointer data)
{
  GDBusMethodInvocation *first;

  add_and_hold (f, "'body':'a'");
  first = g_steal_pointer (&f->held);
  add (f, SHOP, "'body':'b'");
  f->holding = TRUE;
  answer_notify (f, first);
  RUN_UNTIL (&f->rig, f->held != NULL);
  g_assert_cmpint (rig_query (&f->rig, "SELECT max (server_id) FROM notice"), ==, 1);
  answer_notify (f, f->held);
  settle (f);
}

static void
test_plasma_leaves_time_to_finish_a_reply (Fixture *f, gconstpointer data)
{
  f->name = "Plasma";
  show_with_reply (f);
  f->rig.time->now += 5 * SECOND;
  add (f, SHOP, "'body':'At one?','action':'chat','tag':'t'");
  RUN_UNTIL (&f->rig, rig_query (&f->rig, "SELECT max (server_id) FROM notice") == 2);
  g_assert_cmpint (wait_for_pause (f), ==, RELAY_TYPING_TIME);
  g_assert_cmpuint (f->closed, ==, 0);
  f->rig.time->now += RELAY_TYPING_TIME;
  RUN_UNTIL (&f->rig, f->closed == 1);
  relay_desktop_withdraw (f->desktop, SHOP, NULL);
}

static void
test_reply_crosses_a_withdrawal (Fixture *f, gconstpointer data)
{
  show_with_reply (f);
  relay_desktop_withdraw (f->desktop, SHOP, NULL);
  report (f, "NotificationReplied", 1, "Yes");
  RUN_UNTIL (&f->rig, g_str_has_suffix (f->entries->str, "Yes"));
}

static void
test_reply_crosses_a_replacement (Fixture *f, gconstpointer data)
{
  show_with_reply (f);
  add_and_hold (f, "'body':'No buttons','tag':'t'");
  report (f, "NotificationReplied", 1, "Yes");
  answer_notify (f, f->held);
  RUN_UNTIL (&f->rig, g_str_has_suffix (f->entries->str, "Yes"));
  g_assert_nonnull (strstr (f->entries->str, "Lunch?"));
}

static void
test_timed_mute_follows_the_wall_clock (Fixture *f, gconstpointer data)
{
  RelayDesktopStatus status;

  add (f, SHOP, "'body':'waiting'");
  g_assert_true (relay_desktop_set_muted (f->desktop, SHOP, TRUE, 3600, NULL));
  g_assert_cmpint (ABS (wait_for_pause (f) - G_TIME_SPAN_HOUR), <, SECOND);
  add (f, SHOP, "'body':'muted'");

  f->rig.time->date += 2 * G_TIME_SPAN_HOUR;
  f->desktop->resumed (f->desktop);
  settle (f);
  f->desktop->read_status (f->desktop, SHOP, &status);
  g_assert_cmpuint (f->status_changes, ==, 2);
  g_assert_false (status.muted);
  add (f, SHOP, "'body':'loud'");
  settle (f);
  g_assert_cmpstr (f->shown->str, ==, "loud");
}

static void
test_crashing_one_is_given_up (Fixture *f, gconstpointer data)
{
  add (f, SHOP, "'body':'twice'");
  /* The desktop has no connector, so fetching this would crash. */
  add (f, SHOP, "'body':'once,','image':'http://127.0.0.1/'");
  g_clear_pointer (&f->desktop, relay_desktop_free);
  rig_query (&f->rig, "UPDATE notice SET crashes = 3 - id");

  f->holding = TRUE;
  start_desktop (f);
  RUN_UNTIL (&f->rig, f->held != NULL);
  g_assert_cmpint (rig_query (&f->rig, "SELECT crashes FROM notice WHERE id = 2"), ==,
                   RELAY_CRASHES_BEFORE_GIVING_UP);
  f->holding = FALSE;
  answer_notify (f, f->held);
  settle (f);
  g_assert_cmpstr (f->shown->str, ==, "once,1 more notification");
  g_assert_cmpint (rig_query (&f->rig, "SELECT max (crashes) FROM notice"), ==, 0);
}

static void
test_one_keyring_alert_for_all_apps (Fixture *f, gconstpointer data)
{
  f->desktop->set_alert (f->desktop, SHOP, RELAY_ALERT_KEYRING_LOCKED, TRUE);
  f->desktop->set_alert (f->desktop, MAIL, RELAY_ALERT_KEYRING_LOCKED, TRUE);
  settle (f);
  f->desktop->set_alert (f->desktop, SHOP, RELAY_ALERT_KEYRING_LOCKED, FALSE);
  click (f, 1);
  RUN_UNTIL (&f->rig, f->unlock_requests == 1 && f->closed == 1);
  g_assert_cmpuint (f->last_id, ==, 1);

  f->desktop->set_alert (f->desktop, MAIL, RELAY_ALERT_KEYRING_LOCKED, FALSE);
  f->desktop->set_alert (f->desktop, MAIL, RELAY_ALERT_KEYRING_LOCKED, TRUE);
  settle (f);
  f->desktop->signed_out (f->desktop, MAIL);
  RUN_UNTIL (&f->rig, f->closed == 2);
}

static void
ask_to_sign_in (Fixture *f)
{
  start_desktop (f);
  f->desktop->set_alert (f->desktop, SHOP, RELAY_ALERT_SIGN_IN, TRUE);
  fake_clock_advance (f->rig.time, 0);
  /* This is shown after the request, if there is one. */
  add (f, MAIL, "'body':'.'");
  settle (f);
}

static void
log_in_again (Fixture *f)
{
  g_clear_pointer (&f->desktop, relay_desktop_free);
  stop_server (f);
  start_server (f);
  g_string_truncate (f->shown, 0);
  f->last_id = 0;
}

#define SIGN_IN_STATE "SELECT state FROM notice WHERE topic ISNULL"
#define SIGN_IN_ID "SELECT server_id FROM notice WHERE topic ISNULL"

static void
test_sign_in_alert_comes_once_a_login (Fixture *f, gconstpointer data)
{
  g_assert_true (relay_desktop_set_muted (f->desktop, SHOP, TRUE, 0, NULL));
  ask_to_sign_in (f);
  g_assert_cmpuint (f->last_id, ==, 1);
  g_assert_true (relay_desktop_set_muted (f->desktop, SHOP, FALSE, 0, NULL));

  for (guint login = 0; login < 2; login++) {
    log_in_again (f);
    ask_to_sign_in (f);
    report_closed (f, rig_query (&f->rig, SIGN_IN_ID), RELAY_CLOSE_EXPIRED);
    RUN_UNTIL (&f->rig, rig_query (&f->rig, SIGN_IN_STATE) == RELAY_NOTIFICATION_EXPIRED);
    ask_to_sign_in (f);
    g_assert_cmpuint (f->last_id, ==, 3);
  }
  f->desktop->set_alert (f->desktop, SHOP, RELAY_ALERT_SIGN_IN, FALSE);
  RUN_UNTIL (&f->rig, f->closed == 1);
}

static void
test_sign_in_alert_ends_when_dismissed (Fixture *f, gconstpointer data)
{
  ask_to_sign_in (f);
  report_closed (f, rig_query (&f->rig, SIGN_IN_ID), RELAY_CLOSE_DISMISSED);
  RUN_UNTIL (&f->rig, rig_query (&f->rig, SIGN_IN_ID) == 0);
  log_in_again (f);
  ask_to_sign_in (f);
  g_assert_cmpstr (f->shown->str, ==, ".");
}

static void
test_a_notice_comes_once_for_each_text (Fixture *f, gconstpointer data)
{
  static const char *const bodies[] = {"a", "a", "b", "b"};

  for (gsize i = 0; i < G_N_ELEMENTS (bodies); i++) {
    f->desktop->set_notice (f->desktop, "key", "Title", bodies[i]);
    settle (f);
  }
  g_assert_cmpstr (f->shown->str, ==, "ab");
  f->desktop->set_notice (f->desktop, "key", NULL, NULL);
  RUN_UNTIL (&f->rig, f->closed == 2);
}

static void
test_one_disk_alert_for_all_apps (Fixture *f, gconstpointer data)
{
  rig_fail_writes (&f->rig, TRUE);
  f->desktop->set_alert (f->desktop, SHOP, RELAY_ALERT_DISK_FULL, TRUE);
  f->desktop->set_alert (f->desktop, MAIL, RELAY_ALERT_DISK_FULL, TRUE);
  settle (f);
  f->desktop->set_alert (f->desktop, SHOP, RELAY_ALERT_DISK_FULL, FALSE);
  f->desktop->set_alert (f->desktop, MAIL, RELAY_ALERT_DISK_FULL, FALSE);
  RUN_UNTIL (&f->rig, f->closed == 1);
  g_assert_cmpuint (f->last_id, ==, 1);
}

static void
test_an_ended_session_clears_the_screen (Fixture *f, gconstpointer data)
{
  RelayDesktopStatus status;

  f->desktop->set_alert (f->desktop, SHOP, RELAY_ALERT_SIGN_IN, TRUE);
  for (guint i = 0; i < 6; i++)
    add (f, SHOP, "'body':'a','badge':3");
  RUN_UNTIL (&f->rig, rig_query (&f->rig, "SELECT count (*) FROM notice WHERE server_id") == 7);
  g_assert_true (relay_desktop_set_muted (f->desktop, SHOP, TRUE, 0, NULL));
  f->desktop->session_ended (f->desktop, SHOP);
  RUN_UNTIL (&f->rig, f->closed == 6);
  g_assert_cmpint (rig_query (&f->rig, "SELECT count (*) FROM notice"), ==, 1);

  start_desktop (f);
  f->desktop->read_status (f->desktop, SHOP, &status);
  g_assert_true (status.badge == 0 && status.muted);
  f->desktop->signed_in (f->desktop, SHOP, RELAY_OTHER_USER);
  f->desktop->read_status (f->desktop, SHOP, &status);
  g_assert_false (status.muted);
}

#define ADD(path, test) g_test_add ("/desktop/" path, Fixture, NULL, set_up, test, tear_down)

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD ("no-timer-when-idle", test_no_timer_when_idle);
  ADD ("refusing-server", test_refusing_server);
  ADD ("it-waits-for-a-server", test_it_waits_for_a_server);
  ADD ("failing-disk", test_failing_disk);
  ADD ("apps-take-turns", test_apps_take_turns);
  ADD ("never-closed", test_never_closed);
  ADD ("click-overtakes-the-reply", test_click_overtakes_the_reply);
  ADD ("withdrawn-while-posted", test_withdrawn_while_posted);
  ADD ("count-outlives-a-restart", test_count_outlives_a_restart);
  ADD ("reply-waits-for-the-disk", test_reply_waits_for_the_disk);
  ADD ("reply-crosses-a-withdrawal", test_reply_crosses_a_withdrawal);
  ADD ("reply-crosses-a-replacement", test_reply_crosses_a_replacement);
  ADD ("timed-mute-follows-the-wall-clock", test_timed_mute_follows_the_wall_clock);
  ADD ("crashing-one-is-given-up", test_crashing_one_is_given_up);
  ADD ("one-keyring-alert-for-all-apps", test_one_keyring_alert_for_all_apps);
  ADD ("reply-outlasts-a-failed-read", test_reply_outlasts_a_failed_read);
  ADD ("an-id-is-stored-before-the-next-post", test_an_id_is_stored_before_the_next_post);
  ADD ("plasma-leaves-time-to-finish-a-reply", test_plasma_leaves_time_to_finish_a_reply);
  ADD ("sign-in-alert-comes-once-a-login", test_sign_in_alert_comes_once_a_login);
  ADD ("sign-in-alert-ends-when-dismissed", test_sign_in_alert_ends_when_dismissed);
  ADD ("a-notice-comes-once-for-each-text", test_a_notice_comes_once_for_each_text);
  ADD ("one-disk-alert-for-all-apps", test_one_disk_alert_for_all_apps);
  ADD ("an-ended-session-clears-the-screen", test_an_ended_session_clears_the_screen);
  return rig_run_tests ();
}
