/* Order, folding and retries, with the test in the place of the notification server. */
#include "notifications/queue.h"

#include "notifier-rig.h"

typedef struct {
  Rig rig;
  RelayQueueTools tools;
  RelayQueue *queue;
  guint32 last_id;
  gint64 ask_again;
  GString *log;
} Fixture;

static void
do_nothing (gpointer user_data)
{
}

static void
set_up (Fixture *f, gconstpointer data)
{
  rig_init (&f->rig);
  f->tools =
      (RelayQueueTools){f->rig.store, &f->rig.time->clock, relay_screen_new (f->rig.store, NULL),
                        NULL, f->rig.time->clock.new_timer (&f->rig.time->clock, do_nothing, NULL)};
  f->queue = relay_queue_new (&f->tools, SHOP);
  f->log = g_string_new (NULL);
}

static void
tear_down (Fixture *f, gconstpointer data)
{
  g_string_free (f->log, TRUE);
  relay_queue_free (f->queue);
  relay_screen_free (f->tools.screen);
  f->rig.time->clock.free_timer (f->tools.timer);
  rig_clear (&f->rig);
}

static void
add (Fixture *f, guint count, const char *members)
{
  rig_add (&f->rig, SHOP, count, members);
  relay_queue_refresh (f->queue);
}

/* Logs the body of what is offered. */
static RelayShown *
take (Fixture *f)
{
  g_autoptr (RelayContent) content = NULL;
  RelayShown *next;

  f->ask_again = RELAY_NEVER;
  next = relay_queue_next (f->queue, &content, &f->ask_again);
  if (next != NULL)
    g_string_append_printf (f->log, "%s%s", f->log->len > 0 ? "," : "", content->body);
  return next;
}

static void
accept_post (Fixture *f, RelayShown *shown)
{
  const RelayShown *former = relay_screen_find_replaced (f->tools.screen, shown);

  shown->place = (RelayPlace){g_strdup ("server"), former ? former->place.id : ++f->last_id};
  relay_queue_posted (f->queue, shown->notice);
  relay_screen_add (f->tools.screen, shown);
  g_assert_true (relay_screen_save (f->tools.screen, NULL));
}

static void
refuse_post (Fixture *f)
{
  g_autoptr (GError) error = g_error_new_literal (G_IO_ERROR, G_IO_ERROR_FAILED, "Not now");
  g_autoptr (RelayShown) shown = take (f);

  relay_queue_failed (f->queue, shown->notice, error);
  g_assert_null (take (f));
}

/* Accepts all that is offered now, and returns the bodies. */
static const char *
show_all (Fixture *f)
{
  RelayShown *next;

  g_string_truncate (f->log, 0);
  while ((next = take (f)) != NULL)
    accept_post (f, next);
  return f->log->str;
}

static void
use_up_allowance (Fixture *f)
{
  add (f, 5, "'body':'a'");
  g_assert_cmpstr (show_all (f), ==, "a,a,a,a,a");
}

static void
test_fold (Fixture *f, gconstpointer data)
{
  use_up_allowance (f);
  add (f, 1, "'body':'b'");
  g_assert_cmpstr (show_all (f), ==, "1 more notification");

  f->rig.time->now += SECOND - 1;
  add (f, 40, "'body':'c'");
  g_assert_cmpstr (show_all (f), ==, "");
  g_assert_cmpint (f->ask_again, ==, f->rig.time->now + 1);
  f->rig.time->now++;
  g_assert_cmpstr (show_all (f), ==, "41 more notifications");
  g_assert_cmpuint (f->last_id, ==, 6);
  g_assert_cmpint (f->ask_again, ==, RELAY_NEVER);
  g_assert_false (relay_queue_has_waiting (f->queue));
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
test_count_starts_over (Fixture *f, gconstpointer data)
{
  RelayPlace fold = {(char *) "server", 6};

  add (f, 8, "'body':'a'");
  g_assert_cmpstr (show_all (f), ==, "a,a,a,a,a,3 more notifications");
  relay_screen_forget (f->tools.screen, relay_screen_find (f->tools.screen, &fold));
  g_assert_true (relay_screen_save (f->tools.screen, NULL));
  f->rig.time->now += SECOND;
  add (f, 2, "'body':'b'");
  g_assert_cmpstr (show_all (f), ==, "2 more notifications");
}

static void
test_fold_counts_while_posted (Fixture *f, gconstpointer data)
{
  RelayShown *fold;

  use_up_allowance (f);
  add (f, 3, "'body':'b'");
  fold = take (f);
  add (f, 100, "'body':'c'");
  accept_post (f, fold);
  f->rig.time->now += SECOND;
  g_assert_cmpstr (show_all (f), ==, "103 more notifications");
}

static void
test_no_write_for_each_folded (Fixture *f, gconstpointer data)
{
  add (f, 6, "'body':'a'");
  show_all (f);
  for (guint i = 0; i < 50; i++) {
    gint64 changes;

    add (f, 1, "'body':'b'");
    changes = rig_query (&f->rig, "SELECT total_changes ()");
    show_all (f);
    g_assert_cmpint (rig_query (&f->rig, "SELECT total_changes ()"), ==, changes);
  }
}

static void
test_extra_allowance (Fixture *f, gconstpointer data)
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
test_sign_in_is_never_folded (Fixture *f, gconstpointer data)
{
  add (f, 100, "'body':'!','critical':true");
  show_all (f);
  add (f, 100, "'body':'a'");
  rig_add_sign_in (&f->rig, SHOP);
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
  f->rig.time->now = f->ask_again;
  g_assert_cmpstr (show_all (f), ==, "other,newest");
}

static void
test_backlog (Fixture *f, gconstpointer data)
{
  add (f, 100000, "'body':'a'");
  g_assert_cmpint (rig_query (&f->rig, "SELECT count (*) FROM notice"), ==,
                   RELAY_MAX_WAITING_NOTIFICATIONS + 1);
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
  g_assert_cmpint (rig_query (&f->rig, "SELECT count (*) FROM notice"), ==, 0);
  g_assert_true (relay_queue_is_spent (f->queue));
  use_up_allowance (f);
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
    g_assert_cmpint (f->ask_again - f->rig.time->now, ==, seconds[i] * SECOND);
    f->rig.time->now = f->ask_again;
  }
  refuse_post (f);
  relay_queue_retry_now (f->queue);
  g_assert_cmpstr (show_all (f), ==, "a,b");
}

static void
test_time_out_is_pause_enough (Fixture *f, gconstpointer data)
{
  g_autoptr (GError) error = g_error_new_literal (G_IO_ERROR, G_IO_ERROR_TIMED_OUT, "Hung");

  add (f, 1, "'body':'a'");
  for (guint i = 0; i < 10; i++) {
    g_autoptr (RelayShown) shown = take (f);

    relay_queue_failed (f->queue, shown->notice, error);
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
    f->rig.time->now = f->ask_again;
  }
  g_assert_cmpstr (f->log->str, ==, "a,a,a,a,a,a");
  g_assert_cmpstr (show_all (f), ==, "b,a");
}

/* Whatever the traffic, each message is shown or counted, once. */
static void
test_every_message_is_accounted_for (Fixture *f, gconstpointer data)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (5);
  g_autoptr (RelayShown) posting = NULL;
  guint64 added = 0;
  guint64 accounted = 0;

  for (guint round = 0; round < 300 || relay_queue_has_waiting (f->queue); round++) {
    guint count = round < 300 ? 1U << g_rand_int_range (random, 0, 6) : 0;

    if (count > 0 && g_rand_boolean (random)) {
      add (f, count, g_rand_boolean (random) ? "'body':'a'" : "'body':'!','critical':true");
      added += count;
    }
    if (posting != NULL && g_rand_int_range (random, 0, 4) > 0) {
      accounted += MAX (posting->taken, 1);
      accept_post (f, g_steal_pointer (&posting));
    }
    f->rig.time->now += g_rand_int_range (random, 0, SECOND);
    if (posting == NULL)
      posting = take (f);
    /* The person dismisses everything. */
    relay_screen_keep_only (f->tools.screen, round % 20 == 0 ? NULL : "server");
    g_assert_true (relay_screen_save (f->tools.screen, NULL));
  }
  g_assert_cmpuint (accounted, ==, added);
}

#define ADD(path, test) g_test_add ("/queue/" path, Fixture, NULL, set_up, test, tear_down)

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD ("fold", test_fold);
  ADD ("window-slides", test_window_slides);
  ADD ("count-starts-over", test_count_starts_over);
  ADD ("fold-counts-while-posted", test_fold_counts_while_posted);
  ADD ("no-write-for-each-folded", test_no_write_for_each_folded);
  ADD ("extra-allowance", test_extra_allowance);
  ADD ("sign-in-is-never-folded", test_sign_in_is_never_folded);
  ADD ("newest-of-a-tag", test_newest_of_a_tag);
  ADD ("backlog", test_backlog);
  ADD ("a-day-at-most", test_a_day_at_most);
  ADD ("back-off", test_back_off);
  ADD ("time-out-is-pause-enough", test_time_out_is_pause_enough);
  ADD ("refused-one-lets-others-pass", test_refused_one_lets_others_pass);
  ADD ("every-message-is-accounted-for", test_every_message_is_accounted_for);
  return rig_run_tests ();
}
