/* Short steps for tests that script the core in virtual time. */
#include "scene.h"

#define MOMENT (100 * G_TIME_SPAN_MILLISECOND)

Ticket *
issue (Rig *rig, gint64 lifetime)
{
  return model_issue (&rig->model, "shop", "ada", lifetime);
}

Ticket *
forge (Rig *rig)
{
  Ticket *ticket = issue (rig, RELAY_NEVER);

  ticket->valid_until = 0;
  return ticket;
}

void
sign_in (Rig *rig, const char *app, const Ticket *ticket)
{
  g_assert_true (rig_sign_in (rig, app, ticket, NULL, NULL));
  fake_clock_advance (rig->clock, MOMENT);
}

void
push (Rig *rig, const char *topic)
{
  model_push (&rig->model, "shop", "ada", topic);
  fake_clock_advance (rig->clock, MOMENT);
}

void
wait_for_answer (Call *call)
{
  while (!call->answered)
    g_assert_true (fake_clock_fire_next (call->rig->clock, call->deadline));
}

gboolean
try_subscribe (Rig *rig, const char *app, const char *topic, guint flags, GError **error)
{
  g_auto (Call) call = {rig, app};

  call_subscribe (&call, (const char *[]){topic, NULL},
                  &(RelaySubscribeOptions){{flags, flags}, TRUE});
  wait_for_answer (&call);
  if (call.error == NULL)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&call.error));
  return FALSE;
}

void
join (Rig *rig, const char *app, const Ticket *ticket, guint flags)
{
  sign_in (rig, app, ticket);
  g_assert_true (try_subscribe (rig, app, OWN, flags, NULL));
}

guint
take (Rig *rig, const char *app)
{
  g_auto (Call) call = {rig, app};

  call_receive (&call, &(RelayReadOptions){.limit = 4096, .acknowledge = TRUE});
  wait_for_answer (&call);
  g_assert_no_error (call.error);
  return call.pushes->len;
}

gboolean
has_missed (Rig *rig, const char *app)
{
  g_auto (RelayStatus) status = {0};

  relay_get_status (rig->relay, app, &status);
  return status.counters.missed != 0;
}

RelayGrant
get_grant (Rig *rig, const char *app, const char *topic)
{
  g_auto (RelayStatus) status = {0};

  relay_get_status (rig->relay, app, &status);
  for (guint i = 0; i < status.subscriptions->len; i++) {
    const RelaySubscriptionStatus *held =
        &g_array_index (status.subscriptions, RelaySubscriptionStatus, i);

    if (g_str_equal (held->topic, topic))
      return held->grant;
  }
  g_assert_not_reached ();
}

Peer *
get_peer (Rig *rig)
{
  g_assert_cmpuint (rig->model.network.wires->len, ==, 1);
  return ((Wire *) rig->model.network.wires->pdata[0])->server_data;
}

void
assert_state (Rig *rig, const char *app, RelayState state, const char *part_of_reason)
{
  g_auto (RelayStatus) status = {0};

  relay_get_status (rig->relay, app, &status);
  g_assert_cmpint (status.state, ==, state);
  REQUIRE (strstr (status.reason, part_of_reason) != NULL, "the reason is: %s", status.reason);
}
