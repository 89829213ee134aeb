/* When upkeep deletes for age, tries again, and answers. */
#include "core/limits.h"
#include "core/upkeep.h"
#include "store-rig.h"
#include "store/database.h"
#include "tests/support/fake-clock.h"

/* Unlike the rig's other tests, these keep no transaction open. */
typedef struct {
  Rig *rig;
  FakeClock *clock;
  RelaySecretStore secrets;
  RelayContext context;
  RelayUpkeep *upkeep;
  guint answers;
} Scene;

static gint64 secrets_expired_before;

static void
expire_secrets (RelaySecretStore *secrets, gint64 date)
{
  secrets_expired_before = date;
}

static void
ignore_drops (const char *app, gpointer user_data)
{
}

static void
start (Scene *self, Rig *rig)
{
  relay_store_add_entry (rig->store, rig->shop, &(RelayMessage){"marmalade", .received = TODAY},
                         NULL);
  g_assert_true (relay_store_commit (rig->store, NULL));
  *self = (Scene){rig, fake_clock_new (1), {.expire = expire_secrets}};
  self->clock->date = TODAY - self->clock->now;
  self->context =
      (RelayContext){.clock = &self->clock->clock, .store = rig->store, .secrets = &self->secrets};
  self->upkeep = relay_upkeep_new (&self->context, ignore_drops, NULL);
  secrets_expired_before = 0;
}

static void
stop (Scene *self)
{
  relay_upkeep_free (self->upkeep, NULL);
  fake_clock_free (self->clock);
  relay_store_begin (self->rig->store);
}

static guint64
count_after (Scene *self, gint64 span)
{
  fake_clock_advance (self->clock, span);
  return relay_store_get_counters (self->rig->store, self->rig->shop).pending;
}

static void
test_age_deletes_nothing_for_an_hour_after_the_start (Rig *rig, gconstpointer unused)
{
  Scene scene;

  start (&scene, rig);
  scene.clock->date += 1000 * G_TIME_SPAN_DAY;
  g_assert_cmpuint (count_after (&scene, 59 * G_TIME_SPAN_MINUTE), ==, 1);
  g_assert_cmpint (secrets_expired_before, ==, 0);
  g_assert_cmpuint (count_after (&scene, 2 * G_TIME_SPAN_MINUTE), ==, 0);
  g_assert_cmpint (secrets_expired_before, ==, TODAY + 970 * G_TIME_SPAN_DAY + G_TIME_SPAN_HOUR);
  stop (&scene);
}

static void
test_a_date_that_is_wrong_for_a_while_deletes_nothing (Rig *rig, gconstpointer unused)
{
  Scene scene;

  start (&scene, rig);
  for (guint i = 0; i < 100; i++) {
    g_assert_cmpuint (count_after (&scene, 7 * i * G_TIME_SPAN_MINUTE), ==, 1);
    scene.clock->date += (1000 + i) * G_TIME_SPAN_DAY;
    if (i % 2 == 0)
      relay_upkeep_resumed (scene.upkeep);
    g_assert_cmpuint (count_after (&scene, 59 * G_TIME_SPAN_MINUTE), ==, 1);
    scene.clock->date -= (1000 + i) * G_TIME_SPAN_DAY;
  }
  g_assert_cmpuint (count_after (&scene, RELAY_INBOX_TIME), ==, 0);
  stop (&scene);
}

static void
test_a_failed_erasure_is_tried_again (Rig *rig, gconstpointer unused)
{
  Scene scene;

  start (&scene, rig);
  relay_store_begin (rig->store);
  relay_store_erase_app (rig->store, SHOP);
  g_assert_true (relay_store_commit (rig->store, NULL));
  relay_db_script (rig->store, "PRAGMA query_only = ON");
  fake_clock_advance (scene.clock, 10 * G_TIME_SPAN_MINUTE);
  g_assert_cmpuint (rig_count_in_files (rig, "marmalade"), >, 0);

  relay_db_script (rig->store, "PRAGMA query_only = OFF");
  fake_clock_advance (scene.clock, 5 * G_TIME_SPAN_MINUTE);
  g_assert_cmpuint (rig_count_in_files (rig, "marmalade"), ==, 0);
  stop (&scene);
}

static void
on_acknowledged (const GError *error, gpointer data)
{
  Scene *scene = data;

  g_assert_null (error);
  g_assert_false (relay_vfs_is_log_dirty (scene->rig->store->vfs));
  scene->answers++;
}

static void
test_an_acknowledgement_is_answered_after_the_flush (Rig *rig, gconstpointer unused)
{
  Scene scene;

  start (&scene, rig);
  relay_upkeep_acknowledge (scene.upkeep, SHOP, (guint64[]){1}, 1, on_acknowledged, &scene);
  g_assert_true (relay_vfs_is_log_dirty (rig->store->vfs));
  g_assert_cmpuint (count_after (&scene, 1), ==, 0);
  g_assert_cmpuint (scene.answers, ==, 1);
  stop (&scene);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  rig_add_test ("/upkeep/date/start", test_age_deletes_nothing_for_an_hour_after_the_start);
  rig_add_test ("/upkeep/date/jump", test_a_date_that_is_wrong_for_a_while_deletes_nothing);
  rig_add_disk_test ("/upkeep/erasure-retry", test_a_failed_erasure_is_tried_again);
  rig_add_disk_test ("/upkeep/acknowledge", test_an_acknowledgement_is_answered_after_the_flush);
  return g_test_run ();
}
