/* The invariants. */
#include "invariants.h"

#include "appwrite/broker-limits.h"
#include "trace.h"

static void
check_actor (Actors *self, Actor *actor)
{
  guint offered = rig_count (self->rig, "offer", actor->name);
  g_auto (RelayStatus) status = {0};

  relay_get_status (self->rig->relay, actor->name, &status);
  REQUIRE ((status.state == RELAY_STATE_SIGNED_OUT) == (actor->ticket == NULL),
           "%s is in the wrong state", actor->name);
  if (actor->ticket == NULL)
    return;

  REQUIRE (actor_may_have_proof (actor) ||
               (status.state != RELAY_STATE_CONNECTED && offered == actor->offered),
           "%s is served without proof", actor->name);
  actor->offered = offered;

  REQUIRE (g_str_equal (status.client_id, actor->client_id), "the client id has changed");
  REQUIRE (status.subscriptions->len == g_hash_table_size (actor->topics), "%s holds %u topics",
           actor->name, status.subscriptions->len);
  for (guint i = 0; i < status.subscriptions->len; i++) {
    const RelaySubscriptionStatus *held =
        &g_array_index (status.subscriptions, RelaySubscriptionStatus, i);
    Held *promised = g_hash_table_lookup (actor->topics, held->topic);

    REQUIRE (promised != NULL &&
                 promised->qos == ((held->options->flags & RELAY_TOPIC_RETRY) != 0) &&
                 promised->joined == ((held->options->flags & RELAY_TOPIC_JOIN) != 0),
             "%s holds %s in a way that no call asked for", actor->name, held->topic);
    promised->has_cursor |= held->grant == RELAY_GRANT_ACTIVE && held->qos > 0;
  }
}

void
invariants_check (Actors *self)
{
  for (guint i = self->calls->len; i > 0; i--) {
    const Call *call = self->calls->pdata[i - 1];

    if (call->answered)
      g_ptr_array_remove_index (self->calls, i - 1);
    else
      REQUIRE (call->deadline >= self->rig->clock->now, "a call of %s hangs", call->app);
  }
  for (guint i = 0; i < ACTORS; i++)
    check_actor (self, &self->all[i]);
}

/* Adds the topics that the connection must hold for the actor. Returns whether it needs one. */
static gboolean
add_expected (Actors *self, Actor *actor, GHashTable *expected)
{
  gboolean good = model_accepts (&self->rig->model, actor->ticket);
  g_auto (RelayStatus) status = {0};

  relay_get_status (self->rig->relay, actor->name, &status);
  if (status.subscriptions->len == 0)
    return FALSE;
  /* A session that was revoked while the connection ran on another goes unnoticed. */
  REQUIRE (status.state == RELAY_STATE_CONNECTED
               ? good || actor->ticket->was_accepted
               : !good && status.state == RELAY_STATE_NEEDS_CREDENTIAL,
           "%s settled in state %d", actor->name, status.state);

  for (guint i = 0; i < status.subscriptions->len; i++) {
    const RelaySubscriptionStatus *held =
        &g_array_index (status.subscriptions, RelaySubscriptionStatus, i);
    const Held *promised = g_hash_table_lookup (actor->topics, held->topic);
    gboolean is_club = g_str_has_prefix (held->topic, "club");
    RelayGrant right = is_club || model_allows (actor->ticket->user, held->topic)
                           ? RELAY_GRANT_ACTIVE
                           : RELAY_GRANT_DENIED;

    /* Unless it joins, a club depends on the rows of others. */
    REQUIRE (held->grant == right || (!good && held->grant == RELAY_GRANT_PENDING) ||
                 (is_club && held->grant == RELAY_GRANT_DENIED && !(good && promised->joined)),
             "%.20s of %s settled as %d", held->topic, actor->name, held->grant);
    if (held->grant == RELAY_GRANT_ACTIVE && g_hash_table_lookup (expected, held->topic) == NULL)
      g_hash_table_insert (expected, (gpointer) held->topic, GUINT_TO_POINTER (promised->qos));
  }
  return good;
}

/* Returns whether the actor's account has a connection. */
static gboolean
check_account (Actors *self, const Actor *first)
{
  const Ticket *ticket = first->ticket;
  Peer *peer =
      model_find_subscriber (&self->rig->model, ticket->project, ticket->user, first->client_id);
  g_autoptr (GHashTable) expected = g_hash_table_new (g_str_hash, g_str_equal);
  gboolean needed = FALSE;
  GHashTableIter iter;
  gpointer topic, qos, held;

  for (Actor *actor = self->all; actor < self->all + ACTORS; actor++) {
    if (actor->ticket != NULL && ticket_is_for (actor->ticket, ticket->project, ticket->user) &&
        actor->client_id == first->client_id)
      needed |= add_expected (self, actor, expected);
  }
  REQUIRE (needed == (peer != NULL), "the connection of %s is missing, or surplus", first->name);
  if (peer == NULL)
    return FALSE;

  REQUIRE (g_hash_table_size (peer->filters) == g_hash_table_size (expected),
           "#%u holds the wrong topics", peer->wire->number);
  g_hash_table_iter_init (&iter, expected);
  while (g_hash_table_iter_next (&iter, &topic, &qos))
    REQUIRE (g_hash_table_lookup_extended (peer->filters, topic, NULL, &held) && held == qos,
             "%.20s is not held as wanted", (char *) topic);
  return TRUE;
}

static const ApiTarget *
get_target (Actors *self, const Actor *actor)
{
  g_auto (RelayStatus) status = {0};

  relay_get_status (self->rig->relay, actor->name, &status);
  return api_find_target (&self->rig->model.api, status.target);
}

static void
check_target (Actors *self, const Actor *actor)
{
  const ApiTarget *target = get_target (self, actor);
  GHashTableIter iter;
  const char *topic;
  const Held *held;

  REQUIRE (actor->way.provider
               ? target != NULL && target->made_with->session == actor->ticket->session
               : target == NULL,
           "%s has the wrong target", actor->name);
  g_hash_table_iter_init (&iter, actor->topics);
  while (g_hash_table_iter_next (&iter, (gpointer *) &topic, (gpointer *) &held)) {
    if (held->joined && (g_str_has_prefix (topic, "club") || g_str_has_prefix (topic, "news")))
      REQUIRE (api_find_row (&self->rig->model.api, target, topic) != NULL,
               "%s has no row for %.20s", actor->name, topic);
  }
}

/* Some app wants it, or would delete it if its credential were good. */
static gboolean
is_accounted_for (Actors *self, const ApiRow *row)
{
  for (const Actor *actor = self->all; actor < self->all + ACTORS; actor++) {
    const Held *held = g_hash_table_lookup (actor->topics, row->topic);

    if (ticket_is_for (actor->ticket, row->target->made_with->project,
                       row->target->made_with->user) &&
        (!model_accepts (&self->rig->model, actor->ticket) ||
         ((actor->keeps_rows || (held != NULL && held->joined)) &&
          get_target (self, actor) == row->target)))
      return TRUE;
  }
  return row->abandoned;
}

/* No session's end would remove it. */
static gboolean
is_left_behind (Actors *self, const ApiTarget *target)
{
  for (const Actor *actor = self->all; actor < self->all + ACTORS; actor++) {
    if (ticket_is_for (actor->ticket, target->made_with->project, target->made_with->user) &&
        (!model_accepts (&self->rig->model, actor->ticket) || get_target (self, actor) == target))
      return FALSE;
  }
  return target->made_with->kind == APPWRITE_CREDENTIAL_JWT && !target->abandoned;
}

static void
check_api (Actors *self)
{
  GPtrArray *rows = self->rig->model.api.rows;

  for (const Actor *actor = self->all; actor < self->all + ACTORS; actor++) {
    if (actor->ticket != NULL && model_accepts (&self->rig->model, actor->ticket))
      check_target (self, actor);
  }
  for (guint i = 0; i < self->rig->model.api.targets->len; i++)
    REQUIRE (!is_left_behind (self, self->rig->model.api.targets->pdata[i]),
             "a JWT's target was left behind");
  for (guint i = 0; i < rows->len; i++)
    REQUIRE (is_accounted_for (self, rows->pdata[i]), "the row for %.20s was left behind",
             ((const ApiRow *) rows->pdata[i])->topic);
}

static gboolean
is_replayable (Model *model, const Push *push)
{
  guint newer = 0;

  for (guint i = push->number + 1; i < model->pushes->len; i++) {
    const Push *other = model->pushes->pdata[i];

    newer += g_str_equal (other->project, push->project) && g_str_equal (other->user, push->user) &&
             g_str_equal (other->topic, push->topic);
  }
  return newer < APPWRITE_REPLAY_DEPTH;
}

/* An app whose session has ended may lose messages, but then it is told. */
static gboolean
is_excused (Actors *self, const Actor *actor)
{
  g_auto (RelayStatus) status = {0};

  relay_get_status (self->rig->relay, actor->name, &status);
  return actor_may_be_sealed (self, actor) ||
         (actor->was_sealed &&
          (status.counters.missed != 0 || status.state == RELAY_STATE_NEEDS_CREDENTIAL));
}

void
invariants_check_settled (Actors *self)
{
  g_autoptr (GHashTable) accounts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (Actor *actor = self->all; actor < self->all + ACTORS; actor++) {
    if (actor->ticket == NULL || !check_account (self, actor))
      continue;
    g_hash_table_add (accounts, g_strjoin (" ", actor->ticket->project, actor->ticket->user,
                                           actor->client_id, NULL));

    actors_receive (self, actor, 0, FALSE);
    for (guint i = 0; i < actor->due->len && !is_excused (self, actor); i++)
      REQUIRE (g_hash_table_contains (actor->received[actor->way.url], actor->due->pdata[i]) ||
                   !is_replayable (&self->rig->model, actor->due->pdata[i]),
               "%s never got push %u", actor->name, ((Push *) actor->due->pdata[i])->number);
  }
  check_api (self);
  REQUIRE (self->rig->model.network.wires->len == g_hash_table_size (accounts),
           "a connection serves no account");
  REQUIRE (relay_count_connections (self->rig->relay) == g_hash_table_size (accounts),
           "Connections is wrong");
}
