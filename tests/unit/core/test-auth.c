/* Expiry, refusal and proof, with right and wrong clocks. */
#include "scene.h"

#include "store/database.h"

static void
test_expiry_is_announced_once (void)
{
  g_autoptr (Rig) rig = rig_new (1);

  join (rig, SHOP, issue (rig, MINUTES (15)), 0);
  relay_note_call (rig->relay, SHOP, SHOP, TRUE);
  sign_in (rig, MAIL, issue (rig, SECONDS (40)));
  fake_clock_advance (rig->clock, SECONDS (19));
  g_assert_cmpuint (rig_count (rig, "expiring", MAIL), ==, 0);
  fake_clock_advance (rig->clock, SECONDS (1));
  g_assert_cmpuint (rig_count (rig, "expiring", MAIL), ==, 1);

  fake_clock_advance (rig->clock, MINUTES (14) - SECONDS (21));
  g_assert_cmpuint (rig_count (rig, "expiring", SHOP), ==, 0);
  fake_clock_advance (rig->clock, SECONDS (1));
  g_assert_cmpuint (rig_count (rig, "expiring", SHOP), ==, 1);

  rig_restart (rig);
  fake_clock_advance (rig->clock, MINUTES (2));
  g_assert_cmpuint (rig_count (rig, "expiring", SHOP), ==, 1);
  g_assert_cmpuint (rig_count (rig, "wake", SHOP), ==, 0);
  assert_state (rig, SHOP, RELAY_STATE_NEEDS_CREDENTIAL, "expired");
}

static void
test_expiry_moves_to_another_credential (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  Ticket *session = issue (rig, RELAY_NEVER);

  join (rig, SHOP, issue (rig, MINUTES (15)), 0);
  join (rig, MAIL, session, 0);
  fake_clock_advance (rig->clock, MINUTES (16));

  g_assert_true (get_peer (rig)->ticket == session);
  g_assert_cmpuint (get_peer (rig)->wire->number, ==, 1);
  assert_state (rig, SHOP, RELAY_STATE_NEEDS_CREDENTIAL, "expired");
  g_assert_cmpuint (rig_count (rig, "raise", SHOP), ==, 0);
  push (rig, OWN);
  g_assert_cmpuint (take (rig, SHOP), ==, 1);
}

/* The app answers each CredentialExpiring with a new JWT, for an hour. */
static void
test_clock_ahead_causes_no_loop (gconstpointer seconds)
{
  g_autoptr (Rig) rig = rig_new (1);
  guint renewals = 0;

  rig->clock->date += SECONDS (GPOINTER_TO_INT (seconds));
  join (rig, SHOP, issue (rig, MINUTES (15)), 0);
  for (guint i = 0; i < 36000; i++) {
    fake_clock_advance (rig->clock, SECONDS (1) / 10);
    if (rig_count (rig, "expiring", SHOP) > renewals) {
      g_assert_true (rig_sign_in (rig, SHOP, issue (rig, MINUTES (15)), NULL, NULL));
      renewals++;
    }
  }

  g_assert_cmpuint (renewals, >=, 4);
  g_assert_cmpuint (renewals, <=, 70);
  g_assert_cmpuint (rig->model.seen[MQTT_PACKET_AUTH], <=, 200);
  g_assert_cmpuint (rig->model.seen[MQTT_PACKET_CONNECT], ==, 1);
  assert_state (rig, SHOP, RELAY_STATE_CONNECTED, "");
}

static void
test_clock_behind_is_not_blamed_on_the_topic (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  g_autoptr (GError) error = NULL;

  rig->clock->date -= G_TIME_SPAN_DAY;
  join (rig, SHOP, issue (rig, MINUTES (15)), 0);
  fake_clock_advance (rig->clock, MINUTES (16));
  try_subscribe (rig, SHOP, "news", 0, &error);
  g_assert_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_AUTHORIZED);
}

static void
test_refused_is_retried_every_quarter_hour (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  Ticket *ticket = issue (rig, RELAY_NEVER);

  join (rig, SHOP, ticket, 0);
  model_revoke (&rig->model, ticket);
  fake_clock_advance (rig->clock, MINUTES (14));
  g_assert_cmpuint (rig->model.seen[MQTT_PACKET_CONNECT], ==, 2);
  fake_clock_advance (rig->clock, MINUTES (15));
  g_assert_cmpuint (rig->model.seen[MQTT_PACKET_CONNECT], ==, 3);

  ticket->valid_until = RELAY_NEVER;
  fake_clock_advance (rig->clock, MINUTES (2));
  assert_state (rig, SHOP, RELAY_STATE_CONNECTED, "");
}

static void
test_doomed_subscribe_costs_no_packet (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  g_autoptr (GError) error = NULL;

  join (rig, SHOP, issue (rig, RELAY_NEVER), 0);
  join (rig, MAIL, issue (rig, RELAY_NEVER), 0);
  sign_in (rig, SHOP, forge (rig));
  try_subscribe (rig, SHOP, "news", 0, &error);
  fake_clock_advance (rig->clock, SECONDS (1));
  g_assert_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_AUTHORIZED);
  g_assert_cmpuint (rig->model.seen[MQTT_PACKET_SUBSCRIBE], ==, 1);
}

static void
test_unlocked_credential_inherits_proof (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  Ticket *ticket = issue (rig, RELAY_NEVER);

  sign_in (rig, MAIL, ticket);
  rig_set_keyring_locked (rig, TRUE);
  rig_restart (rig);
  assert_state (rig, MAIL, RELAY_STATE_NEEDS_CREDENTIAL, "locked");
  join (rig, SHOP, ticket, 0);

  rig_set_keyring_locked (rig, FALSE);
  g_assert_true (try_subscribe (rig, MAIL, "news", 0, NULL));
  g_assert_cmpuint (rig->model.seen[MQTT_PACKET_CONNECT], ==, 1);
}

static void
test_unproven_app_uses_no_quota (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  g_auto (GStrv) topics = g_new0 (char *, 256);
  g_auto (Call) call = {rig, MAIL};
  g_autofree char *long_topic = g_strdup_printf ("news%01020d", 0);

  for (guint i = 0; i < 255; i++)
    topics[i] = g_strdup_printf ("%01024u", i);
  join (rig, SHOP, issue (rig, RELAY_NEVER), 0);
  sign_in (rig, MAIL, forge (rig));
  call_subscribe (&call, (const char *const *) topics, &(RelaySubscribeOptions){0});
  g_assert_no_error (call.error);
  g_assert_true (try_subscribe (rig, SHOP, long_topic, 0, NULL));
}

static void
assert_plain_client_id (Rig *rig, const char *app, gboolean plain)
{
  g_auto (RelayStatus) status = {0};

  relay_get_status (rig->relay, app, &status);
  g_assert_cmpint (g_str_equal (status.client_id, "ada-install"), ==, plain);
}

static void
test_first_account_keeps_a_shared_client_id (void)
{
  g_autoptr (Rig) rig = rig_new (1);
  RelaySignInOptions other_url = {.push_endpoint = "ws://broker.invalid/v1"};

  sign_in (rig, SHOP, issue (rig, RELAY_NEVER));
  g_assert_true (rig_sign_in (rig, MAIL, issue (rig, RELAY_NEVER), &other_url, NULL));
  /* As in a store of format 1. */
  relay_db_script (rig->store, "UPDATE app SET client_id_suffix = ''");
  rig_restart (rig);
  assert_plain_client_id (rig, SHOP, TRUE);
  assert_plain_client_id (rig, MAIL, FALSE);

  g_assert_true (relay_sign_out (rig->relay, SHOP, NULL));
  rig_restart (rig);
  assert_plain_client_id (rig, MAIL, FALSE);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  trace_init ();
  g_test_add_func ("/core/expiry/announced-once", test_expiry_is_announced_once);
  g_test_add_func ("/core/expiry/moves-to-another-credential",
                   test_expiry_moves_to_another_credential);
  g_test_add_data_func ("/core/clock/ahead-by-almost-a-lifetime", GINT_TO_POINTER (898),
                        test_clock_ahead_causes_no_loop);
  g_test_add_data_func ("/core/clock/ahead-by-a-day", GINT_TO_POINTER (86400),
                        test_clock_ahead_causes_no_loop);
  g_test_add_func ("/core/clock/behind", test_clock_behind_is_not_blamed_on_the_topic);
  g_test_add_func ("/core/refused/retried", test_refused_is_retried_every_quarter_hour);
  g_test_add_func ("/core/refused/costs-no-packet", test_doomed_subscribe_costs_no_packet);
  g_test_add_func ("/core/proof/after-unlocking", test_unlocked_credential_inherits_proof);
  g_test_add_func ("/core/proof/unproven-app-uses-no-quota", test_unproven_app_uses_no_quota);
  g_test_add_func ("/core/client-id/first-keeps-it", test_first_account_keeps_a_shared_client_id);
  return g_test_run ();
}
