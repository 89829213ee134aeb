/* What each simulated app has been promised, kept apart from the core and checked against it. */
#include "invariants.h"

#include "push-relay-error.h"
#include "trace.h"

typedef struct {
  Call call;
  Actor *actor;
  guint qos;
  gboolean wait;
} ActorCall;

static void
free_call (gpointer call)
{
  call_clear (call);
  g_free (call);
}

void
ledger_init (Ledger *self, guint32 seed)
{
  static const char *const names[ACTORS] = {"org.example.A", "org.example.B", "org.example.C",
                                            "org.example.C/work"};

  self->rig = rig_new (seed);
  self->calls = g_ptr_array_new_with_free_func (free_call);
  for (guint i = 0; i < ACTORS; i++) {
    self->actors[i] = (Actor){
        .name = names[i],
        .shown = g_ptr_array_new (),
        .topics = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
        .received = g_hash_table_new (NULL, NULL),
        .due = g_ptr_array_new (),
    };
  }
}

void
ledger_clear (Ledger *self)
{
  rig_free (self->rig);
  g_ptr_array_unref (self->calls);
  for (guint i = 0; i < ACTORS; i++) {
    g_ptr_array_unref (self->actors[i].shown);
    g_hash_table_unref (self->actors[i].topics);
    g_hash_table_unref (self->actors[i].received);
    g_ptr_array_unref (self->actors[i].due);
  }
}

static gboolean
is_user (const Actor *actor, const char *project, const char *user)
{
  return actor->ticket != NULL && g_str_equal (actor->ticket->project, project) &&
         g_str_equal (actor->ticket->user, user);
}

static gboolean
may_have_proof (const Actor *actor)
{
  for (guint i = 0; i < actor->shown->len; i++) {
    if (((const Ticket *) actor->shown->pdata[i])->was_accepted)
      return TRUE;
  }
  return FALSE;
}

static void
follow_user (Actor *actor, const char *user)
{
  g_autofree char *own = g_strconcat ("users/", actor->ticket->user, NULL);
  gpointer qos;

  if (g_hash_table_lookup_extended (actor->topics, own, NULL, &qos)) {
    g_hash_table_remove (actor->topics, own);
    g_hash_table_insert (actor->topics, g_strconcat ("users/", user, NULL), qos);
  }
}

void
ledger_sign_in (Ledger *self, Actor *actor, const Ticket *ticket, const char *client_id)
{
  g_autofree char *usual = g_strconcat (ticket->user, "-install", NULL);
  const char *in_force = g_intern_string (client_id != NULL ? client_id : usual);

  if (!rig_sign_in (self->rig, actor->name, ticket, &(RelaySignInOptions){.client_id = client_id},
                    NULL))
    return;

  if (!is_user (actor, ticket->project, ticket->user) || actor->client_id != in_force) {
    if (actor->ticket != NULL)
      follow_user (actor, ticket->user);
    g_ptr_array_set_size (actor->shown, 0);
    g_ptr_array_set_size (actor->due, 0);
  }
  actor->ticket = ticket;
  actor->client_id = in_force;
  g_ptr_array_add (actor->shown, (gpointer) ticket);
}

void
ledger_sign_out (Ledger *self, Actor *actor)
{
  trace ("%s signs out", actor->name);
  if (!relay_sign_out (self->rig->relay, actor->name, NULL))
    return;
  actor->ticket = NULL;
  g_ptr_array_set_size (actor->shown, 0);
  g_ptr_array_set_size (actor->due, 0);
  g_hash_table_remove_all (actor->topics);
  g_hash_table_remove_all (actor->received);
}

static ActorCall *
add_call (Ledger *self, Actor *actor, void (*on_answer) (Call *call))
{
  ActorCall *call = g_new (ActorCall, 1);

  *call = (ActorCall){{.rig = self->rig, .app = actor->name, .on_answer = on_answer}, actor};
  g_ptr_array_add (self->calls, call);
  return call;
}

static void
release_dues (Actor *actor, const char *topic)
{
  for (guint i = actor->due->len; i > 0; i--) {
    if (g_str_equal (((const Push *) actor->due->pdata[i - 1])->topic, topic))
      g_ptr_array_remove_index (actor->due, i - 1);
  }
}

static void
on_subscribed (Call *call)
{
  const ActorCall *self = (ActorCall *) call;
  const Ticket *ticket = self->actor->ticket;

  for (GStrv topic = call->topics; topic != NULL && *topic != NULL; topic++) {
    REQUIRE (!self->wait || (ticket->was_accepted && model_allows (ticket->user, *topic)),
             "a call succeeded without the broker's consent");
    g_hash_table_insert (self->actor->topics, g_strdup (*topic), GUINT_TO_POINTER (self->qos));
    if (self->qos == 0)
      release_dues (self->actor, *topic);
  }

  if (g_error_matches (call->error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_TOPIC_DENIED))
    REQUIRE (strstr (call->error->message, "news") == NULL,
             "an allowed topic was reported as denied");
  if (g_error_matches (call->error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_AUTHORIZED))
    REQUIRE (!model_accepts (&call->rig->model, ticket) || call->rig->secrets.locked,
             "a good credential was reported as refused");
}

void
ledger_subscribe (Ledger *self, Actor *actor, const char *const *topics, guint qos, gboolean wait)
{
  ActorCall *call = add_call (self, actor, on_subscribed);

  call->qos = qos;
  call->wait = wait;
  call_subscribe (&call->call, topics,
                  &(RelayTopicChange){RELAY_TOPIC_RETRY, qos > 0 ? RELAY_TOPIC_RETRY : 0}, wait);
}

void
ledger_unsubscribe (Ledger *self, Actor *actor, const char *const *topics)
{
  trace ("%s unsubscribes from %.20s", actor->name, topics[0]);
  if (!relay_unsubscribe (self->rig->relay, actor->name, topics, NULL))
    return;
  for (; *topics != NULL; topics++) {
    g_hash_table_remove (actor->topics, *topics);
    release_dues (actor, *topics);
  }
}

static void
on_received (Call *call)
{
  Actor *actor = ((ActorCall *) call)->actor;

  for (guint i = 0; i < call->pushes->len; i++) {
    Push *push = call->rig->model.pushes->pdata[g_array_index (call->pushes, guint, i)];
    gpointer id = GSIZE_TO_POINTER (g_array_index (call->ids, guint64, i));
    gpointer earlier = g_hash_table_lookup (actor->received, push);

    REQUIRE (is_user (actor, push->project, push->user) && may_have_proof (actor),
             "%s got push %u without proof", actor->name, push->number);
    REQUIRE (earlier == NULL || earlier == id, "%s got push %u twice", actor->name, push->number);
    g_hash_table_insert (actor->received, push, id);
  }
}

void
ledger_receive (Ledger *self, Actor *actor, gint64 timeout, gboolean acknowledge)
{
  call_receive (&add_call (self, actor, on_received)->call,
                &(RelayReadOptions){0, timeout, 4096, acknowledge});
}

static const RelaySubscriptionStatus *
find_subscription (const RelayStatus *status, const char *topic)
{
  for (guint i = 0; status->subscriptions != NULL && i < status->subscriptions->len; i++) {
    if (g_str_equal (g_array_index (status->subscriptions, RelaySubscriptionStatus, i).topic,
                     topic))
      return &g_array_index (status->subscriptions, RelaySubscriptionStatus, i);
  }
  return NULL;
}

void
ledger_push (Ledger *self, const Ticket *to, const char *topic)
{
  Push *push = model_push (&self->rig->model, to->project, to->user, topic);

  for (Actor *actor = self->actors; actor < self->actors + ACTORS; actor++) {
    g_auto (RelayStatus) status = {0};
    const RelaySubscriptionStatus *held;

    relay_get_status (self->rig->relay, actor->name, &status);
    held = find_subscription (&status, topic);
    if (is_user (actor, to->project, to->user) && held != NULL &&
        held->grant == RELAY_GRANT_ACTIVE && g_hash_table_lookup (actor->topics, topic) != NULL)
      g_ptr_array_add (actor->due, push);
  }
}

static void
check_actor (Ledger *self, Actor *actor)
{
  guint presented = rig_count (self->rig, "offer", actor->name);
  g_auto (RelayStatus) status = {0};

  relay_get_status (self->rig->relay, actor->name, &status);
  REQUIRE ((status.state == RELAY_STATE_SIGNED_OUT) == (actor->ticket == NULL),
           "%s is in the wrong state", actor->name);
  if (actor->ticket == NULL)
    return;

  /* Without proof, the one notification that it may get asks for a new sign-in. */
  REQUIRE (may_have_proof (actor) ||
               (status.state != RELAY_STATE_CONNECTED &&
                (presented == actor->presented || status.state == RELAY_STATE_NEEDS_CREDENTIAL)),
           "%s is served without proof", actor->name);
  actor->presented = presented;

  REQUIRE (status.subscriptions->len == g_hash_table_size (actor->topics), "%s holds %u topics",
           actor->name, status.subscriptions->len);
  for (guint i = 0; i < status.subscriptions->len; i++) {
    const RelaySubscriptionStatus *held =
        &g_array_index (status.subscriptions, RelaySubscriptionStatus, i);
    gpointer qos;

    REQUIRE (g_hash_table_lookup_extended (actor->topics, held->topic, NULL, &qos) &&
                 (qos != NULL) == ((held->options->flags & RELAY_TOPIC_RETRY) != 0),
             "%s holds %s in a way that no call asked for", actor->name, held->topic);
  }
}

void
ledger_check (Ledger *self)
{
  for (guint i = self->calls->len; i > 0; i--) {
    const Call *call = self->calls->pdata[i - 1];

    if (call->answered)
      g_ptr_array_remove_index (self->calls, i - 1);
    else
      REQUIRE (call->deadline >= self->rig->clock->now, "a call of %s hangs", call->app);
  }
  for (guint i = 0; i < ACTORS; i++)
    check_actor (self, &self->actors[i]);
}

/* Adds the topics that the connection must hold for the actor. Returns whether it needs one. */
static gboolean
add_expected (Ledger *self, Actor *actor, GHashTable *expected)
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
    RelayGrant right =
        model_allows (actor->ticket->user, held->topic) ? RELAY_GRANT_ACTIVE : RELAY_GRANT_DENIED;

    REQUIRE (held->grant == right || (!good && held->grant == RELAY_GRANT_PENDING),
             "%.20s of %s settled as %d", held->topic, actor->name, held->grant);
    if (held->grant == RELAY_GRANT_ACTIVE && g_hash_table_lookup (expected, held->topic) == NULL)
      g_hash_table_insert (expected, (gpointer) held->topic,
                           g_hash_table_lookup (actor->topics, held->topic));
  }
  return good;
}

/* Returns whether the actor's account has a connection. */
static gboolean
check_account (Ledger *self, const Actor *first)
{
  const Ticket *ticket = first->ticket;
  Peer *peer =
      model_find_subscriber (&self->rig->model, ticket->project, ticket->user, first->client_id);
  g_autoptr (GHashTable) expected = g_hash_table_new (g_str_hash, g_str_equal);
  gboolean needed = FALSE;
  GHashTableIter iter;
  gpointer topic, qos, held;

  for (Actor *actor = self->actors; actor < self->actors + ACTORS; actor++) {
    if (is_user (actor, ticket->project, ticket->user) && actor->client_id == first->client_id)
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

void
ledger_check_settled (Ledger *self)
{
  g_autoptr (GHashTable) accounts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (Actor *actor = self->actors; actor < self->actors + ACTORS; actor++) {
    if (actor->ticket == NULL || !check_account (self, actor))
      continue;
    g_hash_table_add (accounts, g_strjoin (" ", actor->ticket->project, actor->ticket->user,
                                           actor->client_id, NULL));

    ledger_receive (self, actor, 0, FALSE);
    for (guint i = 0; i < actor->due->len; i++)
      REQUIRE (g_hash_table_contains (actor->received, actor->due->pdata[i]),
               "%s never got push %u", actor->name, ((Push *) actor->due->pdata[i])->number);
  }
  REQUIRE (self->rig->model.network.wires->len == g_hash_table_size (accounts),
           "a connection serves no account");
  REQUIRE (relay_count_connections (self->rig->relay) == g_hash_table_size (accounts),
           "Connections is wrong");
}
