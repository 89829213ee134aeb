/* Order, summaries and retries. */
#include "queue-rig.h"

static void
use_up_rate_limit (Fixture *f)
{
  add (f, 5, "'body':'a'");
  g_assert_cmpstr (show_all (f), ==, "a,a,a,a,a");
}

static void
test_summary (Fixture *f, gconstpointer data)
{
  use_up_rate_limit (f);
  add (f, 1, "'body':'b'");
  g_assert_cmpstr (show_all (f), ==, "1 more notification");

  f->rig.time->now += SECOND - 1;
  add (f, 40, "'body':'c'");
  g_assert_cmpstr (show_all (f), ==, "");
  g_assert_cmpint (f->wake_at, ==, f->rig.time->now + 1);
  f->rig.time->now++;
  g_assert_cmpstr (show_all (f), ==, "41 more notifications");
  g_assert_cmpuint (f->last_id, ==, 6);
  g_assert_cmpint (f->wake_at, ==, RELAY_NEVER);
  g_assert_false (relay_queue_has_work (f->queue));
}

static void
test_window_slides (Fixture *f, gconstpointer data)
{
  add (f, 2, "'body':'a'");
  show_all (f);
  f->rig.time->now += 9 * SECOND;
  add (f, 3, "'body':'b'");
  g_assert_cmpstr (show_all (f), ==, "b,b,b");
  f->rig.time->now += SECOND;
  add (f, 3, "'body':'c'");
  g_assert_cmpstr (show_all (f), ==, "c,c,1 more notification");
}

static void
test_slow_posts_let_no_flood_through (Fixture *f, gconstpointer data)
{
  RelayNotification *next;

  add (f, 100, "'body':'a'");
  while ((next = take (f)) != NULL) {
    accept_post (f, next);
    f->rig.time->now += 9 * SECOND;
  }
  g_assert_cmpstr (f->log->str, ==, "a,a,a,a,a,95 more notifications");
}

static void
test_count_starts_over (Fixture *f, gconstpointer data)
{
  add (f, 8, "'body':'a'");
  g_assert_cmpstr (show_all (f), ==, "a,a,a,a,a,3 more notifications");
  dismiss_all (f);
  f->rig.time->now += SECOND;
  add (f, 2, "'body':'b'");
  g_assert_cmpstr (show_all (f), ==, "2 more notifications");
}

static void
test_summary_counts_while_posted (Fixture *f, gconstpointer data)
{
  RelayNotification *summary;

  use_up_rate_limit (f);
  add (f, 3, "'body':'b'");
  summary = take (f);
  add (f, 100, "'body':'c'");
  accept_post (f, summary);
  f->rig.time->now += SECOND;
  g_assert_cmpstr (show_all (f), ==, "103 more notifications");
}

static void
test_no_commit_for_each_counted (Fixture *f, gconstpointer data)
{
  add (f, 6, "'body':'a'");
  show_all (f);
  for (guint i = 0; i < 50; i++) {
    add (f, 1, "'body':'b'");
    show_all (f);
    g_assert_false (relay_app_policy_is_dirty (f->app));
  }
}

static void
test_no_statement_for_each_message (Fixture *f, gconstpointer data)
{
  gint64 changes = rig_query (&f->rig, "SELECT total_changes ()");

  add (f, 1000, "'body':'a','badge':3");
  add (f, 1000, "'body':'b','tag':'t','critical':true");
  g_assert_cmpint (rig_query (&f->rig, "SELECT total_changes ()") - changes, <, 50);
}

static void
test_failed_batch_leaves_no_trace (Fixture *f, gconstpointer data)
{
  add (f, 7, "'body':'a'");
  rig_fail_writes (&f->rig, TRUE);
  g_assert_false (add (f, 100, "'body':'b','badge':3"));
  rig_fail_writes (&f->rig, FALSE);
  save (f);
  g_assert_cmpstr (show_all (f), ==, "a,a,a,a,a,2 more notifications");
  g_assert_cmpuint (relay_app_policy_get_badge (f->app), ==, 0);
}

static void
test_last_text_of_a_tag (Fixture *f, gconstpointer data)
{
  for (guint step = 1; step <= 14; step++) {
    g_autofree char *members = g_strdup_printf ("'body':'%u','tag':'t'", step);

    f->rig.time->now += SECOND / 10;
    add (f, 1, members);
    g_assert_cmpint (*show_all (f) != '\0', ==, step <= 10);
  }
  g_assert_cmpint (f->wake_at, ==, f->rig.time->now + RELAY_REPLACEMENT_TIMEOUT);
  f->rig.time->now = f->wake_at;
  g_assert_cmpstr (show_all (f), ==, "14");
  g_assert_cmpuint (f->last_id, ==, 1);
}

static void
test_replacement_of_a_counted_one (Fixture *f, gconstpointer data)
{
  use_up_rate_limit (f);
  add (f, 1, "'body':'first','tag':'t'");
  add (f, 1, "'body':'b'");
  g_assert_cmpstr (show_all (f), ==, "2 more notifications");
  f->rig.time->now += SECOND;
  add (f, 3, "'body':'last','tag':'t'");
  g_assert_cmpstr (show_all (f), ==, "last,1 more notification");
}

static void
test_last_text_behind_a_full_queue (Fixture *f, gconstpointer data)
{
  add (f, 30, "'body':'a'");
  show_all (f);
  add (f, 30, "'body':'b'");
  add (f, 4, "'body':'early','tag':'t'");
  add (f, 1, "'body':'last','tag':'t'");
  g_assert_cmpstr (show_all (f), ==, "last");
  f->rig.time->now += SECOND;
  g_assert_cmpstr (show_all (f), ==, "55 more notifications");
}

static void
add_tags (Fixture *f, guint first, guint end, guint times)
{
  for (guint tag = first; tag < end; tag++) {
    g_autofree char *members = g_strdup_printf ("'body':'%u','tag':'%u'", tag, tag);

    add (f, times, members);
  }
}

static void
test_repeated_tags_are_limited (Fixture *f, gconstpointer data)
{
  add_tags (f, 0, 40, 2);
  g_assert_cmpint (rig_query (&f->rig, "SELECT count (*) FROM notice"), ==,
                   RELAY_MAX_WAITING_NOTIFICATIONS);
  g_assert_cmpstr (show_all (f), ==, "0,1,2,3,4,5,6,7,8,9,30 more notifications");

  /* Those on screen are all updated, and the others stay counted, once each. */
  add_tags (f, 0, 40, 3);
  g_assert_cmpstr (show_all (f), ==, "0,1,2,3,4");
  f->rig.time->now += RELAY_REPLACEMENT_TIMEOUT;
  g_assert_cmpstr (show_all (f), ==, "5,6,7,8,9");
  g_assert_cmpuint (f->last_id, ==, 11);
  g_assert_cmpuint (dismiss_all (f), ==, 40);
}

static void
test_updates_of_a_counted_tag_leave_the_summary (Fixture *f, gconstpointer data)
{
  add_tags (f, 0, 11, 2);
  show_all (f);
  for (guint i = 0; i < 8; i++) {
    f->rig.time->now += SECOND / 2;
    add_tags (f, 10, 11, 1);
    g_assert_cmpstr (show_all (f), ==, "");
  }
  g_assert_cmpuint (dismiss_all (f), ==, 11);
}

static void
test_replacement_outlasts_what_it_replaces (Fixture *f, gconstpointer data)
{
  add_tags (f, 0, 10, 2);
  show_all (f);
  add_tags (f, 0, 6, 1);
  show_all (f);
  dismiss_all (f);
  add (f, 1, "'body':'last','tag':'5'");
  f->rig.time->now += RELAY_REPLACEMENT_TIMEOUT;
  g_assert_cmpstr (show_all (f), ==, "last");
}

static void
test_withdrawing_topics_lowers_the_count (Fixture *f, gconstpointer data)
{
  use_up_rate_limit (f);
  add (f, 1, "'body':'b','tag':'t'");
  f->topic = "dev";
  add (f, 30, "'body':'c'");
  g_assert_cmpstr (show_all (f), ==, "31 more notifications");
  f->rig.time->now += SECOND;
  withdraw (f, RELAY_MATCH_TAG, "other");
  g_assert_cmpstr (show_all (f), ==, "");
  withdraw (f, RELAY_MATCH_TOPIC, "dev");
  g_assert_cmpstr (show_all (f), ==, "1 more notification");
  withdraw (f, RELAY_MATCH_TOPIC, "news");
  g_assert_cmpstr (show_all (f), ==, "");
  g_assert_cmpuint (dismiss_all (f), ==, 0);
}

static void
assert_summary (Fixture *f, const char *title, const char *body)
{
  f->rig.time->now += SECOND;
  g_assert_cmpstr (show_all (f), ==, body);
  g_assert_cmpstr (f->content->summary, ==, title);
}

static void
test_summary_has_the_newest_title (Fixture *f, gconstpointer data)
{
  use_up_rate_limit (f);
  /* The first of these wait in full, and are counted after the last. */
  add (f, 20, "'title':'Ann'");
  add (f, 1, "'title':'Bob','tag':'bob'");
  f->id = "m1";
  add (f, 1, "'title':'Cem'");
  assert_summary (f, "Cem", "22 more notifications");
  withdraw (f, RELAY_MATCH_MESSAGE_ID, "m1");
  assert_summary (f, "Bob", "21 more notifications");
  withdraw (f, RELAY_MATCH_TAG, "bob");
  assert_summary (f, "Ann", "20 more notifications");
}

static void
test_the_last_counted_tags_can_be_withdrawn (Fixture *f, gconstpointer data)
{
  use_up_rate_limit (f);
  add_tags (f, 0, 65, 1);
  add (f, 200, "'body':'b'");
  assert_summary (f, SHOP, "265 more notifications");
  withdraw (f, RELAY_MATCH_TAG, "0");
  withdraw (f, RELAY_MATCH_TAG, "1");
  add (f, 1, "'tag':'64'");
  assert_summary (f, SHOP, "263 more notifications");
}

static void
test_emptied_summary_closes (Fixture *f, gconstpointer data)
{
  use_up_rate_limit (f);
  add_tags (f, 0, 1, 1);
  assert_summary (f, SHOP, "1 more notification");
  withdraw (f, RELAY_MATCH_TAG, "0");
  g_assert_cmpstr (show_all (f), ==, "");
  g_assert_cmpuint (dismiss_all (f), ==, 5);
}

/* Adds a message whose id says that it was sent so many seconds ago, and shows what comes of it. */
static const char *
send_late (Fixture *f, const char *topic, gint64 age, const char *members)
{
  gint64 second = (f->rig.time->now + f->rig.time->date) / SECOND - age;
  g_autofree char *id = g_strdup_printf ("%08x000a1b2c3d4e", (guint) second);

  f->topic = topic;
  f->id = id;
  add (f, 1, members);
  f->id = NULL;
  return show_all (f);
}

static void
test_later_id_decides_between_topics (Fixture *f, gconstpointer data)
{
  g_assert_cmpstr (send_late (f, "own", 10, "'tag':'read','badge':0"), ==, "");
  g_assert_cmpstr (send_late (f, "room", 20, "'body':'a','tag':'read','badge':1"), ==, "");
  g_assert_cmpuint (relay_app_policy_get_badge (f->app), ==, 0);

  g_assert_cmpstr (send_late (f, "room", 5, "'body':'b','tag':'read','badge':2"), ==, "b");
  g_assert_cmpstr (send_late (f, "own", 8, "'tag':'read','badge':0"), ==, "");
  g_assert_cmpuint (relay_app_policy_get_badge (f->app), ==, 2);
  g_assert_cmpuint (dismiss_all (f), ==, 1);
}

static void
test_otherwise_arrival_decides (Fixture *f, gconstpointer data)
{
  send_late (f, "room", 10, "'body':'a','tag':'t'");
  g_assert_cmpstr (send_late (f, "room", 20, "'body':'same topic','tag':'t'"), ==, "same topic");
  g_assert_cmpstr (send_late (f, "own", 9 * 86400L, "'body':'no date','tag':'t'"), ==, "no date");
  send_late (f, "room", -86400, "'body':'future','tag':'t'");
  g_assert_cmpstr (send_late (f, "own", 30, "'body':'last','tag':'t'"), ==, "last");
}

static void
test_a_wrong_date_drops_nothing (Fixture *f, gconstpointer data)
{
  add (f, 20, "'body':'a'");
  f->rig.time->now += 2 * G_TIME_SPAN_HOUR;
  f->rig.time->date += 1000 * G_TIME_SPAN_DAY;
  g_assert_true (relay_queue_wait_for_server (f->queue, &f->wake_at));
  f->rig.time->date -= 1000 * G_TIME_SPAN_DAY;
  g_assert_cmpstr (show_all (f), ==, "a,a,a,a,a,15 more notifications");
}

static void
test_twin_delays_no_other (Fixture *f, gconstpointer data)
{
  add (f, 1, "'body':'twin'");
  add (f, 1, "'body':'other'");
  fail_post (f, "org.freedesktop.Notifications.Error.ExcessNotificationGeneration");
  g_assert_cmpstr (show_all (f), ==, "other");
  g_assert_cmpint (f->wake_at, ==, f->rig.time->now + SECOND);
  f->rig.time->now = f->wake_at;
  g_assert_cmpstr (show_all (f), ==, "twin");
}

static void
test_replaced_during_a_failed_post (Fixture *f, gconstpointer data)
{
  g_autoptr (GError) error = g_error_new_literal (G_IO_ERROR, G_IO_ERROR_FAILED, "Not now");
  RelayNotification *old;

  add (f, 1, "'body':'old','tag':'t'");
  old = take (f);
  add (f, 1, "'body':'new','tag':'t'");
  relay_queue_end_post (f->queue, old, NULL, &(RelayPostResult){.error = error});
  f->rig.time->now += SECOND;
  g_assert_cmpstr (show_all (f), ==, "new");
}

static void
test_extra_rate_limit (Fixture *f, gconstpointer data)
{
  add (f, 1, "'body':'old','tag':'t'");
  add (f, 4, "'body':'a'");
  show_all (f);

  add (f, 100, "'body':'b'");
  add (f, 1, "'body':'new','tag':'t'");
  add (f, 1, "'body':'first of its tag','tag':'u'");
  add (f, 6, "'body':'!','critical':true");
  g_assert_cmpstr (show_all (f), ==, "new,!,!,!,!,103 more notifications");
}

static void
test_sign_in_is_never_counted (Fixture *f, gconstpointer data)
{
  add (f, 100, "'body':'!','critical':true");
  show_all (f);
  add (f, 100, "'body':'a'");
  relay_app_policy_set_sign_in_due (f->app, TRUE);
  relay_app_policy_reconcile (f->app, &f->wake_at);
  g_assert_true (g_str_has_prefix (show_all (f), "Until then"));
}

static void
test_newest_of_a_tag (Fixture *f, gconstpointer data)
{
  add (f, 1, "'body':'old','tag':'t'");
  refuse_post (f);
  add (f, 1, "'body':'other'");
  add (f, 30, "'body':'newer','tag':'t'");
  add (f, 1, "'body':'newest','tag':'t'");
  f->rig.time->now = f->wake_at;
  g_assert_cmpstr (show_all (f), ==, "other,newest");
}

static void
test_backlog (Fixture *f, gconstpointer data)
{
  add (f, 100000, "'body':'a'");
  g_assert_cmpint (rig_query (&f->rig, "SELECT count (*) FROM notice"), ==,
                   RELAY_MAX_WAITING_NOTIFICATIONS);
  refuse_post (f);
  f->rig.time->now += 23 * G_TIME_SPAN_HOUR;
  g_assert_cmpstr (show_all (f), ==, "a,a,a,a,a,99995 more notifications");
}

static void
test_a_day_at_most (Fixture *f, gconstpointer data)
{
  add (f, 100, "'body':'a'");
  refuse_post (f);
  f->rig.time->now += G_TIME_SPAN_DAY + 1;
  g_assert_cmpstr (show_all (f), ==, "");
  save (f);
  g_assert_cmpint (rig_query (&f->rig, "SELECT count (*) FROM notice"), ==, 0);
  g_assert_cmpint (rig_query (&f->rig, "SELECT count (*) FROM notification_count"), ==, 0);
  use_up_rate_limit (f);
}

static void
test_back_off (Fixture *f, gconstpointer data)
{
  static const gint64 seconds[] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300, 300};

  add (f, 1, "'body':'a'");
  for (gsize i = 0; i < G_N_ELEMENTS (seconds); i++) {
    refuse_post (f);
    add (f, 1, "'body':'b','tag':'t'");
    g_assert_null (take (f));
    g_assert_cmpint (f->wake_at - f->rig.time->now, ==, seconds[i] * SECOND);
    f->rig.time->now = f->wake_at;
  }
  refuse_post (f);
  relay_queue_retry_now (f->queue);
  g_assert_cmpstr (show_all (f), ==, "a,b");
}

static void
test_no_back_off_after_time_out (Fixture *f, gconstpointer data)
{
  g_autoptr (GError) error = g_error_new_literal (G_IO_ERROR, G_IO_ERROR_TIMED_OUT, "Hung");

  add (f, 1, "'body':'a'");
  for (guint i = 0; i < 10; i++) {
    relay_queue_end_post (f->queue, take (f), NULL, &(RelayPostResult){.error = error});
    g_assert_null (take (f));
    f->rig.time->now += SECOND;
  }
  g_assert_cmpstr (show_all (f), ==, "a");
}

static void
test_refused_one_lets_others_pass (Fixture *f, gconstpointer data)
{
  add (f, 1, "'body':'a'");
  add (f, 1, "'body':'b'");
  for (guint i = 0; i < 6; i++) {
    refuse_post (f);
    f->rig.time->now = f->wake_at;
  }
  g_assert_cmpstr (f->log->str, ==, "a,a,a,a,a,a");
  g_assert_cmpstr (show_all (f), ==, "b,a");
}

/* Whatever the traffic, each message is shown or counted, once. */
static void
test_every_message_is_accounted_for (Fixture *f, gconstpointer data)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (5);
  RelayNotification *posting = NULL;
  guint64 added = 0;
  guint64 accounted = 0;

  for (guint round = 0; round < 300 || relay_queue_has_work (f->queue); round++) {
    guint count = round < 300 ? 1U << g_rand_int_range (random, 0, 6) : 0;

    if (count > 0 && g_rand_boolean (random)) {
      add (f, count, g_rand_boolean (random) ? "'body':'a'" : "'body':'!','critical':true");
      added += count;
    }
    if (posting != NULL && g_rand_int_range (random, 0, 4) > 0)
      accept_post (f, g_steal_pointer (&posting));
    f->rig.time->now += g_rand_int_range (random, 0, SECOND);
    if (posting == NULL && round % 10 == 0)
      accounted += dismiss_all (f);
    if (posting == NULL)
      posting = take (f);
  }
  g_assert_cmpuint (accounted + dismiss_all (f), ==, added);
}

#define ADD(path, test) g_test_add ("/queue/" path, Fixture, NULL, set_up, test, tear_down)

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD ("summary", test_summary);
  ADD ("window-slides", test_window_slides);
  ADD ("slow-posts-let-no-flood-through", test_slow_posts_let_no_flood_through);
  ADD ("count-starts-over", test_count_starts_over);
  ADD ("summary-counts-while-posted", test_summary_counts_while_posted);
  ADD ("no-commit-for-each-counted", test_no_commit_for_each_counted);
  ADD ("no-statement-for-each-message", test_no_statement_for_each_message);
  ADD ("failed-batch-leaves-no-trace", test_failed_batch_leaves_no_trace);
  ADD ("last-text-of-a-tag", test_last_text_of_a_tag);
  ADD ("replacement-of-a-counted-one", test_replacement_of_a_counted_one);
  ADD ("last-text-behind-a-full-queue", test_last_text_behind_a_full_queue);
  ADD ("repeated-tags-are-limited", test_repeated_tags_are_limited);
  ADD ("updates-of-a-counted-tag-leave-the-summary",
       test_updates_of_a_counted_tag_leave_the_summary);
  ADD ("replacement-outlasts-what-it-replaces", test_replacement_outlasts_what_it_replaces);
  ADD ("withdrawing-topics-lowers-the-count", test_withdrawing_topics_lowers_the_count);
  ADD ("summary-has-the-newest-title", test_summary_has_the_newest_title);
  ADD ("the-last-counted-tags-can-be-withdrawn", test_the_last_counted_tags_can_be_withdrawn);
  ADD ("emptied-summary-closes", test_emptied_summary_closes);
  ADD ("later-id-decides-between-topics", test_later_id_decides_between_topics);
  ADD ("otherwise-arrival-decides", test_otherwise_arrival_decides);
  ADD ("a-wrong-date-drops-nothing", test_a_wrong_date_drops_nothing);
  ADD ("twin-delays-no-other", test_twin_delays_no_other);
  ADD ("replaced-during-a-failed-post", test_replaced_during_a_failed_post);
  ADD ("extra-rate-limit", test_extra_rate_limit);
  ADD ("sign-in-is-never-counted", test_sign_in_is_never_counted);
  ADD ("newest-of-a-tag", test_newest_of_a_tag);
  ADD ("backlog", test_backlog);
  ADD ("a-day-at-most", test_a_day_at_most);
  ADD ("back-off", test_back_off);
  ADD ("no-back-off-after-time-out", test_no_back_off_after_time_out);
  ADD ("refused-one-lets-others-pass", test_refused_one_lets_others_pass);
  ADD ("every-message-is-accounted-for", test_every_message_is_accounted_for);
  return rig_run_tests ();
}
